import type { TrackerKind } from '../ticket/ticket.js';
import type { Selection } from './selection.js';

export const DISPATCHER_VERSION = 2;

/** A dispatcher's memo has the `PublishedSpending` of a host under this prefix and the host's name. */
export const SPENDING_MEMO_PREFIX = 'spending.';

export interface PickingOptions {
  tracker: TrackerKind;
  /** Also pick tickets that lack the provenance label. */
  any: boolean;
  stack: boolean;
  /** Each run waits for approval of its plan. */
  planOnly?: boolean;
}

/** Turns picking on, or with a null `picking` turns it off. `drain` stops by itself when no ticket can start. */
export interface PickingCommand {
  mode: 'watch' | 'drain';
  picking: PickingOptions | null;
}

/** The causes of a pause that another notice or record also reports. */
export const PAUSE_CAUSES = ['day_cap', 'settings', 'tracker'] as const;
export type PauseCause = (typeof PAUSE_CAUSES)[number];

/** The whole state of a dispatcher workflow. */
export interface DispatcherState {
  version: typeof DISPATCHER_VERSION;
  /** Distinguishes this dispatcher from an earlier one of the same host, whose history was lost. */
  key: string;
  /** Increases with every `PickingCommand`. */
  revision: number;
  /** Set by `forman watch`. */
  watch: PickingOptions | null;
  /** Set by `forman pull --all`. */
  drain: PickingOptions | null;
  /** The tickets of the current drain, or of the last one. */
  drainedTickets: string[];
  /** The tickets that the drain could not start. */
  waiting: Selection['waiting'];
  pause: { since: string; reason: string; cause?: PauseCause } | null;
  pollErrors: string[];
}

export function createDispatcherState(key: string, watch: PickingOptions | null): DispatcherState {
  return {
    version: DISPATCHER_VERSION,
    key,
    revision: 0,
    watch,
    drain: null,
    drainedTickets: [],
    waiting: [],
    pause: null,
    pollErrors: [],
  };
}

export function getDispatcherWorkflowId(repo: string, host: string): string {
  return `dispatcher@${repo}.${host}`;
}

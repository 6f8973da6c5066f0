import { DISPATCHER_VERSION, type DispatcherState } from '../domain/dispatch/state.js';
import type { DispatcherV1 } from './version-1/schemas.js';

/** Version 1 had no key, and a host has one dispatcher, so a constant differs from every random key. */
const MIGRATED_KEY = 'version-1';

export function migrateDispatcher({ watch, drain, drained, waiting, pause, faults }: DispatcherV1): DispatcherState {
  return {
    version: DISPATCHER_VERSION,
    key: MIGRATED_KEY,
    revision: 0,
    watch,
    drain,
    drainedTickets: drained,
    waiting,
    pause,
    pollErrors: faults,
  };
}

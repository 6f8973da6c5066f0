import { makeContinueAsNewFunc, setCurrentDetails, setHandler, upsertMemo, workflowInfo } from '@temporalio/workflow';
import type { PickResult } from '../../activities/types.js';
import { rejectInput } from '../../domain/decision/validate-answer.js';
import {
  DISPATCHER_VERSION,
  type DispatcherState,
  type PickingCommand,
  SPENDING_MEMO_PREFIX,
} from '../../domain/dispatch/state.js';
import { DAY_MS } from '../../domain/spending/day.js';
import { HISTORY_DAYS } from '../../domain/spending/host-spending.js';
import type { CommandRejection, StateCursor } from '../../domain/versioned-state.js';
import { callActivity, describeActivityFailure } from '../call-activity.js';
import { pickSignal, setPickingUpdate, spendingSignal, wakeSignal } from '../messages.js';
import { projection } from '../sinks.js';
import { getCurrentTime, sleepUntil } from '../timers.js';
import { assertStateVersion, parsePayload, throwIfRejected } from '../validation.js';

/** Keeps a replay fast. */
const MAX_HISTORY_LENGTH = 600;
const MAX_WAITING_TICKETS = 500;
const POLL_RETRY_MS = 60_000;

interface DispatcherContext {
  state: DispatcherState;
  /** A message has arrived since the current iteration began. */
  isIterationDue: boolean;
  /** That message was a `PickingCommand`, so the backlog must be listed again. */
  hasPickingChanged: boolean;
  /** When the tracker and the code host must next be read, in epoch milliseconds. */
  nextPollAt: number;
}

/** The only poller. It signals runs about changes in the tracker and the code host, and starts tickets while picking is on. */
export async function dispatcherWorkflow(state: DispatcherState): Promise<void> {
  assertStateVersion(state, DISPATCHER_VERSION);
  const context = { state, isIterationDue: true, hasPickingChanged: false, nextPollAt: 0 };
  registerHandlers(context);
  while (workflowInfo().historyLength <= MAX_HISTORY_LENGTH) {
    if (!context.isIterationDue) await sleepUntil(context.nextPollAt, () => context.isIterationDue);
    const isPollDue = Date.now() >= context.nextPollAt;
    const needsFreshBacklog = isPollDue || context.hasPickingChanged;
    context.isIterationDue = false;
    context.hasPickingChanged = false;
    if (isPollDue) context.nextPollAt = Number.POSITIVE_INFINITY;

    await pickTickets(context, needsFreshBacklog);
    publishState(state);
    await pollExternalState(context, isPollDue);
    publishState(state);
  }
  // By default the new execution gets the memo that this one started with, without its later changes.
  const memo = { ...selectCurrentReports(), watch: state.watch };
  return makeContinueAsNewFunc<typeof dispatcherWorkflow>({ memo })(state);
}

/** Returns the memo entries of the spending reports that other hosts still read. */
function selectCurrentReports(): Record<string, unknown> {
  const isCurrentReport = ([, value]: [string, unknown]): boolean =>
    Number(parsePayload(value).publishedAt) > Date.now() - HISTORY_DAYS * DAY_MS;
  return Object.fromEntries(Object.entries(workflowInfo().memo ?? {}).filter(isCurrentReport));
}

function validatePickingCommand(command: PickingCommand | undefined): CommandRejection | null {
  return command?.mode === 'watch' || command?.mode === 'drain' ? null : rejectInput('"mode" must be watch or drain.');
}

function registerHandlers(context: DispatcherContext): void {
  const { state } = context;
  const setPicking = ({ mode, picking }: PickingCommand): StateCursor => {
    if (mode === 'drain' && picking && !state.drain) state.drainedTickets = [];
    state[mode] = picking ?? null;
    if (!picking) state.drain = null;
    // A worker that joins a shared server later reads the memo, and starts watching too.
    if (mode === 'watch') upsertMemo({ watch: state.watch });
    context.isIterationDue = true;
    context.hasPickingChanged = true;
    return { key: state.key, revision: ++state.revision };
  };
  const description = 'Turn picking on or off.';
  setHandler(setPickingUpdate, setPicking, {
    description,
    validator: (command) => throwIfRejected(validatePickingCommand(command)),
  });
  setHandler(
    pickSignal,
    (command) => {
      if (!validatePickingCommand(command)) setPicking(command);
    },
    { description },
  );
  setHandler(
    spendingSignal,
    (report) => {
      upsertMemo({ [`${SPENDING_MEMO_PREFIX}${report.host}`]: report });
      // The history's length is checked after an iteration, and the next poll may be far off.
      if (workflowInfo().historyLength > MAX_HISTORY_LENGTH) context.isIterationDue = true;
    },
    { description: "Internal: publishes a host's spending to the other hosts." },
  );
  setHandler(
    wakeSignal,
    (message) => {
      context.isIterationDue = true;
      if (message?.poll ?? true) context.nextPollAt = 0;
    },
    { description: 'Poll the tracker and the pull requests now. Needs no data.' },
  );
}

async function pickTickets(context: DispatcherContext, fresh: boolean): Promise<void> {
  const { state } = context;
  const picking = state.drain ?? state.watch;
  if (!picking) {
    state.pause = null;
    return;
  }
  const result = await callActivity('pickTickets', 'Start the tickets that are ready', { picking, fresh }).catch(
    (error: unknown): PickResult => ({
      tickets: [],
      pauseReason: describeActivityFailure(error),
      exhausted: false,
      waiting: [],
    }),
  );
  state.pause = result.pauseReason
    ? { since: state.pause?.since ?? getCurrentTime(), reason: result.pauseReason, cause: result.pauseCause }
    : null;
  if (!state.drain) return;
  state.drainedTickets = [...new Set([...state.drainedTickets, ...result.tickets])];
  state.waiting = result.waiting.slice(0, MAX_WAITING_TICKETS);
  // A command that arrived during the activity may have started a new drain.
  if (result.exhausted && !context.hasPickingChanged) state.drain = null;
}

async function pollExternalState(context: DispatcherContext, poll: boolean): Promise<void> {
  const summary = poll ? 'Poll the tracker and the pull requests' : 'Compare the waiting branches';
  const { pollMs, errors } = await callActivity('pollExternalState', summary, { poll }).catch((error: unknown) => ({
    pollMs: POLL_RETRY_MS,
    errors: [describeActivityFailure(error)],
  }));
  if (!poll) return;
  context.nextPollAt = Math.min(context.nextPollAt, Date.now() + pollMs);
  context.state.pollErrors = errors;
}

function publishState(state: DispatcherState): void {
  const picking = state.drain || state.watch ? 'on' : 'off';
  setCurrentDetails(state.pause ? `Picking is paused: ${state.pause.reason}` : `Picking is ${picking}.`);
  projection.updateDispatcher(state);
}

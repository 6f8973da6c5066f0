import { createRunKeyAndTimestamp, readRunView, readRunViews, readSnapshot } from '../../adapters/storage/runs.js';
import { readDaySpending } from '../../adapters/storage/spending.js';
import { clearUsageLimits } from '../../adapters/storage/usage-limits.js';
import { buildRunPolicy } from '../../config/config.js';
import { attachBlockerWork, type RunWithWork } from '../../domain/dispatch/blocker-work.js';
import { describeBlockers, getAwaitedBlockers, type Selection } from '../../domain/dispatch/selection.js';
import { UserError } from '../../domain/errors.js';
import type { ResumeCommand } from '../../domain/run/commands.js';
import {
  createRunForTicket,
  getUnworkableReason,
  type KnownRun,
  selectParentBranches,
} from '../../domain/run/create.js';
import { isRunClosed } from '../../domain/run/selectors.js';
import type { ParentBranch, Run } from '../../domain/run/state.js';
import { isClosed, isHalted, isWorking, type RunView } from '../../domain/run/view.js';
import { describeDailyBudgetReached } from '../../domain/spending/view.js';
import { hasLabel, isFinished, type Ticket, type TicketBlocker, type TrackerKind } from '../../domain/ticket/ticket.js';
import { startRun } from '../../engine/workflows/start-run.js';
import { assertWorkAllowed, type ClientSession, runPreflightChecks } from '../session.js';
import { refreshSpending } from '../spending/shared-spending.js';
import { createRunAttachment, findOpenRun, queryRun, type RunAttachment, resolveTicketId } from './attach.js';
import { isStackingEnabled, listSessionRuns, type SelectionFlags, selectReadyTickets } from './backlog.js';
import { findBlockerWork } from './blocker-work.js';
import { getRunScope } from './run-scope.js';
import { sendCommandUpdate } from './send-command.js';

export interface PullInput extends SelectionFlags {
  ticket?: string;
  /** The run waits for approval of its plan. */
  planOnly?: boolean;
  /** Ticket ids of active runs that have lost their follower. Null if the caller will not follow the run. */
  interrupted: string[] | null;
  requestId: string;
}

export interface PullResult {
  tracker: TrackerKind;
  run: (RunAttachment & { how: 'started' | 'resumed' | 'attached' }) | null;
  /** Ids of the tickets that were skipped because their runs are halted. */
  halted: string[];
  waiting: Selection['waiting'];
  problems: string[];
}

async function startTicketRun(
  session: ClientSession,
  ticket: Ticket,
  input: PullInput,
  parents: ParentBranch[],
  notes: string[],
  replacedRun?: Run,
): Promise<PullResult['run']> {
  const connection = await session.connect();
  const run = createRunForTicket(
    ticket,
    {
      ...connection.identity,
      repo: getRunScope(session, connection.identity, ticket.id),
      ...createRunKeyAndTimestamp(),
      tracker: session.trackerKind,
      policy: buildRunPolicy(session.config.settings, connection.searchable),
      parents,
      notes,
      planOnly: input.planOnly,
      previousRun: replacedRun ?? readSnapshot(session.workspace, ticket.id),
      // Its final move and its report would overwrite those of the new run.
      pendingWrites: replacedRun?.pendingWrites.filter(({ write }) => write.kind === 'comment') ?? [],
    },
    session.redact,
  );
  const started = await startRun(connection.temporal, run, input.ticket !== undefined, replacedRun !== undefined);
  return started
    ? {
        ...createRunAttachment(connection, { ...run, ticket: ticket.id }, { key: run.key, revision: run.revision }),
        how: 'started',
      }
    : null;
}

/** Returns the run of `ticket` if it has ended, and its workflow is still open to send its last writes. */
async function findFlushingRun(session: ClientSession, ticket: string): Promise<Run | undefined> {
  const state = readRunView(session.workspace, ticket);
  const execution = state && isClosed(state) ? await findOpenRun(session, ticket) : null;
  // The workflow may complete before it answers.
  const run = execution && (await queryRun(await session.connect(), execution).catch(() => null));
  return run && isRunClosed(run) ? run : undefined;
}

/** A `pull` leaves such a run waiting, unless it ends a pause. */
const awaitsPlanResponse = (view: RunView | null): boolean =>
  view?.stage === 'blocked' && view.decisions.some(({ kind }) => kind === 'plan' || kind === 'declined');

/** Attaches to the open run of `ticket`. If `request` is set, also resumes the run if it is halted. */
async function attachToRun(
  session: ClientSession,
  ticket: string,
  request: Pick<PullInput, 'requestId' | 'planOnly'> | null,
): Promise<PullResult['run']> {
  const execution = await findOpenRun(session, ticket);
  if (!execution) return null;
  const connection = await session.connect();
  const isResuming =
    request !== null && isHalted(execution) && !awaitsPlanResponse(readRunView(session.workspace, ticket));
  if (isResuming) clearUsageLimits(session.workspace);
  const command: ResumeCommand = { kind: 'resume', ifHalted: true, planOnly: request?.planOnly };
  const cursor = request && (await sendCommandUpdate(session, execution, command, request.requestId));
  if (request && !cursor) return null;
  return {
    ...createRunAttachment(connection, execution, cursor),
    how: isResuming ? 'resumed' : 'attached',
  };
}

function selectStackParents(
  session: ClientSession,
  ticket: Ticket,
  input: PullInput,
  runs: ReadonlyMap<string, KnownRun>,
): ParentBranch[] {
  return isStackingEnabled(session, input) ? selectParentBranches(ticket, runs) : [];
}

/**
 * Returns the branches of the `blockers` that are done but unmerged. A named ticket does not wait, so it starts from
 * them. Throws if the work of one cannot be included that way.
 */
function requireUnmergedBranches(
  ticket: Ticket,
  blockers: TicketBlocker[],
  runs: ReadonlyMap<string, RunWithWork>,
): ParentBranch[] {
  return blockers.flatMap((blocker) => {
    const work = runs.get(blocker.id)?.work;
    if (!work || work.kind === 'absent' || work.kind === 'withdrawn') return [];
    if (work.kind === 'missing' && work.isStackable)
      return [{ ticket: blocker.id, branch: work.branch, commit: null, replacementBase: null }];
    throw new UserError('unmerged_blocker', `${ticket.id} is ${describeBlockers([blocker], runs)}.`);
  });
}

async function pullNamedTicket(session: ClientSession, id: string, input: PullInput): Promise<PullResult['run']> {
  const { config, trackerKind } = session;
  // Attach before reading the ticket, so that an open run can be followed during a tracker outage.
  const state = readRunView(session.workspace, id);
  const attached = state && state.phase !== 'closed' ? await attachToRun(session, id, input) : null;
  if (attached) return attached;

  const [ticket, notice] = await Promise.all([
    session.openTracker().then((tracker) => tracker.get(id)),
    runPreflightChecks(session),
    refreshSpending(session),
  ]);
  if (!ticket)
    throw new UserError(
      'unknown_ticket',
      `The ${trackerKind} tracker has no ticket ${id}. \`forman next\` lists the open ones.`,
    );
  if (isFinished(ticket.state))
    throw new UserError('ticket_finished', `${ticket.id} is ${ticket.state}. Reopen it in the tracker first.`);
  const unworkableReason = getUnworkableReason(ticket);
  if (unworkableReason) throw new UserError('bad_ticket', `${ticket.id} cannot be worked: ${unworkableReason}.`);

  const knownRuns = ticket.blockedBy.length > 0 ? await listSessionRuns(session) : new Map<string, KnownRun>();
  const runs = attachBlockerWork(knownRuns, await findBlockerWork(session, [ticket], knownRuns));
  const awaitedBlockers = getAwaitedBlockers(ticket, runs, isStackingEnabled(session, input));
  const unmergedBranches = requireUnmergedBranches(ticket, awaitedBlockers, runs);
  const blockers = awaitedBlockers.filter(({ id }) => !unmergedBranches.some((parent) => parent.ticket === id));
  const warnings = [
    ...(ticket.optedIn || hasLabel(ticket, config.label) ? [] : [`has no "${config.label}" label`]),
    ...(blockers.length > 0 ? [`is ${describeBlockers(blockers, runs)}`] : []),
  ];
  const { paused, today_usd, cap_usd } = readDaySpending(session.workspace, config.settings.budget);
  const notes = [
    ...(paused?.scope === 'new_work'
      ? [`${describeDailyBudgetReached(today_usd, cap_usd)} ${ticket.id} went ahead anyway, because it was named.`]
      : []),
    ...warnings.map((warning) => `${ticket.id} ${warning}. It went ahead anyway, because it was named.`),
    ...unmergedBranches.map(
      (parent) =>
        `${parent.ticket} is done, but the base lacks its work, so ${ticket.id} is stacked on ${parent.branch}.`,
    ),
  ];
  const parents = [...selectStackParents(session, ticket, input, knownRuns), ...unmergedBranches];
  const run =
    (await startTicketRun(session, ticket, input, parents, notes, await findFlushingRun(session, ticket.id))) ??
    (await attachToRun(session, ticket.id, input));
  if (!run) throw new UserError('busy', `${ticket.id}'s previous run was still closing. Try again.`);
  if (notice && run.how !== 'attached') session.reportProgress(notice);
  return run;
}

/** Finds or starts the one run that `forman pull` follows. */
export async function pullTicket(session: ClientSession, input: PullInput): Promise<PullResult> {
  const result: PullResult = { tracker: session.trackerKind, run: null, halted: [], waiting: [], problems: [] };
  if (input.ticket?.trim() === '') throw new UserError('bad_input', '--ticket is empty. Give an id, such as ABC-42.');
  await assertWorkAllowed(session.config);
  if (input.ticket !== undefined)
    return { ...result, run: await pullNamedTicket(session, resolveTicketId(session, input.ticket.trim()), input) };

  const states = readRunViews(session.workspace);
  result.halted = states.filter(isHalted).map(({ ticket }) => ticket);
  const attachToFirstOpenRun = async (tickets: string[]): Promise<PullResult['run']> => {
    for (const ticket of tickets) {
      const run = await attachToRun(session, ticket, null);
      if (run) return run;
    }
    return null;
  };
  result.run = await attachToFirstOpenRun(input.interrupted ?? []);
  if (result.run) return result;

  const [{ ready, waiting, problems, runs }, notice] = await Promise.all([
    selectReadyTickets(session, input),
    runPreflightChecks(session),
  ]);
  Object.assign(result, { waiting, problems });
  const claimedTickets: string[] = [];
  for (const ticket of ready) {
    result.run = await startTicketRun(session, ticket, input, selectStackParents(session, ticket, input, runs), []);
    if (result.run && notice) session.reportProgress(notice);
    if (result.run) return result;
    claimedTickets.push(ticket.id);
    waiting.push({
      ticket: ticket.id,
      reason: `it has another run; \`forman pull --ticket ${ticket.id}\` resumes or restarts it`,
    });
  }
  // Idle runs also need the engine, to detect merges and to send their queued tracker writes.
  if (states.some(({ phase, unsent_writes }) => phase !== 'closed' || unsent_writes > 0)) await session.connect();
  if (input.interrupted)
    result.run = await attachToFirstOpenRun([
      ...states.filter(isWorking).map(({ ticket }) => ticket),
      ...claimedTickets,
    ]);
  return result;
}

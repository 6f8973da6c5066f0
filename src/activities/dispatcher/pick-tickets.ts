import { locateBacklogBlockerWork } from '../../adapters/git/locate-blocker-work.js';
import {
  type BacklogListing,
  consumeBacklogListing,
  fetchBacklogListing,
} from '../../adapters/storage/backlog-listing.js';
import { hasMarker } from '../../adapters/storage/markers.js';
import { readModelHealth } from '../../adapters/storage/model-health.js';
import { createRunKeyAndTimestamp } from '../../adapters/storage/runs.js';
import { readDaySpending } from '../../adapters/storage/spending.js';
import { resolveRunScope } from '../../adapters/tracker/local/ticket-scope.js';
import { buildDispatchLimits, buildRunPolicy, buildSelectionRules } from '../../config/config.js';
import { attachBlockerWork } from '../../domain/dispatch/blocker-work.js';
import { describeReachedLimit, getAvailableCapacity, measureWorkload } from '../../domain/dispatch/limits.js';
import { findBlockingOutage, isTrialTicketDue } from '../../domain/dispatch/model-health.js';
import { getOpenBlockers, selectTickets } from '../../domain/dispatch/selection.js';
import type { PickingOptions } from '../../domain/dispatch/state.js';
import { getErrorMessage } from '../../domain/errors.js';
import { takeWithinBytes } from '../../domain/payload-size.js';
import { createRunForTicket, selectParentBranches } from '../../domain/run/create.js';
import { isWorking } from '../../domain/run/view.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findWorkRefusal } from '../runtime/work-permission.js';
import type { WorkflowGateway } from '../runtime/workflow-gateway.js';
import type { PickResult } from '../types.js';
import { createBlockerWorkSource } from './blocker-work.js';

const MAX_WAITING_BYTES = 200_000;

export function createPickTickets(
  workflows: WorkflowGateway,
): (context: ActivityContext, input: { picking: PickingOptions; fresh: boolean }) => Promise<PickResult> {
  /** Reused unless `fresh` is set: a finished run triggers a new pick, but not a new tracker request. */
  let cachedListing: BacklogListing | { tracker: string; error: string } | undefined;
  /** Ids of tickets that already have a workflow but no record in this workspace. */
  const claimedTicketIds = new Set<string>();

  return async (context, { picking, fresh }) => {
    const { worker, config, redact } = context;
    // The activity may have been scheduled before the engine stopped, and so before the stop request.
    if (hasMarker(worker.workspace, 'picking-stopped'))
      return { tickets: [], pauseReason: 'It was stopped. `forman watch` starts it.', exhausted: true, waiting: [] };
    const refusal = await findWorkRefusal(config);
    if (refusal) return { tickets: [], pauseReason: refusal, pauseCause: 'settings', exhausted: false, waiting: [] };
    const { settings } = config;
    if (fresh || cachedListing?.tracker !== picking.tracker) {
      cachedListing =
        consumeBacklogListing(worker.workspace, picking.tracker) ??
        (await worker
          .getTracker(picking.tracker, config)
          .then((tracker) => fetchBacklogListing(worker.workspace, tracker))
          .catch((error: unknown) => ({ tracker: picking.tracker, error: redact(getErrorMessage(error)) })));
    }
    const listing = cachedListing;
    const knownRuns = await workflows.listKnownRuns();
    const activeRuns = [...knownRuns].filter(([, run]) => isWorking(run));
    const tickets = activeRuns.map(([id]) => id);
    if ('error' in listing)
      return { tickets, pauseReason: listing.error, pauseCause: 'tracker', exhausted: false, waiting: [] };

    const { backlog } = listing;
    const blockerWork = await locateBacklogBlockerWork(createBlockerWorkSource(context), backlog.tickets, knownRuns);
    const runsWithWork = attachBlockerWork(knownRuns, blockerWork);
    const selection = selectTickets(
      backlog,
      { ...buildSelectionRules(config, picking), unordered: new Set(listing.unordered) },
      runsWithWork,
    );
    const dayCapReason = readDaySpending(worker.workspace, settings.budget).paused?.reason ?? null;
    const workload = measureWorkload([...knownRuns.values()], dayCapReason);
    const limits = buildDispatchLimits(settings);
    const reachedLimit = describeReachedLimit(workload, limits);
    // The concurrency limit applies per host. The limit on open pull requests applies across hosts.
    const otherHostCount = activeRuns.filter(([, run]) => run.host !== worker.identity.host).length;
    let capacity = reachedLimit
      ? 0
      : getAvailableCapacity(
          { ...workload, working: workload.working - otherHostCount, inReview: workload.inReview + otherHostCount },
          limits,
        );
    const outage = findBlockingOutage(readModelHealth(worker.workspace), tickets);
    if (outage)
      capacity = Number(!reachedLimit && isTrialTicketDue(outage, workload.working - otherHostCount, Date.now()));

    const ready = selection.ready.filter(({ id }) => !claimedTicketIds.has(id));
    const policy = buildRunPolicy(settings, worker.searchable);
    while (capacity > 0 && ready.length > 0) {
      const starts = ready.splice(0, capacity).map(async (ticket) => {
        const source = { workspace: worker.workspace, tracker: picking.tracker, ticketsDir: settings.ticketsDir };
        const repo = resolveRunScope(source, worker.identity, ticket.id);
        const start = { ...worker.identity, repo, ...createRunKeyAndTimestamp() };
        const parents = picking.stack ? selectParentBranches(ticket, knownRuns) : [];
        if (
          !(await workflows.startRun(
            createRunForTicket(
              ticket,
              { ...start, tracker: picking.tracker, policy, parents, planOnly: picking.planOnly },
              redact,
            ),
          ))
        )
          return void claimedTicketIds.add(ticket.id);
        capacity--;
        tickets.push(ticket.id);
      });
      await Promise.all(starts);
    }

    const withReason =
      (reason: string) =>
      ({ id }: { id: string }) => ({ ticket: id, reason });
    const waiting = [
      ...selection.waiting.filter(({ ticket }) => !tickets.includes(ticket)),
      ...ready.map(withReason(reachedLimit ?? (outage ? 'waiting for the model service' : 'waiting for a free slot'))),
      ...selection.ready
        .filter(({ id }) => claimedTicketIds.has(id))
        .map(withReason('it has an earlier run; `forman pull --ticket` takes it')),
    ];
    const hasBlockedTickets = backlog.tickets.some(
      (ticket) => !knownRuns.has(ticket.id) && getOpenBlockers(ticket, runsWithWork).length > 0,
    );
    const mayChange = tickets.length > 0 && (ready.length > 0 || hasBlockedTickets);
    return {
      tickets,
      pauseReason: outage?.reason ?? (ready.length > 0 ? reachedLimit : null),
      ...(!outage && dayCapReason && { pauseCause: 'day_cap' }),
      exhausted: !mayChange,
      waiting: takeWithinBytes(waiting, MAX_WAITING_BYTES),
    };
  };
}

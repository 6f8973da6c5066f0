import { isDeepStrictEqual } from 'node:util';
import { limitFunction } from 'p-limit';
import { locateBlockerWork } from '../../adapters/git/locate-blocker-work.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { getCostToday } from '../../adapters/storage/spending.js';
import { buildRunPolicy } from '../../config/config.js';
import { MAX_MESSAGE_LENGTH } from '../../domain/decision/validate-answer.js';
import { getErrorMessage } from '../../domain/errors.js';
import { MAX_STATE_BYTES, takeWithinBytes } from '../../domain/payload-size.js';
import {
  detectParentEvents,
  detectPullRequestEvents,
  type ExternalEvent,
  startsUnrequestedRound,
} from '../../domain/run/external-events.js';
import type { PullRequestView } from '../../domain/run/pull-request.js';
import {
  getPullRequest,
  getRunOutcome,
  getRunStatus,
  isAwaitingReview,
  isRunOpen,
} from '../../domain/run/selectors.js';
import { limitEventSize } from '../../domain/run/size-limits.js';
import type { Run } from '../../domain/run/state.js';
import { isWorking } from '../../domain/run/view.js';
import { redactJson } from '../../domain/secrets.js';
import { stripControlCharacters, truncate } from '../../domain/text.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { loadBranchView } from '../runtime/branch-view.js';
import type { WorkflowGateway } from '../runtime/workflow-gateway.js';
import type { DispatcherActivities } from '../types.js';
import { createBlockerWorkSource } from './blocker-work.js';
import { computeMergeOrder } from './merge-order.js';
import { type EventCollector, pollBranches } from './poll-branches.js';
import { createTrackerPoller } from './poll-tracker.js';

const MIN_POLL_MS = 250;
/** GitHub allows 900 requests a minute, including cached ones, and one pull request takes up to six. */
const MS_PER_PULL_REQUEST = 400;
/** Up to this many pull requests, `pollSeconds` is not raised to respect the rate limit. */
const THROTTLE_THRESHOLD = 100;
const MAX_POLL_ERRORS = 3;
const MAX_EVENTS_PER_SIGNAL = 20;

/** Returns the ids of the tickets that `openRuns` are stacked on. */
function listFollowedParents(openRuns: Run[]): string[] {
  const parents = openRuns.flatMap(({ membership, parents }) =>
    membership ? [] : parents.filter(({ replacementBase }) => !replacementBase),
  );
  return [...new Set(parents.map(({ ticket }) => ticket))];
}

/** Returns parent runs that closed as done but unmerged. Their pull requests are still polled for their children. */
function findApprovedParents({ worker }: ActivityContext, openRuns: Run[]): Run[] {
  return listFollowedParents(openRuns)
    .flatMap((ticket) => (worker.openRuns.has(ticket) ? [] : (readSnapshot(worker.workspace, ticket) ?? [])))
    .filter((run) => getRunOutcome(run)?.status === 'done' && !getRunOutcome(run)?.merged);
}

async function attachFailureLogs(
  { worker, git, config }: ActivityContext,
  event: ExternalEvent,
): Promise<ExternalEvent> {
  if (event.kind !== 'ci') return event;
  const { codeHost } = await worker.getCodeHostAccess(git, config);
  const failures = event.failures.map(async (check) => ({
    ...check,
    log: (await codeHost?.getFailureLog(check).catch(() => '')) ?? '',
  }));
  return { ...event, failures: await Promise.all(failures) };
}

export function createPollExternalState(
  workflows: WorkflowGateway,
): (context: ActivityContext, input: { poll: boolean }) => ReturnType<DispatcherActivities['pollExternalState']> {
  const pollTracker = createTrackerPoller();

  return async (context, { poll }) => {
    const { worker, git, config, redact } = context;
    const pollErrors = new Set<string>();
    const recordError = (error: unknown): void => void pollErrors.add(truncate(redact(getErrorMessage(error)), 300));
    if (poll) await workflows.reconcileRecords().catch(recordError);
    const openRuns = [...worker.openRuns.values()].filter(isRunOpen);
    const eventsByRun = new Map(openRuns.map((run): [Run, ExternalEvent[]] => [run, []]));
    const addEvents: EventCollector = (run, events) => eventsByRun.get(run)?.push(...events);
    const isDailyBudgetExhausted = getCostToday(worker.workspace) >= config.settings.budget.dayUsd;
    const views = new Map<string, PullRequestView>();
    const approvedParents = findApprovedParents(context, openRuns);
    const published = [...openRuns, ...approvedParents].filter(getPullRequest);

    if (poll && openRuns.length > 0) {
      const { codeHost } = published.length > 0 ? await worker.getCodeHostAccess(git, config) : { codeHost: null };
      const observePullRequest = async (run: Run): Promise<void> => {
        const pullRequest = getPullRequest(run);
        // Skip the remaining requests after repeated errors, such as a rate limit.
        if (codeHost && pullRequest && pollErrors.size < MAX_POLL_ERRORS)
          await codeHost.getPullRequest(pullRequest.number).then((view) => views.set(run.ticket.id, view), recordError);
      };
      await Promise.all(published.map(limitFunction(observePullRequest, { concurrency: 4 })));
      await pollBranches(context, openRuns, !isDailyBudgetExhausted, addEvents).catch(recordError);
    }
    const policy = buildRunPolicy(config.settings, worker.searchable);
    const knownRuns = openRuns.some(({ parents }) => parents.length > 0) ? await workflows.listKnownRuns() : new Map();
    // If no pull request is polled for it, a parent that was marked done has ended once its work is abandoned or in
    // another branch.
    const unobservedIds = listFollowedParents(poll ? openRuns : []).filter((id) => {
      const known = knownRuns.get(id);
      return known?.status === 'done' && known.merged === false && !published.some(({ ticket }) => ticket.id === id);
    });
    for (const [id, work] of await locateBlockerWork(createBlockerWorkSource(context), unobservedIds, knownRuns)) {
      const hasEnded = work.kind === 'missing' ? work.branch !== knownRuns.get(id).branch : work.kind !== 'unknown';
      if (hasEnded) knownRuns.set(id, { ...knownRuns.get(id), merged: true });
    }
    const isOnOtherHost = ({ ticket }: { ticket: string }): boolean =>
      knownRuns.has(ticket) && knownRuns.get(ticket).host !== worker.identity.host;
    const remote =
      poll && openRuns.some(({ parents }) => parents.some(isOnOtherHost))
        ? await loadBranchView(context)
            .then((view) => view.loadPushRemote())
            .catch(recordError)
        : null;
    for (const run of openRuns) {
      const parents = detectParentEvents(run, ({ ticket, branch }) => ({
        run: worker.openRuns.get(ticket) ?? readSnapshot(worker.workspace, ticket) ?? undefined,
        view: views.get(ticket),
        known: knownRuns.get(ticket),
        tip: isOnOtherHost({ ticket }) ? remote?.tips.get(branch) : undefined,
      }));
      const view = views.get(run.ticket.id);
      const isFollowingParent =
        parents.length > 0 ||
        run.parents.some(({ ticket, replacementBase }) => replacementBase || views.get(ticket)?.state === 'closed');
      addEvents(run, [...parents, ...(view ? detectPullRequestEvents(run, view, isFollowingParent) : [])]);
      // An idle run receives changed settings only together with, and before, an event that wakes it.
      const isActive = isWorking({ status: getRunStatus(run) }) || eventsByRun.get(run)?.length;
      if (isActive && !isDeepStrictEqual(run.policy, policy))
        eventsByRun.get(run)?.unshift({ kind: 'settings', policy });
      const mergeOrder = isAwaitingReview(run) ? await computeMergeOrder(context, run) : run.mergeOrder;
      if (String(mergeOrder) !== String(run.mergeOrder)) addEvents(run, [{ kind: 'mergeOrder', tickets: mergeOrder }]);
    }
    // Polled after the code host, so that a ticket that the tracker closed on merge is recorded as merged.
    for (const kind of new Set(poll ? openRuns.map(({ tracker }) => tracker) : [])) {
      const trackerRuns = openRuns.filter(({ tracker }) => tracker === kind);
      const errors = await pollTracker(context, kind, trackerRuns, addEvents).catch((error: unknown) => [error]);
      errors.slice(0, MAX_POLL_ERRORS).forEach(recordError);
    }

    // Events that would start an unrequested round are dropped. A later poll detects them again.
    for (const [run, detectedEvents] of eventsByRun) {
      const events = detectedEvents.filter((event) => !isDailyBudgetExhausted || !startsUnrequestedRound(run, event));
      if (events.length < detectedEvents.length)
        recordError(
          `${run.ticket.id} needs another round, which waits because budget.dayUsd is spent. It starts tomorrow, or once you raise that.`,
        );
      if (events.length === 0) continue;
      const eventsWithLogs = await Promise.all(
        events.slice(0, MAX_EVENTS_PER_SIGNAL).map((event) => attachFailureLogs(context, event)),
      );
      const sanitizeEvent = (event: ExternalEvent): ExternalEvent =>
        event.kind === 'edited'
          ? event
          : redactJson(event, (text) => truncate(redact(stripControlCharacters(text)), MAX_MESSAGE_LENGTH));
      // A later poll detects the events that do not fit again.
      const signalEvents = takeWithinBytes(eventsWithLogs.map(sanitizeEvent).map(limitEventSize), MAX_STATE_BYTES, 1);
      await workflows.sendEvents(run, signalEvents).catch(recordError);
    }
    const minPollMs = published.length > THROTTLE_THRESHOLD ? published.length * MS_PER_PULL_REQUEST : MIN_POLL_MS;
    return { pollMs: Math.max(minPollMs, config.settings.pollSeconds * 1000), errors: [...pollErrors] };
  };
}

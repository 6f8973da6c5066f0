import type { OpenSessionCost } from '../task/session-outcome.js';
import { isFinished, type TicketState } from '../ticket/ticket.js';
import { isMerged, type KnownRun } from './create.js';
import type { FailedCheck, PullRequestFeedback, PullRequestView } from './pull-request.js';
import type { TicketText } from './regions.js';
import { isAwaitingReview, isRefreshPending, isRunHalted } from './selectors.js';
import { MAX_DESCRIPTION_LENGTH, type ParentBranch, type Run, type RunPolicy } from './state.js';

/** A change in the tracker, the code host or the settings. Applying one twice has no further effect. */
export type ExternalEvent =
  | { kind: 'merged'; into: string }
  | { kind: 'closed'; number: number }
  | { kind: 'finished'; state: TicketState }
  | { kind: 'edited'; text: TicketText }
  | { kind: 'command'; id: string; text: string; postedAt?: string; isLegacy?: boolean; isQueued?: boolean }
  | { kind: 'pushed'; id: string }
  | { kind: 'feedback'; id: string; feedback: PullRequestFeedback; isLegacy?: boolean; isQueued?: boolean }
  | { kind: 'ci'; id: string; failures: (FailedCheck & { log: string })[] }
  /** Unlike `ci`, it starts no fix. `names` is empty when the checks of `commit` no longer fail. */
  | { kind: 'ciStatus'; commit: string; names: string[] }
  | { kind: 'conflict'; id: string }
  /** The target branch is at `commit`. `canSpend` is false while the day's budget is spent. */
  | { kind: 'baseTip'; commit: string; canSpend: boolean }
  | { kind: 'parent'; id: string; ticket: string; replacementBase: ParentBranch['replacementBase'] }
  | { kind: 'mergeOrder'; tickets: string[] }
  | { kind: 'settings'; policy: RunPolicy }
  /** The active step waits until the settings allow work. A null `reason` ends the wait. */
  | { kind: 'settingsWait'; reason: string | null }
  /** The cost so far of each session, by its name. Sent after a worker has died. */
  | { kind: 'sessionCosts'; costs: OpenSessionCost[] }
  /** A step is about to run without a sandbox. */
  | { kind: 'unconfined' };

/** Prevents an infinite feedback loop between bots that post with user accounts. */
export const MAX_FEEDBACK_ROUNDS = 10;
export const PUSHED_EVENT_PREFIX = 'pushed:';
const MAX_CI_FAILURES = 4;

/** Compares two texts, ignoring differences in whitespace. */
export function isSameTicketText(a: TicketText, b: TicketText): boolean {
  const normalize = ({ title, description }: TicketText): string =>
    `${title}\0${description}`.replace(/\s+/g, ' ').trim();
  return normalize(a) === normalize(b);
}

export function isEventHandled(run: Run, event: ExternalEvent): boolean {
  return 'id' in event && run.handledEventIds.includes(event.id);
}

export function detectTicketEvents(run: Run, ticket: TicketText & { state: TicketState }): ExternalEvent[] {
  if (isFinished(ticket.state)) return [{ kind: 'finished', state: ticket.state }];
  const { title, description } = ticket;
  if (description.length > MAX_DESCRIPTION_LENGTH || isSameTicketText(ticket, run.ticket)) return [];
  return [{ kind: 'edited', text: { title, description } }];
}

/** Finds the `/forman` comments that were posted after the run started. */
export function detectCommentCommands(
  run: Run,
  comments: { id: string; body: string; createdAt: string }[],
): ExternalEvent[] {
  return comments
    .flatMap(({ id, body, createdAt }): ExternalEvent[] => {
      const match = /^\s*\/forman(?:\s+([\s\S]*))?$/i.exec(body);
      const isDuringRun = Date.parse(createdAt) >= Date.parse(run.pulledAt);
      return match && isDuringRun
        ? [{ kind: 'command', id: `comment:${id}`, text: match[1]?.trim() ?? '', postedAt: createdAt }]
        : [];
    })
    .filter((event) => !isEventHandled(run, event));
}

/** `mayBeBaseDeletion` means that a close may only be the effect of deleting the pull request's base branch. */
export function detectPullRequestEnd(
  run: Pick<Run, 'pullRequest'>,
  view: PullRequestView,
  mayBeBaseDeletion: boolean,
): ExternalEvent | null {
  if (view.state === 'merged') return { kind: 'merged', into: view.base };
  if (view.state === 'open' || mayBeBaseDeletion || run.pullRequest.kind !== 'open') return null;
  return { kind: 'closed', number: run.pullRequest.number };
}

/** In any other state a push is still to come, so an event about the published commit would be outdated. */
function isPublishedCommitCurrent(run: Run): boolean {
  return isAwaitingReview(run) && !isRunHalted(run) && !isRefreshPending(run);
}

/** `tip` is the commit of the published branch. */
export function detectPushEvents(run: Run, tip: string): ExternalEvent[] {
  const event: ExternalEvent = { kind: 'pushed', id: PUSHED_EVENT_PREFIX + tip };
  return isPublishedCommitCurrent(run) && tip !== run.publishedCommit && !isEventHandled(run, event) ? [event] : [];
}

function detectCiStatusEvents(run: Run, { head, failedChecks }: PullRequestView): ExternalEvent[] {
  const names = failedChecks.slice(0, MAX_CI_FAILURES).map(({ name }) => name);
  const isFailureKnown = run.ciFailures?.commit === head;
  return head === run.publishedCommit && isFailureKnown !== names.length > 0
    ? [{ kind: 'ciStatus', commit: head, names }]
    : [];
}

/** A `ci` event has empty logs. The caller fetches them only for the events that it sends. */
export function detectPullRequestEvents(run: Run, view: PullRequestView, hasParentEnded: boolean): ExternalEvent[] {
  if (view.state !== 'open') {
    const isPublishing = ['publishing', 'mergingIntoMilestone'].includes(run.phase.kind) && !isRunHalted(run);
    const event = detectPullRequestEnd(run, view, hasParentEnded || isPublishing);
    return event ? [event] : [];
  }
  const events = detectCiStatusEvents(run, view);
  if (!run.decisions.some(({ kind }) => kind === 'rounds') || run.rounds.feedback < MAX_FEEDBACK_ROUNDS) {
    events.push(...view.feedback.map((feedback): ExternalEvent => ({ kind: 'feedback', id: feedback.id, feedback })));
  }
  if (isPublishedCommitCurrent(run)) {
    if (view.head !== run.publishedCommit) events.push(...detectPushEvents(run, view.head));
    else if (view.conflicted && !hasParentEnded) events.push({ kind: 'conflict', id: `conflict:${view.head}` });
    else if (view.failedChecks.length > 0 && !run.isDraft) {
      const failures = view.failedChecks.slice(0, MAX_CI_FAILURES).map((check) => ({ ...check, log: '' }));
      events.push({ kind: 'ci', id: `ci:${view.head}:${view.failedChecks.map(({ id }) => id).sort()}`, failures });
    }
  }
  return events.filter((event) => !isEventHandled(run, event));
}

export interface ParentObservation {
  /** The parent's run, if this host has or had it. */
  run: Run | undefined;
  view: PullRequestView | undefined;
  known: KnownRun | undefined;
  /** The parent's branch on the remote, if another host has its run. */
  tip: string | undefined;
}

export function detectParentEvents(run: Run, observe: (parent: ParentBranch) => ParentObservation): ExternalEvent[] {
  return run.parents
    .flatMap((parent): ExternalEvent[] => {
      const { ticket, commit } = parent;
      if (parent.replacementBase || !run.base) return [];
      const { run: parentRun, view, known, tip: remoteTip } = observe(parent);
      // A parent that was only marked done has commits that the base lacks, so its children stay stacked on it.
      const isDropped = known?.status === 'cancelled' || (known?.status === 'done' && view?.state === 'closed');
      if (view?.state === 'merged' || isMerged(known) || isDropped) {
        const [grandparent] = parentRun?.parents ?? [];
        const replacementBase = { ticket: grandparent?.ticket ?? null, branch: grandparent?.branch ?? run.base.branch };
        return [{ kind: 'parent', id: `parent:${ticket}:ended`, ticket, replacementBase }];
      }
      const tip = view?.state === 'open' ? view.head : (remoteTip ?? parentRun?.publishedCommit);
      const hasMoved = tip && commit && tip !== commit;
      return hasMoved ? [{ kind: 'parent', id: `parent:${ticket}:${tip}`, ticket, replacementBase: null }] : [];
    })
    .filter((event) => !isEventHandled(run, event));
}

/** True if `event` starts agent sessions without a user request. A `parent` event does so only for a run in review. */
export function startsUnrequestedRound(run: Run, event: ExternalEvent): boolean {
  if (event.kind === 'parent') return !event.replacementBase && isAwaitingReview(run);
  return event.kind === 'ci' || event.kind === 'conflict';
}

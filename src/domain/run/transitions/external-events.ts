import { createCiFixBrief } from '../../task/fix-briefs.js';
import { addNote } from '../../versioned-state.js';
import { type ExternalEvent, isEventHandled, isSameTicketText, MAX_FEEDBACK_ROUNDS } from '../external-events.js';
import type { TicketText } from '../regions.js';
import { isRunHalted, isRunOpen } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { blockOnRoundLimit, consumeFixRound, withdrawReviewDecision } from './blockers.js';
import { requireRefresh } from './branch-sync.js';
import { clearBlockerIfAnswered } from './commands.js';
import { applyCommentCommand, applyPullRequestFeedback } from './comment-commands.js';
import { recordSessionCosts } from './costs.js';
import { addFixTask } from './fixes.js';
import { endRun, endRunForClosedPullRequest } from './lifecycle.js';
import { enqueueReportUpdate } from './outbox.js';
import { invalidatePlanning } from './planning.js';
import { recheckIfOutdated, recordBaseConflict } from './recheck.js';
import { reportVerdict } from './report.js';

function applyTicketEdit(run: RunDraft, text: TicketText): void {
  if (isSameTicketText(text, run.ticket)) return;
  const { phase, ticket } = run;
  if (phase.kind !== 'preparing') {
    const plannedText = phase.kind === 'planning' ? phase.supersededText : null;
    run.phase = {
      kind: 'planning',
      supersededText: plannedText ?? { title: ticket.title, description: ticket.description },
    };
  }
  run.ticket = { ...ticket, ...text };
  run.ticketRevision++;
  run.approvedCommit = null;
  if (invalidatePlanning(run)) clearBlockerIfAnswered(run);
  withdrawReviewDecision(run);
  addNote(run, 'The ticket was edited during the run, so the difference was planned.');
}

function applyMerge(run: RunDraft, targetBranch: string): void {
  if (run.tasksAwaitingReply.length > 0)
    addNote(run, `It was merged without ${run.tasksAwaitingReply.join(', ')}, which had not been pushed.`);
  // A merge into a parent's branch has not reached the base, so it unblocks no dependant.
  if (targetBranch === run.base?.branch) endRun(run, 'done', 'It was merged.', true);
  else endRun(run, 'done', `It was merged into ${targetBranch}.`);
}

function applyParentChange(
  run: RunDraft,
  { ticket, replacementBase }: Extract<ExternalEvent, { kind: 'parent' }>,
): void {
  if (replacementBase && run.parents[0]?.ticket === ticket && run.pullRequest.kind === 'open')
    run.pullRequest.kind = 'retargeting';
  for (const parent of run.parents) if (parent.ticket === ticket) parent.replacementBase = replacementBase;
  requireRefresh(run);
}

/** `commit` is the tip of the base, if known. */
export function applyBaseConflict(run: RunDraft, now: string, commit?: string): void {
  // The code host and a recheck can both report one conflict.
  const isKnown = run.sync.kind !== 'current' && run.sync.mergeBase;
  recordBaseConflict(run, commit ?? run.baseChange?.commit ?? run.base?.commit ?? '');
  requireRefresh(run, { mergeBase: true });
  if (!isKnown) consumeFixRound(run, 'conflict', { problem: 'The base conflicts again' }, now);
}

function applySettingsWait(run: RunDraft, reason: string | null, now: string): void {
  if (reason !== null && run.activeStep) run.wait = { on: 'settings', reason, since: now, until: now };
  else if (run.wait?.on === 'settings') run.wait = null;
}

export function applyExternalEvent(run: RunDraft, event: ExternalEvent, now: string): void {
  // A cancelled run has still spent this.
  if (event.kind === 'sessionCosts') return recordSessionCosts(run, event.costs);
  if (!isRunOpen(run) || isEventHandled(run, event)) return;
  if (event.kind === 'feedback' && run.rounds.feedback >= MAX_FEEDBACK_ROUNDS) {
    // The event is not marked as handled, so the dispatcher sends it again after the limit is reset.
    const reason = `The pull request has had ${MAX_FEEDBACK_ROUNDS} rounds of feedback, and more is waiting.`;
    if (!isRunHalted(run)) blockOnRoundLimit(run, reason, now);
    return;
  }
  if ('id' in event) run.handledEventIds.push(event.id);
  switch (event.kind) {
    case 'merged':
      return applyMerge(run, event.into);
    case 'closed':
      if (run.pullRequest.kind === 'open' && run.pullRequest.number === event.number) endRunForClosedPullRequest(run);
      return;
    case 'finished':
      if (event.state === 'done') return endRun(run, 'done', 'The ticket was finished in the tracker.');
      return endRun(run, 'cancelled', 'The ticket was cancelled in the tracker.');
    case 'edited':
      return applyTicketEdit(run, event.text);
    case 'command':
      return applyCommentCommand(run, event.text, {
        now,
        source: 'ticket',
        postedAt: event.postedAt,
        isLegacy: event.isLegacy === true,
        isQueued: event.isQueued,
      });
    case 'feedback':
      return applyPullRequestFeedback(run, event.feedback, {
        now,
        source: 'pullRequest',
        isLegacy: event.isLegacy === true,
        isQueued: event.isQueued,
      });
    case 'ci':
      run.tasksAwaitingReply.push(addFixTask(run, createCiFixBrief(event.failures)).id);
      consumeFixRound(run, 'ci', { problem: 'CI still fails' }, now);
      return;
    case 'ciStatus':
      if (event.names.length > 0) run.ciFailures = { commit: event.commit, names: event.names };
      else delete run.ciFailures;
      // The code host notifies people of the failure itself.
      return reportVerdict(run, { isSilent: true });
    case 'conflict':
      return applyBaseConflict(run, now);
    case 'baseTip':
      return recheckIfOutdated(run, event.commit, event.canSpend, now);
    case 'settings':
      run.policy = event.policy;
      return;
    case 'settingsWait':
      return applySettingsWait(run, event.reason, now);
    case 'unconfined':
      run.isUnconfined = true;
      return;
    case 'pushed':
      return requireRefresh(run);
    case 'parent':
      return applyParentChange(run, event);
    case 'mergeOrder':
      if (String(run.mergeOrder) === String(event.tickets)) return;
      run.mergeOrder = event.tickets;
      if (run.phase.kind === 'awaitingReview') enqueueReportUpdate(run);
  }
}

import { type Decision, parseAmount } from '../../decision/decision.js';
import { quoteAnswer } from '../../decision/receipt.js';
import { type ResolvedAnswer, resolveAnswer } from '../../decision/resolve-answer.js';
import { MAX_MESSAGE_LENGTH } from '../../decision/validate-answer.js';
import { truncate } from '../../text.js';
import { addNote } from '../../versioned-state.js';
import { formatAnsweredQuestion } from '../answered-question.js';
import { findDecision, type ResumeCommand, type RunCommand, validateCommand } from '../commands.js';
import {
  findApprovalDecision,
  findPlanningDecision,
  isFeedbackForPlanner,
  isPlanningDecision,
} from '../plan-approval.js';
import { describeResumeAnswer, resolveResumeAnswer } from '../receipt.js';
import { canRecheckHelp } from '../recheck.js';
import { isAwaitingReview, isPausedByPlan, isRunHalted, isRunOpen } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { isDecisionTakenOver, isTakenOver } from '../takeover.js';
import { findTaskById } from '../task-lookup.js';
import { createPlanningBlocker } from './blockers.js';
import { requireRefresh } from './branch-sync.js';
import { type FeedbackRequest, recordFeedback } from './feedback.js';
import { dropTasks } from './fixes.js';
import { addGuidance } from './guidance.js';
import { endRun } from './lifecycle.js';
import { enqueueProgressComment, enqueueWrite, retryOutboxNow } from './outbox.js';
import { approvePlan, requestPlanRevision, requirePlanApproval, updateProposal } from './planning.js';
import { requestRecheck } from './recheck.js';
import { settleSkippedTasks } from './skip.js';
import { startTakeover } from './takeover.js';
import { findTask } from './tasks.js';

const CANCELLED_REASON = 'You cancelled it.';

/** The branch and the settings may have changed while the run waited, so a refresh comes next. */
function clearBlocker(run: RunDraft): void {
  const planningDecision = findPlanningDecision(run);
  if (planningDecision) {
    run.blocker = createPlanningBlocker(run, planningDecision);
    return;
  }
  requireRefresh(run);
  // The tracker is not updated for a `planDependency` blocker, so there is no ticket state to restore.
  if (run.blocker.kind !== 'none' && run.blocker.kind !== 'planDependency')
    enqueueWrite(run, { kind: 'move', event: run.publishedCommit ? 'review' : 'started' });
  run.blocker = { kind: 'none' };
}

/** A blocker stays while any decision about the whole run is open. A pause is never affected. */
export function clearBlockerIfAnswered(run: RunDraft): void {
  if (run.decisions.every(({ task, kind }) => task !== null || kind === 'gate')) clearBlocker(run);
}

/** Closes `decision`, and makes the task that waited for it pending again. */
function closeDecision(run: RunDraft, decision: Decision, guidance: string | null): void {
  run.decisions = run.decisions.filter(({ id }) => id !== decision.id);
  const task = findTask(run, decision.task);
  if (task) {
    task.status = 'pending';
    task.failures = 0;
    task.startedAt = null;
    task.finishedAt = null;
    if (guidance) task.guidance.push(truncate(guidance, MAX_MESSAGE_LENGTH));
    return;
  }
  if (guidance) addGuidance(run, guidance);
  if (decision.kind === 'rounds') run.rounds = { verify: 0, ci: 0, conflict: 0, feedback: 0 };
}

function answerQuestion(
  run: RunDraft,
  decision: Decision,
  answer: string,
  source: 'user' | 'deadline' | 'resume',
): void {
  run.answers.push({
    question: decision.question,
    answer,
    byDeadline: source === 'deadline',
    ...(source === 'resume' && { byResume: true }),
  });
  const asker = decision.task ? 'You' : 'The planner';
  closeDecision(run, decision, formatAnsweredQuestion(asker, decision.question, answer));
}

export function applyFeedback(run: RunDraft, feedback: FeedbackRequest): void {
  run.rounds = { ...run.rounds, verify: 0, ci: 0, conflict: 0 };
  const hasAddedTask = recordFeedback(run, feedback) === 'fixTask';
  run.isDraft = false;
  for (const decision of run.decisions) if (decision.kind === 'rounds') closeDecision(run, decision, null);
  if (hasAddedTask || run.blocker.kind !== 'none') clearBlockerIfAnswered(run);
}

function skipTask(run: RunDraft, taskId: string, now: string): void {
  const task = findTaskById(run, taskId);
  if (!task || task.isSkipped) return;
  task.isSkipped = true;
  settleSkippedTasks(run, now);
  updateProposal(run);
  // The refresh finds a commit that a session integrated just before its worker died.
  requireRefresh(run);
  clearBlockerIfAnswered(run);
}

function sendFeedbackToPlanner(run: RunDraft, text: string): void {
  const decision = findPlanningDecision(run);
  if (decision?.kind === 'declined') overruleDecline(run, decision, text);
  else requestPlanRevision(run, text);
  clearBlockerIfAnswered(run);
}

function overruleDecline(run: RunDraft, decision: Decision, text?: string): void {
  closeDecision(run, decision, `${decision.question}\nThe developer has read that, and asks for the work anyway.`);
  if (text) addGuidance(run, text);
}

function answerApproval(run: RunDraft, decision: Decision, revisionRequest: string | null): void {
  closeDecision(run, decision, null);
  if (revisionRequest === null) approvePlan(run);
  else requestPlanRevision(run, revisionRequest);
  clearBlockerIfAnswered(run);
}

function publishAsDraft(run: RunDraft): void {
  dropTasks(run, () => true);
  run.isDraft = true;
  requireRefresh(run, { mergeBase: false });
  // An edit of the ticket is still planned first.
  if (run.phase.kind !== 'preparing' && run.phase.kind !== 'planning') run.phase = { kind: 'publishing' };
}

/** The answer has passed `validateAnswer`. */
function applyAnswer(
  run: RunDraft,
  decision: Decision,
  { action, text }: ResolvedAnswer,
  isReplyPosted: boolean,
): void {
  if (action === 'cancel') return endRun(run, 'cancelled', CANCELLED_REASON);
  if (decision.kind === 'plan') return answerApproval(run, decision, action === 'approve' ? null : text);
  if (action === 'done') return endRun(run, 'done', `You closed it as done. ${decision.question}`);
  if (action === 'approve') return endRun(run, 'done', 'You approved it.');
  if (decision.kind === 'gate')
    return applyFeedback(run, { author: 'The ticket’s owner', body: text, inline: [], isQueued: true });
  if (decision.kind === 'question') {
    if (!isReplyPosted) enqueueProgressComment(run, `Answered: “${text}”`);
    answerQuestion(run, decision, text, 'user');
  } else if (decision.kind === 'declined') overruleDecline(run, decision, action === 'answer' ? text : undefined);
  else {
    closeDecision(run, decision, action === 'answer' ? text : null);
    if (action === 'raise') run.raisedBudgetUsd = parseAmount(text);
    if (action === 'draft') publishAsDraft(run);
  }
  clearBlockerIfAnswered(run);
}

/** Answers a question with its recommended option. */
export function applyDeadline(run: RunDraft, decisionId: string): void {
  const decision = run.decisions.find(({ id }) => id === decisionId);
  if (!decision?.deadline || !isRunOpen(run)) return;
  const answer = decision.recommended ?? '';
  enqueueProgressComment(run, `Nobody answered in time, so the recommendation stands: “${answer}”`);
  addNote(run, `${decision.id} had no answer by its deadline, so the agent is told: ${quoteAnswer(answer)}`);
  answerQuestion(run, decision, answer, 'deadline');
  clearBlockerIfAnswered(run);
}

function pauseRun(run: RunDraft, now: string, isByPlan = false): void {
  if (run.pause.kind === 'none') run.pause = { kind: run.activeStep ? 'stopping' : 'paused', since: now };
  if (isByPlan) run.pause.isByPlan = true;
}

function isKeptByResume(run: RunDraft, decision: Decision, { failedOnly, ifHalted }: ResumeCommand): boolean {
  if (decision.kind === 'gate' || decision.kind === 'plan') return true;
  // A repeated `pull` or a plan's resume must not overrule the planner.
  if (decision.kind === 'declined' && ifHalted) return true;
  return Boolean(failedOnly) && (isPlanningDecision(decision) || findTask(run, decision.task)?.status === 'blocked');
}

function resumeRun(run: RunDraft, command: ResumeCommand): void {
  const { note, budgetUsd } = command;
  // The user has resumed the plan, and may not have seen this run's questions.
  const keepsQuestions = isPausedByPlan(run) && !command.isLegacy;
  if (note) addGuidance(run, note);
  if (budgetUsd) run.raisedBudgetUsd = budgetUsd;
  for (const decision of run.decisions) {
    if (isKeptByResume(run, decision, command)) continue;
    if (decision.kind === 'declined') overruleDecline(run, decision);
    else if (decision.kind !== 'question' || isDecisionTakenOver(run, decision)) closeDecision(run, decision, null);
    else if (!keepsQuestions) {
      const answer = resolveResumeAnswer(decision, command);
      addNote(run, describeResumeAnswer(answer, command));
      // A planner's next session may not have the question, which the note alone does not state.
      if (note && decision.task) closeDecision(run, decision, null);
      else answerQuestion(run, decision, answer.text, note ? 'user' : 'resume');
    }
  }
  if (isRunHalted(run)) clearBlocker(run);
  run.pause = { kind: 'none' };
  if (run.takeover) run.takeover.status = 'returning';
}

/** An invalid command changes only the notes. An Update rejects it earlier, but a signal has no reply. */
export function applyCommand(
  run: RunDraft,
  command: RunCommand,
  now: string,
  { isReplyPosted } = { isReplyPosted: false },
): void {
  run.counters.commands++;
  if (!isRunOpen(run)) return;
  const rejection = validateCommand(run, command);
  if (rejection) return addNote(run, `The ${command.kind} command was rejected: ${rejection.message}`);
  switch (command.kind) {
    case 'resume':
      if (command.planOnly) requirePlanApproval(run);
      // A plan's resume or a repeated `pull` must not end a takeover.
      if (command.ifHalted && isTakenOver(run) && run.pause.kind !== 'none') delete run.pause.isByPlan;
      else if (isRunHalted(run) || !command.ifHalted) resumeRun(run, command);
      run.counters.resumes++;
      if (isAwaitingReview(run) && canRecheckHelp(run)) requestRecheck(run, now, true);
      // The checks use a parent's branch as last merged, so only a refresh brings in its new commits.
      if (isAwaitingReview(run) && run.baseChange && run.parents.length > 0) requireRefresh(run);
      return retryOutboxNow(run);
    case 'answer': {
      const decision = findDecision(run, command.decision);
      const answer = decision && resolveAnswer(decision, command);
      if (answer) applyAnswer(run, decision, answer, isReplyPosted);
      return;
    }
    case 'feedback':
      if (isFeedbackForPlanner(run))
        return sendFeedbackToPlanner(run, command.task ? `For ${command.task}: ${command.text}` : command.text);
      return applyFeedback(run, {
        author: 'The developer',
        body: command.text,
        inline: [],
        taskId: command.task && findTaskById(run, command.task)?.id,
        isQueued: command.isQueued,
      });
    case 'skip':
      return skipTask(run, command.task, now);
    case 'pause':
      return pauseRun(run, now, command.isByPlan);
    case 'takeover':
      startTakeover(run, command, now);
      return pauseRun(run, now);
    case 'approve': {
      const decision = command.endsRun ? undefined : findApprovalDecision(run);
      return decision ? answerApproval(run, decision, null) : endRun(run, 'done', 'You marked it done.');
    }
    case 'cancel':
      return endRun(run, 'cancelled', CANCELLED_REASON);
  }
}

import { CANCEL, type Decision, OPEN_AS_DRAFT, RETRY, TRY_AGAIN } from '../../decision/decision.js';
import type { Question } from '../../task/session-outcome.js';
import type { Task } from '../../task/task.js';
import { formatCount, formatList, formatUsd, joinParagraphs, truncateMiddle } from '../../text.js';
import { formatHaltComment, formatPlanningComment, formatQuestionComment } from '../comments.js';
import { summarizeProposal } from '../plan-text.js';
import type { ActiveBlocker } from '../regions.js';
import { getRunBudget, isRunOpen } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { enqueueComment, enqueueProgressComment, enqueuePullRequestComment, enqueueWrite } from './outbox.js';

const MAX_REASON_LENGTH = 6000;

type DecisionRequest = Question & Pick<Decision, 'kind'> & Partial<Pick<Decision, 'task' | 'deadline'>>;

export function openDecision(run: RunDraft, request: DecisionRequest, now: string): Decision {
  const id = `${run.ticket.id}:${++run.counters.decisions}`;
  const decision = { id, ticket: run.ticket.id, task: null, deadline: null, askedAt: now, ...request };
  run.decisions.push(decision);
  return decision;
}

export function withdrawReviewDecision(run: RunDraft): void {
  run.decisions = run.decisions.filter(({ kind }) => kind !== 'gate');
}

function createRetryRequest(question: string): DecisionRequest {
  return { kind: 'blocker', question, options: [RETRY, CANCEL], recommended: RETRY };
}

export function getQuestionDeadline(run: RunDraft, { recommended }: Question, now: string): string | null {
  const seconds = recommended ? run.policy.questionSeconds : null;
  return seconds === null ? null : new Date(Date.parse(now) + seconds * 1000).toISOString();
}

/** Stops one task and opens its decision. Tasks that do not depend on it continue. */
export function blockTask(
  run: RunDraft,
  task: Task,
  status: ActiveBlocker['status'],
  question: Question | null,
  now: string,
): void {
  task.status = status;
  task.finishedAt = now;
  if (!question) {
    openDecision(run, { ...createRetryRequest(`${task.id} ${status}: ${task.reason}`), task: task.id }, now);
    return;
  }
  const deadline = getQuestionDeadline(run, question, now);
  const decision = openDecision(run, { kind: 'question', ...question, task: task.id, deadline }, now);
  enqueueProgressComment(run, formatQuestionComment(decision));
}

function blockRun(run: RunDraft, blocker: ActiveBlocker, request: DecisionRequest | null): void {
  if (!isRunOpen(run)) return;
  if (request)
    openDecision(run, { ...request, question: truncateMiddle(request.question, MAX_REASON_LENGTH) }, blocker.since);
  run.blocker = { ...blocker, reason: truncateMiddle(blocker.reason, MAX_REASON_LENGTH) };
  const text = formatHaltComment(run, run.blocker);
  // Skip the comments if a resume has ended in the same blocker.
  const isNewText = text !== run.lastHaltComment;
  run.lastHaltComment = text;
  if (isNewText) enqueueComment(run, text);
  enqueueWrite(run, { kind: 'move', event: blocker.status });
  if (isNewText) enqueuePullRequestComment(run, text);
}

export function createPlanningBlocker(run: RunDraft, { kind, question, askedAt }: Decision): ActiveBlocker {
  const reason = kind === 'plan' ? summarizeProposal(run) : question;
  return { kind: 'planning', status: 'blocked', reason, since: askedAt };
}

/** Waits for the user's response to the planner. Its comment is posted even if progress comments are off. */
export function blockOnPlanning(run: RunDraft, request: DecisionRequest, now: string): void {
  if (!isRunOpen(run)) return;
  const decision = openDecision(run, request, now);
  run.blocker = createPlanningBlocker(run, decision);
  enqueueComment(run, formatPlanningComment(decision));
  enqueueWrite(run, { kind: 'move', event: 'blocked' });
}

/** The phase stays as it is, so a resume repeats the step. */
export function blockOnStepFailure(run: RunDraft, status: ActiveBlocker['status'], reason: string, now: string): void {
  blockRun(run, { kind: 'stepFailed', status, reason, since: now }, createRetryRequest(reason));
}

/** No task can start until a blocked or failed one is retried. Each of those already has a decision. */
export function blockOnTasks(run: RunDraft, now: string): void {
  const stoppedTasks = run.tasks.filter(({ status }) => status === 'blocked' || status === 'failed');
  const lines = stoppedTasks.map((task) => `${task.id} (${task.goal}) ${task.status}: ${task.reason}`);
  const status = stoppedTasks.some((task) => task.status === 'blocked') ? 'blocked' : 'failed';
  const reason = lines.length === 1 ? lines.join('') : `${lines.length} sub-tasks stopped.\n\n${formatList(lines)}`;
  blockRun(run, { kind: 'tasks', status, reason, since: now }, null);
}

export function blockOnBudget(run: RunDraft, now: string): void {
  const budgetUsd = getRunBudget(run);
  const suggestedUsd = Math.ceil(Math.max(budgetUsd * 2, run.costUsd + budgetUsd));
  const spent = `${formatUsd(run.costUsd)} so far${run.costEstimated ? ', estimated from tokens' : ''}`;
  const reason =
    `The ticket's budget of ${formatUsd(budgetUsd)} is spent (${spent}). ` +
    `\`forman resume ${run.ticket.id} --budget ${suggestedUsd}\` raises it.`;
  blockRun(
    run,
    { kind: 'budget', status: 'blocked', reason, since: now },
    { kind: 'budget', question: reason, options: [`raise to $${suggestedUsd}`, CANCEL], recommended: null },
  );
}

/** Asks whether to try more fix rounds or to publish a draft. */
export function blockOnRoundLimit(run: RunDraft, reason: string, now: string): void {
  blockRun(
    run,
    { kind: 'roundLimit', status: 'failed', reason, since: now },
    { kind: 'rounds', question: reason, options: [TRY_AGAIN, OPEN_AS_DRAFT, CANCEL], recommended: TRY_AGAIN },
  );
}

/** Counts one fix round of `kind`. If `policy.rounds` were already used, blocks the run and returns false. */
export function consumeFixRound(
  run: RunDraft,
  kind: 'verify' | 'ci' | 'conflict',
  { problem, details }: { problem: string; details?: string },
  now: string,
): boolean {
  if (run.rounds[kind]++ < run.policy.rounds) return true;
  const summary = `${problem} after ${formatCount(run.policy.rounds, 'fix round')}.`;
  blockOnRoundLimit(run, joinParagraphs(summary, details), now);
  return false;
}

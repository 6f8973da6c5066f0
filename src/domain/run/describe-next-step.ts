import type { Decision } from '../decision/decision.js';
import { selectQuestions } from '../decision/decision.js';
import { formatCount } from '../text.js';
import { selectNextStep } from './next-step.js';
import { isApprovalPending } from './plan-approval.js';
import { isRechecking } from './recheck.js';
import type { StepKind, Wait } from './regions.js';
import { getPullRequest, getReportedOutboxFailure, isBudgetSpent, isPausedByPlan, isRunPaused } from './selectors.js';
import type { Run } from './state.js';
import { isTakenOver } from './takeover.js';

// These sentences contain no command and no time, which each front end formats in its own way.

const WAIT_SENTENCES: Record<Wait['on'], string> = {
  tracker: 'forman waits for the tracker to respond, then continues by itself.',
  remote: 'forman waits for the git remote or the code host to respond, then continues by itself.',
  'usage limit': 'forman waits for the agent’s usage limit to reset, then continues by itself.',
  model: 'forman waits for the model to respond, then continues by itself.',
  settings: 'It waits for you to correct or trust the settings, then continues by itself.',
};

function describePublication({ membership, publishedCommit }: Run): string {
  if (membership?.targetMilestone) return 'merges the work into its milestone';
  return publishedCommit ? 'publishes the changes for your review' : 'publishes the branch for your review';
}

function describeBuild({ tasks }: Run): string {
  const remainingCount = tasks.filter(({ status }) => status === 'pending' || status === 'in_progress').length;
  return remainingCount > 0
    ? `forman builds ${formatCount(remainingCount, 'remaining sub-task')}, then runs the checks.`
    : 'forman runs the checks.';
}

const describeNextAfterPlan = (run: Run): string => (isApprovalPending(run) ? 'asks for your approval' : 'builds them');

function describeStep(run: Run, step: StepKind): string {
  switch (step) {
    case 'prepare':
      return 'forman prepares the branch, then plans the work.';
    case 'refresh':
      return 'forman reads the latest ticket, settings and branch, then continues.';
    case 'plan':
      return `forman plans the sub-tasks, then ${describeNextAfterPlan(run)}.`;
    case 'splitGoal':
      return `forman splits the goal into tickets, then ${describeNextAfterPlan(run)}.`;
    case 'build':
      return describeBuild(run);
    case 'runChecks':
      if (isRechecking(run)) return 'forman runs the checks again, then updates the verdict.';
      return `forman runs the checks and, if they pass, ${run.policy.review ? 'reviews the change' : describePublication(run)}.`;
    case 'review':
      return `forman reviews the change, then fixes the findings or ${describePublication(run)}.`;
    case 'runTestPlan':
      return `forman runs the review’s test plan, then ${describePublication(run)}.`;
    case 'publish':
    case 'mergeIntoMilestone':
      return `forman ${describePublication(run)}.`;
  }
}

function describeQuestions(questions: Decision[]): string {
  const ids = questions.map(({ id }) => id).join(', ');
  if (questions.some(({ kind }) => kind === 'budget')) return 'It waits for you to raise its budget, or to cancel it.';
  if (questions.some(({ kind }) => kind === 'plan'))
    return 'It waits for you to approve its plan, or to ask for changes.';
  if (questions.some(({ kind }) => kind === 'declined'))
    return 'It waits for you to close it as done, to cancel it, or to have it planned anyway.';
  const fallback = questions.some(({ deadline }) => deadline)
    ? ' At the deadline, forman takes the recommendation.'
    : '';
  return `It waits for your answer to ${ids}.${fallback}`;
}

function describeReview(run: Run): string {
  return getPullRequest(run)
    ? 'It waits for you to merge the pull request, or to ask for changes.'
    : 'It waits for you to merge the branch and approve it, or to ask for changes.';
}

function needsAgent({ tasks }: Run, step: StepKind): boolean {
  if (step === 'refresh' || step === 'build') return tasks.some(({ status }) => status === 'pending');
  return step === 'plan' || step === 'splitGoal' || step === 'review';
}

function describeOpenRun(run: Run): string {
  if (isTakenOver(run) && run.pause.kind === 'paused')
    return 'You have taken it over. When you resume it, it continues from what you left in its worktree.';
  if (isPausedByPlan(run))
    return 'It continues when its plan does: after you raise the plan’s budget, or resume the paused milestone.';
  if (run.pause.kind === 'stopping')
    return 'forman stops its agents and saves their work, then waits for you to resume it.';
  if (isRunPaused(run)) return 'It waits for you to resume it.';
  const questions = selectQuestions(run);
  if (run.blocker.kind === 'planDependency' && questions.length === 0)
    return 'It waits for you to resolve what stopped its tickets, then continues by itself.';
  if (run.blocker.kind !== 'none') return describeQuestions(questions);
  if (run.wait)
    return run.wait.rejected_at
      ? 'It waits for you to correct the model’s credentials or certificate.'
      : WAIT_SENTENCES[run.wait.on];
  if (questions.length > 0) return `${describeQuestions(questions)} Sub-tasks that do not depend on it continue.`;
  const step = selectNextStep(run);
  if (step && needsAgent(run, step) && isBudgetSpent(run))
    return 'forman asks you to raise its spent budget before any agent starts.';
  if (step) return describeStep(run, step);
  return run.phase.kind === 'awaitingTickets'
    ? 'forman builds its tickets, then checks them together.'
    : describeReview(run);
}

/** What forman does next with `run`, or what it waits for from whom. */
export function describeNextStep(run: Run): string {
  switch (run.lifecycle.kind) {
    case 'open':
      return describeOpenRun(run);
    case 'closing':
      return 'forman stops its agents, then closes the run.';
    case 'flushingOutbox':
      return getReportedOutboxFailure(run)
        ? 'forman updates the ticket when the tracker accepts the update.'
        : 'forman updates the ticket in the tracker.';
    case 'closed':
      return run.lifecycle.outcome.status === 'cancelled'
        ? 'Nothing more happens unless you start the ticket again.'
        : 'Nothing more happens.';
  }
}

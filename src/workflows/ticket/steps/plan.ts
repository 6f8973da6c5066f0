import { createQuickPlan, describeFinishedWork, getPlanRevision } from '../../../domain/run/activity-inputs.js';
import { getRunIdentity } from '../../../domain/run/identifiers.js';
import { isApprovalPending, needsPlanApproval } from '../../../domain/run/plan-approval.js';
import type { GoalSplit, ProposedSplit, StartedGoalPlan } from '../../../domain/run/step-results.js';
import type { PlanResult } from '../../../domain/task/session-outcome.js';
import type { PlannedTask } from '../../../domain/task/task.js';
import { callActivity } from '../../call-activity.js';
import { retryUntilReachable, type WorkflowContext } from '../context.js';
import { runAgentSession } from './agent-session.js';

export async function planTasks(context: WorkflowContext): Promise<void> {
  const { run } = context;
  const { ticketRevision, ticket, phase } = run;
  const supersededText = phase.kind === 'planning' ? phase.supersededText : null;
  const ticketText = { title: ticket.title, description: ticket.description };
  const isReplan = supersededText !== null;
  const dispatchTasks = (tasks: PlannedTask[], sessionName?: string): void =>
    context.dispatch({ kind: 'tasksPlanned', tasks, ticketRevision, ticketText, isReplan, sessionName });
  // The plan of a `quick` ticket only repeats its title, which gives the user nothing to approve.
  if (ticket.type === 'quick' && !needsPlanApproval(run)) return dispatchTasks(createQuickPlan(run));

  const revision = getPlanRevision(run);
  const summary = revision ? 'Revise the plan' : isReplan ? 'Plan what the edit changes' : 'Plan the sub-tasks';
  const finishedWork = describeFinishedWork(run);
  await runAgentSession<PlanResult>(
    context,
    'plan',
    (input) => callActivity('planTasks', summary, { ...input, finishedWork, supersededText, revision }),
    (result, sessionName) =>
      result.kind === 'planned'
        ? dispatchTasks(result.tasks, sessionName)
        : context.dispatch({ ...result, ticketRevision, sessionName }),
  );
}

/** Has an agent split the goal into tickets, and starts a plan whose only milestone is this run. */
export async function splitGoal(context: WorkflowContext): Promise<void> {
  const { ticketRevision, planApproval } = context.run;
  const approvalInput = isApprovalPending(context.run)
    ? { needsApproval: true, revision: getPlanRevision(context.run) }
    : { approvedTickets: planApproval?.split?.tickets };
  await runAgentSession<GoalSplit | ProposedSplit>(
    context,
    'plan',
    (input) => callActivity('splitGoal', 'Split the goal into tickets', { ...input, ...approvalInput }),
    (split, sessionName) =>
      context.dispatch(split.kind === 'split' ? split : { ...split, ticketRevision, sessionName }),
  );
  const { run } = context;
  if (!run.membership) return;
  const { id, key } = run.ticket;
  const input = { run: getRunIdentity(run), ticket: { id, key }, tracker: run.tracker, slug: run.membership.slug };
  context.dispatch(
    await retryUntilReachable<StartedGoalPlan>(context, () =>
      callActivity('startGoalPlan', 'File the tickets and start their plan', input),
    ),
  );
}

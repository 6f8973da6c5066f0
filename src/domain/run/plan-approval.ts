import type { Decision } from '../decision/decision.js';
import type { Task } from '../task/task.js';
import { isMilestone } from './selectors.js';
import type { PlanApproval, Run } from './state.js';

export const createPlanApproval = (): PlanApproval => ({ proposedTaskIds: [], revisionRequests: [] });

/** `pull --plan-only` or the `planApproval` setting applies. Once a plan was proposed, it applies to each later one. */
export const needsPlanApproval = ({ planApproval, policy }: Run): boolean =>
  planApproval !== undefined || policy.planApproval === true;

export const isBeforeBuild = ({ phase }: Run): boolean => phase.kind === 'preparing' || phase.kind === 'planning';

export const getProposedTasks = ({ tasks, planApproval }: Run): Task[] =>
  tasks.filter(({ id }) => planApproval?.proposedTaskIds.includes(id));

/** An approval, a planner's question or a planner's decline. Each blocks the whole run. */
export const isPlanningDecision = ({ kind, task }: Decision): boolean =>
  kind === 'plan' || kind === 'declined' || (kind === 'question' && task === null);

export const findPlanningDecision = ({ decisions }: Pick<Run, 'decisions'>): Decision | undefined =>
  decisions.find(isPlanningDecision);

export const findApprovalDecision = ({ decisions }: Pick<Run, 'decisions'>): Decision | undefined =>
  decisions.find(({ kind }) => kind === 'plan');

/** A planner has answered, and the user has not yet accepted its answer. */
export const isPlanUnderDiscussion = (run: Run): boolean =>
  findPlanningDecision(run) !== undefined || getProposedTasks(run).length > 0;

/** The run builds nothing before the user approves a plan, which may not exist yet. */
export function isApprovalPending(run: Run): boolean {
  // A milestone's tickets take the place of its plan.
  const hasOwnPlan = !isMilestone(run) || isPlanUnderDiscussion(run);
  return needsPlanApproval(run) && isBeforeBuild(run) && hasOwnPlan && !run.planApproval?.split?.isApproved;
}

/** Until a plan is accepted, the user's feedback asks for another plan. */
export const isFeedbackForPlanner = (run: Run): boolean =>
  isApprovalPending(run) || findPlanningDecision(run)?.kind === 'declined';

import { withSessionRetry } from './agent-session/retry.js';
import { createPickTickets } from './dispatcher/pick-tickets.js';
import { createPollExternalState } from './dispatcher/poll-external-state.js';
import { fileTickets, withdrawTickets } from './filing/file-tickets.js';
import { mergeIntoMilestone } from './plan/merge-into-milestone.js';
import { pollPlan } from './plan/poll-plan.js';
import { prepareMemberRuns } from './plan/prepare-member-runs.js';
import { splitGoal } from './plan/split-goal.js';
import { createStartGoalPlan } from './plan/start-goal-plan.js';
import type { ActivityWrapper } from './runtime/activity-wrapper.js';
import { REDACTION_POLICIES } from './runtime/result-redaction.js';
import { createStepGuard } from './runtime/step-guard.js';
import type { WorkflowGateway } from './runtime/workflow-gateway.js';
import { cleanUpRun } from './ticket/clean-up-run.js';
import { inspectBranch } from './ticket/inspect-branch.js';
import { planTasks } from './ticket/plan-tasks.js';
import { prepareBranch } from './ticket/prepare-branch.js';
import { publishBranch } from './ticket/publish-branch.js';
import { refreshBranch } from './ticket/refresh-branch.js';
import { reviewBranch } from './ticket/review-branch.js';
import { runTask } from './ticket/run-task.js';
import { runTestPlan } from './ticket/run-test-plan.js';
import { sendTrackerWrites } from './ticket/send-tracker-writes.js';
import type { Activities } from './types.js';

export function createActivities(wrapActivity: ActivityWrapper, workflows: WorkflowGateway): Activities {
  const { whenAllowed, whenAllowedToRunCode, whenAllowedToSpend } = createStepGuard(workflows);
  return {
    pollExternalState: wrapActivity(createPollExternalState(workflows), REDACTION_POLICIES.pollExternalState),
    pickTickets: wrapActivity(createPickTickets(workflows), REDACTION_POLICIES.pickTickets),
    prepareBranch: wrapActivity(whenAllowed(prepareBranch), REDACTION_POLICIES.prepareBranch),
    refreshBranch: wrapActivity(whenAllowed(refreshBranch), REDACTION_POLICIES.refreshBranch),
    planTasks: wrapActivity(whenAllowedToSpend(withSessionRetry(workflows, planTasks)), REDACTION_POLICIES.planTasks),
    runTask: wrapActivity(whenAllowedToSpend(withSessionRetry(workflows, runTask)), REDACTION_POLICIES.runTask),
    inspectBranch: wrapActivity(whenAllowedToRunCode(inspectBranch), REDACTION_POLICIES.inspectBranch),
    reviewBranch: wrapActivity(
      whenAllowedToSpend(withSessionRetry(workflows, reviewBranch)),
      REDACTION_POLICIES.reviewBranch,
    ),
    runTestPlan: wrapActivity(whenAllowedToRunCode(runTestPlan), REDACTION_POLICIES.runTestPlan),
    publishBranch: wrapActivity(whenAllowedToRunCode(publishBranch), REDACTION_POLICIES.publishBranch),
    sendTrackerWrites: wrapActivity(sendTrackerWrites, REDACTION_POLICIES.sendTrackerWrites),
    cleanUpRun: wrapActivity(cleanUpRun, REDACTION_POLICIES.cleanUpRun),
    pollPlan: wrapActivity(pollPlan, REDACTION_POLICIES.pollPlan),
    prepareMemberRuns: wrapActivity(prepareMemberRuns, REDACTION_POLICIES.prepareMemberRuns),
    mergeIntoMilestone: wrapActivity(whenAllowed(mergeIntoMilestone), REDACTION_POLICIES.mergeIntoMilestone),
    splitGoal: wrapActivity(whenAllowedToSpend(withSessionRetry(workflows, splitGoal)), REDACTION_POLICIES.splitGoal),
    startGoalPlan: wrapActivity(createStartGoalPlan(workflows), REDACTION_POLICIES.startGoalPlan),
    fileTickets: wrapActivity(fileTickets, REDACTION_POLICIES.fileTickets),
    withdrawTickets: wrapActivity(withdrawTickets, REDACTION_POLICIES.withdrawTickets),
  };
}

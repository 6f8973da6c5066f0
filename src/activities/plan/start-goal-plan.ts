import { join } from 'node:path';
import { syncBackup } from '../../adapters/storage/backup/sync-backup.js';
import { readPlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { getGoalsDirectory } from '../../adapters/storage/plan-files/plan-location.js';
import { pushMirror } from '../../adapters/storage/plan-files/tracker-sync.js';
import { readPlanState } from '../../adapters/storage/plans.js';
import { resolveRunScope } from '../../adapters/tracker/local/ticket-scope.js';
import { buildPlanRules } from '../../config/config.js';
import { createMilestoneMember, createPlanState } from '../../domain/plan/state.js';
import type { StartedGoalPlan } from '../../domain/run/step-results.js';
import { GOAL_MILESTONE } from '../../prompts/architect.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { catchOutage } from '../runtime/branch-view.js';
import type { WorkflowGateway } from '../runtime/workflow-gateway.js';
import type { GoalPlanInput, Outage } from '../types.js';

/**
 * Creates the activity that files a goal's child tickets and starts their plan, with the goal's run as the milestone.
 */
export function createStartGoalPlan(
  workflows: WorkflowGateway,
): (context: ActivityContext, input: GoalPlanInput) => Promise<StartedGoalPlan | Outage> {
  return ({ worker, config, redact }, { run, ticket, tracker, slug }) =>
    catchOutage(async (): Promise<StartedGoalPlan> => {
      const { plan } = readPlanFiles({ workspace: worker.workspace, settings: config.settings }, slug);
      const dir = join(getGoalsDirectory(worker), slug);
      const existingPlan = readPlanState(worker.workspace, slug);
      const options = { dir, plan, goal: ticket, label: config.label, redact, getTicketEvent: () => null };
      const { mirror, warnings } = await pushMirror(await worker.getTracker(tracker, config), options);
      syncBackup(worker.workspace);
      const milestone = { ...createMilestoneMember(GOAL_MILESTONE, ticket.id), key: run.key, branch: run.branch };
      const planState = createPlanState({
        ...worker.identity,
        repo: resolveRunScope(
          { workspace: worker.workspace, tracker, ticketsDir: config.settings.ticketsDir },
          worker.identity,
          ticket.id,
        ),
        key: run.key,
        slug,
        rules: buildPlanRules(config.settings),
      });
      const goal = { ticket: ticket.id, tracker };
      if (!existingPlan)
        await workflows.startPlan({ ...planState, goal, milestones: [{ ...milestone, stage: 'working' }] });
      const children = plan.tickets.map(({ id, title }) => `${mirror.tickets[id]?.id}: ${title}`);
      return { kind: 'goalPlanStarted', children, warnings };
    });
}

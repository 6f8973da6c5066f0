import * as z from 'zod';
import type { ClientContext } from '../client/context.js';
import {
  getPlanLocation,
  readPlanDetail,
  readPlanView,
  readPlanViews,
  resolvePlanSlug,
} from '../client/plans/plan-view.js';
import { callOperation } from '../client/rpc/client.js';
import { createRequestId } from '../client/rpc/request-id.js';
import { followPlan } from '../client/watch/follow-plan.js';
import { getPlanStatus } from '../domain/plan/selectors.js';
import { toPlanSummary } from '../domain/plan/summary.js';
import type { PlanView } from '../domain/plan/view.js';
import type { StateCursor } from '../domain/versioned-state.js';
import { type RegisterTool, waitSecondsSchema } from './tool.js';

export async function waitForPlan(
  context: ClientContext,
  slug: string,
  cursor: StateCursor | null,
  deadline: number,
): Promise<PlanView> {
  await followPlan(
    context,
    { slug, cursor },
    (plan) => getPlanStatus(plan) !== 'in_progress' || Date.now() >= deadline,
  );
  return readPlanView(getPlanLocation(context), slug);
}

export function registerPlanTools(registerTool: RegisterTool): void {
  registerTool('plans', {
    description:
      "The repository's plans. With a slug: that plan's milestones, tickets, progress, usage by role and any errors in its files.",
    input: { slug: z.string().optional() },
    readOnly: true,
    async run({ slug }, context) {
      if (slug) return readPlanDetail(context, slug);
      return { plans: readPlanViews(context).map(toPlanSummary) };
    },
  });
  registerTool('plan_import', {
    description:
      'Makes a plan from a Markdown plan or checklist, or from the tasks of spec-kit, Kiro, OpenSpec, task-master, Backlog.md or plan-bender. It costs nothing and starts nothing. Tell the user the `warnings`, and what was left as `prose`.',
    input: {
      path: z.string().min(1).describe('A file or directory'),
      slug: z.string().optional(),
      tag: z.string().optional().describe('Import only this tag of a task-master file'),
    },
    async run({ path, ...options }, context) {
      const { importPlan } = await import('../client/plans/import-plan.js');
      return importPlan(context, path, options);
    },
  });
  registerTool('plan_run', {
    description:
      'Takes every milestone of a plan to its pull request. This spends money, so the user must have said to run it.',
    input: {
      slug: z.string(),
      budget_usd: z.number().positive().optional().describe("The plan's new total budget"),
      wait_seconds: waitSecondsSchema,
    },
    async run({ wait_seconds: deadline, budget_usd: budgetUsd, ...input }, context) {
      const slug = resolvePlanSlug(getPlanLocation(context), input.slug);
      const { cursor } = await callOperation(context, 'runPlan', { slug, budgetUsd, requestId: createRequestId() });
      return waitForPlan(context, slug, cursor, deadline);
    },
  });
  registerTool('plan_cancel', {
    description:
      'Ends a plan and its runs, and cancels its unmerged tickets. Branches and pull requests are kept. The user must have said to cancel it.',
    input: { slug: z.string() },
    async run(input, context) {
      const slug = resolvePlanSlug(getPlanLocation(context), input.slug);
      await callOperation(context, 'cancelPlan', { slug });
      return readPlanView(getPlanLocation(context), slug);
    },
  });
}

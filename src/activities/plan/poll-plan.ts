import { readMirror } from '../../adapters/storage/plan-files/mirror.js';
import { readPlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { getPlanDirectory } from '../../adapters/storage/plan-files/plan-location.js';
import { type AcceptedPlan, readAcceptedPlan, writeAcceptedPlan } from '../../adapters/storage/plans.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { getCostToday } from '../../adapters/storage/spending.js';
import { buildPlanRules } from '../../config/config.js';
import type { PlanPollResult } from '../../domain/plan/events.js';
import { toMemberReport } from '../../domain/plan/member-report.js';
import { describeValidationError } from '../../domain/plan/plan.js';
import { MAX_QUESTION_LENGTH } from '../../domain/plan/size-limits.js';
import type { PlanOutline } from '../../domain/plan/state.js';
import { redactJson } from '../../domain/secrets.js';
import { describeDailyBudgetReached } from '../../domain/spending/view.js';
import { joinParagraphs, truncate } from '../../domain/text.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { PlanActivities } from '../types.js';

const MAX_ERROR_LENGTH = 1000;
const MAX_VALIDATION_ERRORS = 20;

/** Returns the plan files if they are valid, or else the last valid version, with the validation errors. */
export function loadCurrentPlan(
  { worker, config }: ActivityContext,
  slug: string,
): { accepted: AcceptedPlan | null; errors: string[] } {
  const files = readPlanFiles({ workspace: worker.workspace, settings: config.settings }, slug);
  const errors = files.errors.slice(0, MAX_VALIDATION_ERRORS).map(describeValidationError);
  return { accepted: errors.length > 0 ? readAcceptedPlan(worker.workspace, slug) : files, errors };
}

export function getDailyBudgetReason({ worker, config }: ActivityContext): string | null {
  return describeDailyBudgetReached(getCostToday(worker.workspace), config.settings.budget.dayUsd);
}

function createPlanOutline(
  { worker, config, redact }: ActivityContext,
  { filesDigest, plan }: AcceptedPlan,
): PlanOutline {
  const mirror = readMirror(getPlanDirectory({ workspace: worker.workspace, settings: config.settings }, plan.slug));
  const tickets = plan.tickets.map(
    ({ id, title, description, milestone, dependsOn, files, needsPerson, priority, status }) => {
      const question = needsPerson
        ? truncate(redact(joinParagraphs(`${title} needs a person.`, description)), MAX_QUESTION_LENGTH)
        : null;
      const child = mirror?.goal ? mirror.tickets[id] : undefined;
      const link = child ? { id: child.id, key: child.key } : null;
      return { id, milestone, dependsOn, files: files.map(redact), needsPerson, priority, status, question, link };
    },
  );
  const milestones = plan.milestones.map(({ id, explore }) => ({ id, explore }));
  return { filesDigest, title: redact(plan.title), budgetUsd: plan.budgetUsd, milestones, tickets };
}

export async function pollPlan(
  context: ActivityContext,
  input: Parameters<PlanActivities['pollPlan']>[0],
): Promise<PlanPollResult> {
  const { workspace, openRuns } = context.worker;
  const { accepted, errors } = loadCurrentPlan(context, input.slug);
  const changed = accepted && accepted.filesDigest !== input.filesDigest ? accepted : null;
  if (changed) writeAcceptedPlan(workspace, { ...changed, plan: redactJson(changed.plan, context.redact) });
  const runs = input.runs.flatMap((id) => openRuns.get(id) ?? readSnapshot(workspace, id) ?? []);
  return {
    outline: changed && createPlanOutline(context, changed),
    rules: buildPlanRules(context.config.settings),
    dayCap: getDailyBudgetReason(context),
    errors: errors.map((error) => truncate(context.redact(error), MAX_ERROR_LENGTH)),
    reports: runs.map(toMemberReport),
  };
}

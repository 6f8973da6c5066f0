import {
  computeFilesDigest,
  getPlanDirectory,
  listTicketIds,
  type PlanStorageContext,
} from '../../adapters/storage/plan-files/plan-location.js';
import { readAcceptedPlan, readPlanStates } from '../../adapters/storage/plans.js';
import { readRunView } from '../../adapters/storage/runs.js';
import type { Plan, PlanValidationError } from '../../domain/plan/plan.js';
import type { PlanState } from '../../domain/plan/state.js';
import { type PlanSummary, toPlanSummary } from '../../domain/plan/summary.js';
import { toPlanView } from '../../domain/plan/view.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { loadStatusSettings } from '../status-settings.js';

/** Like `readCurrentPlan`, but loads the parser only if the files have changed since the workflow accepted them. */
async function loadCurrentPlan(
  location: PlanStorageContext,
  state: PlanState,
): Promise<{ plan: Plan; errors: PlanValidationError[] }> {
  const directory = getPlanDirectory(location, state.slug);
  const accepted = readAcceptedPlan(location.workspace, state.slug);
  if (accepted?.filesDigest === computeFilesDigest(directory, listTicketIds(directory), location.settings.maxPoints))
    return { plan: accepted.plan, errors: [] };
  const { readCurrentPlan } = await import('../../adapters/storage/plan-files/current-plan.js');
  return readCurrentPlan(location, state.slug, state);
}

/** Summarizes the plans that have been started. Returns none while the settings are invalid, as their files are unknown. */
export async function loadPlanSummaries(context: ClientContext): Promise<PlanSummary[]> {
  const { workspace } = context;
  try {
    const settings = await loadStatusSettings(context);
    const summaries = readPlanStates(workspace).map(async (state) => {
      const { plan, errors } = await loadCurrentPlan({ workspace, settings }, state);
      const view = toPlanView({
        slug: state.slug,
        plan,
        state,
        validationErrors: errors,
        defaultBudgetUsd: settings.budget.planUsd,
        findRunView: (ticket) => readRunView(workspace, ticket),
      });
      return toPlanSummary(view);
    });
    return await Promise.all(summaries);
  } catch (error) {
    if (toFailure(error).code !== 'unexpected') return [];
    throw error;
  }
}

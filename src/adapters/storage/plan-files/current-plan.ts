import type { Plan, PlanValidationError } from '../../../domain/plan/plan.js';
import type { PlanState } from '../../../domain/plan/state.js';
import { readAcceptedPlan } from '../plans.js';
import { readPlanFiles } from './plan-directory.js';
import type { PlanStorageContext } from './plan-location.js';

/** Reads a plan's files. While they are invalid, a plan that has a `state` continues with their last valid version. */
export function readCurrentPlan(
  location: PlanStorageContext,
  slug: string,
  state: PlanState | null,
): { plan: Plan; errors: PlanValidationError[] } {
  const { plan, errors } = readPlanFiles(location, slug);
  const accepted = state && errors.length > 0 ? readAcceptedPlan(location.workspace, slug) : null;
  return { plan: accepted?.plan ?? plan, errors };
}

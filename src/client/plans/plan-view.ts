import { readCurrentPlan } from '../../adapters/storage/plan-files/current-plan.js';
import { readPlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { listPlanSlugs, type PlanStorageContext } from '../../adapters/storage/plan-files/plan-location.js';
import { readPlanState, readPlanStates } from '../../adapters/storage/plans.js';
import { readRunView } from '../../adapters/storage/runs.js';
import { loadSettings, loadTrustedSettings } from '../../config/settings.js';
import { assertSettingsLoaded } from '../../config/trust/errors.js';
import { UserError } from '../../domain/errors.js';
import type { PlanTicket } from '../../domain/plan/plan.js';
import { type PlanView, toPlanView } from '../../domain/plan/view.js';
import { sumRunUsage, type UsageRow } from '../../domain/spending/usage-view.js';
import type { ClientContext } from '../context.js';

// These functions only read files. They do not load Temporal, and work while the engine is stopped.

type PlanScope = Pick<ClientContext, 'workspace' | 'env'>;

export function getPlanLocation({
  workspace,
  env,
}: PlanScope): Pick<PlanScope, 'workspace'> & { settings: ReturnType<typeof loadSettings> } {
  return { workspace, settings: loadSettings(env, workspace.root) };
}

/** Like `getPlanLocation`, but throws if the directory of plans awaits approval. */
export function getWritablePlanLocation(scope: PlanScope): ReturnType<typeof getPlanLocation> {
  assertSettingsLoaded(loadTrustedSettings(scope.env, scope.workspace.root).trust, ['plansDir']);
  return getPlanLocation(scope);
}

function listAllSlugs(location: PlanStorageContext): string[] {
  return [
    ...new Set([...listPlanSlugs(location), ...readPlanStates(location.workspace).map(({ slug }) => slug)]),
  ].sort();
}

/** `requestedBudgetUsd` is a budget that the user is about to start the plan with. */
export function readPlanView(
  location: ReturnType<typeof getPlanLocation>,
  slug: string,
  requestedBudgetUsd?: number,
): PlanView {
  const { workspace } = location;
  const state = readPlanState(workspace, slug);
  const { plan, errors } = readCurrentPlan(location, slug, state);
  return toPlanView({
    slug,
    plan,
    state,
    validationErrors: errors,
    defaultBudgetUsd: location.settings.budget.planUsd,
    requestedBudgetUsd,
    findRunView: (ticket) => readRunView(workspace, ticket),
  });
}

export type PlanDetail = PlanView & { usage: UsageRow[] };

/** Adds the totals by role. `PlanView` omits them, because they need the run of every ticket that is done. */
export function withPlanUsage({ workspace }: PlanScope, view: PlanView): PlanDetail {
  const runs = [...view.milestones, ...view.tickets].flatMap(({ run }) => (run && readRunView(workspace, run)) || []);
  return { ...view, usage: sumRunUsage(runs, view) };
}

export function readPlanDetail(context: PlanScope, name: string): PlanDetail {
  const location = getPlanLocation(context);
  return withPlanUsage(context, readPlanView(location, resolvePlanSlug(location, name)));
}

export interface PlanText {
  prd: string;
  tickets: Pick<PlanTicket, 'id' | 'title' | 'description'>[];
}

/** Reads the PRD and ticket descriptions, which `PlanView` omits because of their size. */
export function readPlanText(context: PlanScope, name: string): PlanText {
  const location = getPlanLocation(context);
  const { prd, tickets } = readPlanFiles(location, resolvePlanSlug(location, name)).plan;
  return { prd, tickets: tickets.map(({ id, title, description }) => ({ id, title, description })) };
}

export function readPlanViews(context: PlanScope): PlanView[] {
  const location = getPlanLocation(context);
  return listAllSlugs(location).map((slug) => readPlanView(location, slug));
}

/** Resolves `name` case-insensitively to a slug. If `name` is undefined, returns the only plan. */
export function resolvePlanSlug(location: PlanStorageContext, name: string | undefined): string {
  const slugs = listAllSlugs(location);
  const slug =
    name === undefined && slugs.length === 1 ? slugs[0] : slugs.find((candidate) => candidate === name?.toLowerCase());
  if (slug) return slug;
  const choices =
    slugs.length > 0
      ? `Name one of: ${slugs.join(', ')}.`
      : `${location.settings.plansDir}/ has none; \`forman plan new\` or \`forman plan import\` makes one.`;
  throw new UserError(
    'unknown_plan',
    `${name === undefined ? 'Which plan?' : `There is no plan "${name}".`} ${choices}`,
  );
}

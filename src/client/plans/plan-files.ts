import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { readPlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { getPlanDirectory, type PlanStorageContext } from '../../adapters/storage/plan-files/plan-location.js';
import { deletePlanRecords, readPlanState } from '../../adapters/storage/plans.js';
import { UserError } from '../../domain/errors.js';
import { isSlug, type PlanValidationError, toSlug } from '../../domain/plan/plan.js';
import { isPlanOpen } from '../../domain/plan/selectors.js';
import type { ClientContext } from '../context.js';
import { getPlanLocation, getWritablePlanLocation, resolvePlanSlug } from './plan-view.js';

// Operations on plan files that need neither an agent nor the engine.

export interface PlanValidation {
  slug: string;
  /** Relative to the repository's root. */
  dir: string;
  valid: boolean;
  milestones: number;
  tickets: number;
  faults: PlanValidationError[];
}

export function validatePlanFiles(context: ClientContext, name: string | undefined): PlanValidation {
  const location = getPlanLocation(context);
  const slug = resolvePlanSlug(location, name);
  const { plan, errors } = readPlanFiles(location, slug);
  const dir = relative(context.workspace.root, getPlanDirectory(location, slug));
  return {
    slug,
    dir,
    valid: errors.length === 0,
    milestones: plan.milestones.length,
    tickets: plan.tickets.length,
    faults: errors,
  };
}

export function validateSlug(slug: string): string {
  if (isSlug(slug)) return slug;
  const rule = 'up to 40 lower-case letters, digits, "-" and "_"';
  throw new UserError('bad_input', `"${slug}" cannot name a plan: a slug is ${rule}. Try --slug ${toSlug(slug)}.`);
}

/** Returns the directory for a new plan. Throws if it exists, since it may contain the user's files. */
export function getNewPlanDirectory(location: PlanStorageContext, slug: string): string {
  const dir = getPlanDirectory(location, validateSlug(slug));
  if (!existsSync(dir) && !readPlanState(location.workspace, slug)) return dir;
  const remedy = `Choose another with --slug, or archive it with \`forman plan archive ${slug}\`.`;
  throw new UserError(
    'plan_exists',
    `The name ${slug} is taken (${relative(location.workspace.root, dir)}). ${remedy}`,
  );
}

/**
 * Moves a plan that is not running to the sibling `_archive/` directory and deletes its records. Keeps its branches.
 */
export function archivePlan(
  context: ClientContext,
  name: string | undefined,
  force: boolean,
): { slug: string; dir: string } {
  const location = getWritablePlanLocation(context);
  const slug = resolvePlanSlug(location, name);
  const state = readPlanState(location.workspace, slug);
  if (state && isPlanOpen(state))
    throw new UserError(
      'plan_open',
      `${slug} is not finished. Merge its milestones, or run \`forman plan cancel ${slug}\`.`,
    );
  if (!state && !force && readPlanFiles(location, slug).plan.tickets.some(({ status }) => status === 'todo'))
    throw new UserError('plan_open', `${slug} has not been run here. Pass --force to archive it anyway.`);
  const from = getPlanDirectory(location, slug);
  const preferredPath = join(dirname(from), '_archive', slug);
  let to = preferredPath;
  for (let suffix = 2; existsSync(to); suffix++) to = `${preferredPath}-${suffix}`;
  mkdirSync(dirname(to), { recursive: true });
  if (existsSync(from)) renameSync(from, to);
  deletePlanRecords(context.workspace, slug);
  return { slug, dir: relative(context.workspace.root, to) };
}

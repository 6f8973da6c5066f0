import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Settings } from '../../../config/schema.js';
import { getTicketFilePath, INTERVIEW_FILE, isSlug, PLAN_FILE, PRD_FILE } from '../../../domain/plan/plan.js';
import { computeDigest, type Workspace } from '../workspace.js';

// Finds the files of plans. It does not load their parser, which is slow to load.

export interface PlanStorageContext {
  workspace: Pick<Workspace, 'root' | 'records'>;
  settings: Pick<Settings, 'plansDir' | 'maxPoints'>;
}

const getPlansDirectory = ({ workspace, settings }: PlanStorageContext): string =>
  resolve(workspace.root, settings.plansDir);

/** Plans generated from a goal are stored with forman's records, so that the user's checkout stays unchanged. */
export const getGoalsDirectory = ({ workspace }: Pick<PlanStorageContext, 'workspace'>): string =>
  join(workspace.records, 'goals');

export function getPlanDirectory(context: PlanStorageContext, slug: string): string {
  const goalDirectory = join(getGoalsDirectory(context), slug);
  return existsSync(goalDirectory) ? goalDirectory : join(getPlansDirectory(context), slug);
}

export const listDirectory = (directory: string): string[] =>
  existsSync(directory) && statSync(directory).isDirectory() ? readdirSync(directory) : [];

export function listPlanSlugs(context: PlanStorageContext): string[] {
  const listSlugsInDirectory = (directory: string): string[] =>
    listDirectory(directory).filter(
      (name) =>
        isSlug(name) && [PLAN_FILE, PRD_FILE, INTERVIEW_FILE].some((file) => existsSync(join(directory, name, file))),
    );
  return [
    ...new Set([
      ...listSlugsInDirectory(getPlansDirectory(context)),
      ...listSlugsInDirectory(getGoalsDirectory(context)),
    ]),
  ].sort();
}

export function listTicketIds(directory: string): string[] {
  const files = listDirectory(join(directory, 'tickets')).filter(
    (name) => name.endsWith('.md') && !name.startsWith('.'),
  );
  return files.map((name) => name.slice(0, -3)).sort(new Intl.Collator('en', { numeric: true }).compare);
}

/** Changes whenever the result of parsing and validating the plan in `directory` may change. */
export function computeFilesDigest(directory: string, ticketIds: string[], maxPoints: number): string {
  const fileSignatures = [PLAN_FILE, PRD_FILE, ...ticketIds.map(getTicketFilePath)].map((file) => {
    const stat = statSync(join(directory, file), { throwIfNoEntry: false });
    return `${file} ${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`;
  });
  return computeDigest(`${maxPoints}${fileSignatures}`, 16);
}

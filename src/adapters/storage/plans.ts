import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { isSlug, type Plan } from '../../domain/plan/plan.js';
import type { PlanState } from '../../domain/plan/state.js';
import type { Schema } from '../../domain/schemas/common.js';
import { planSchema } from '../../domain/schemas/plan.js';
import { parsePlanState } from '../../migration/parse-state.js';
import { removeDurably, writeDurably } from './backup/durable-files.js';
import type { BackupPaths } from './backup/paths.js';
import { readRecord } from './files.js';
import { assertValidWorkflowState, backUpInvalidWorkflowState, readWorkflowState } from './workflow-state.js';
import type { Workspace } from './workspace.js';

// `.forman/_plans/`: a projection of each plan workflow's state. No ticket's id starts with "_".

type WorkspacePaths = Pick<Workspace, 'records'>;

export const getPlanRecordsDirectory = (workspace: WorkspacePaths): string => join(workspace.records, '_plans');

const getPlanStatePath = (workspace: WorkspacePaths, slug: string): string =>
  join(getPlanRecordsDirectory(workspace), `${slug}.json`);
const getAcceptedPlanPath = (workspace: WorkspacePaths, slug: string): string =>
  join(getPlanRecordsDirectory(workspace), `${slug}.accepted`);

export function readPlanState(workspace: WorkspacePaths, slug: string): PlanState | null {
  return isSlug(slug) ? readWorkflowState(getPlanStatePath(workspace, slug), parsePlanState) : null;
}

export function assertValidPlanState(workspace: WorkspacePaths, slug: string): void {
  if (isSlug(slug)) assertValidWorkflowState(getPlanStatePath(workspace, slug), parsePlanState);
}

export function readPlanStates(workspace: WorkspacePaths): PlanState[] {
  const names = existsSync(getPlanRecordsDirectory(workspace)) ? readdirSync(getPlanRecordsDirectory(workspace)) : [];
  return names.flatMap((name) => (name.endsWith('.json') && readPlanState(workspace, name.slice(0, -5))) || []);
}

/** Returns the hint for an error about an `id` that has no run, which may be a plan's slug. */
export function formatMissingRunHint(workspace: WorkspacePaths, id: string): string {
  return readPlanState(workspace, id)
    ? `It is a plan: \`forman plan show ${id}\` names its runs, and \`forman plan cancel ${id}\` ends it.`
    : `\`forman pull --ticket ${id}\` starts one, and \`forman status\` lists the others.`;
}

export function writePlanState(workspace: BackupPaths, plan: PlanState): void {
  backUpInvalidWorkflowState(getPlanStatePath(workspace, plan.slug), parsePlanState);
  writeDurably(workspace, getPlanStatePath(workspace, plan.slug), JSON.stringify(plan));
}

/** The last valid version of a running plan's files, used while they are invalid or absent from the checkout. */
export interface AcceptedPlan {
  filesDigest: string;
  plan: Plan;
}

/** The file stores `filesDigest` as `stamp`. */
const acceptedPlanSchema: Schema<{ stamp: string; plan: Plan }> = z.lazy(() =>
  z.object({ stamp: z.string(), plan: planSchema }),
);

export function readAcceptedPlan(workspace: WorkspacePaths, slug: string): AcceptedPlan | null {
  const record = readRecord(getAcceptedPlanPath(workspace, slug), acceptedPlanSchema);
  return record && { filesDigest: record.stamp, plan: record.plan };
}

export function writeAcceptedPlan(workspace: BackupPaths, { filesDigest, plan }: AcceptedPlan): void {
  writeDurably(workspace, getAcceptedPlanPath(workspace, plan.slug), JSON.stringify({ stamp: filesDigest, plan }));
}

/** An empty file that exists while the tracker lacks a ticket state of the plan, so that a later worker sends it. */
export const getUnsyncedMarkerPath = (workspace: WorkspacePaths, slug: string): string =>
  join(getPlanRecordsDirectory(workspace), `${slug}.unsynced`);

/** forman's own copy of the plan's `mirror.json`, which also has the moves that were sent since the last `plan sync`. */
export const getMirrorRecordPath = (workspace: WorkspacePaths, slug: string): string =>
  join(getPlanRecordsDirectory(workspace), `${slug}.mirror`);

export function deletePlanRecords(workspace: BackupPaths, slug: string): void {
  for (const getPath of [getPlanStatePath, getAcceptedPlanPath, getUnsyncedMarkerPath, getMirrorRecordPath])
    removeDurably(workspace, getPath(workspace, slug));
}

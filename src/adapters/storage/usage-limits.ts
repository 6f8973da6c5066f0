import { join } from 'node:path';
import * as z from 'zod/mini';
import { readRecord, writeRecord } from './files.js';
import type { Workspace } from './workspace.js';

/** Reset times in epoch milliseconds, by account. */
const usageLimitsSchema = z.lazy(() => z.record(z.string(), z.number()));

type WorkspacePaths = Pick<Workspace, 'dir'>;

const getUsageLimitsPath = (workspace: WorkspacePaths): string => join(workspace.dir, 'usage-limits.json');

/** Returns when the usage limit of `account` resets, or null if it has none. Shared by all runs of the workspace. */
export function getUsageLimitReset(workspace: WorkspacePaths, account: string): number | null {
  const until = readRecord(getUsageLimitsPath(workspace), usageLimitsSchema)?.[account] ?? 0;
  return until > Date.now() ? until : null;
}

export function recordUsageLimit(workspace: WorkspacePaths, account: string, until: number): void {
  writeRecord(getUsageLimitsPath(workspace), {
    ...readRecord(getUsageLimitsPath(workspace), usageLimitsSchema),
    [account]: until,
  });
}

export function clearUsageLimits(workspace: WorkspacePaths): void {
  writeRecord(getUsageLimitsPath(workspace), {});
}

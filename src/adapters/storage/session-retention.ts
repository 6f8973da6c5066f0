import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { readRecord, writeRecord } from './files.js';
import { getSessionsDirectory, getSessionsRoot } from './sessions.js';
import type { Workspace } from './workspace.js';

const RETENTION_FILE = 'retention.json';
const RETENTION_MS = 60 * 60_000;

const retentionSchema = z.lazy(() => z.object({ plan: z.string(), expiresAt: z.number() }));

/** Keeps the sessions of an ended run for `RETENTION_MS`, so that later tickets of `plan` can continue them. */
export function retainSessions(workspace: Workspace, run: { ticket: string; key: string }, plan: string): void {
  const retention = { plan, expiresAt: Date.now() + RETENTION_MS };
  writeRecord(join(getSessionsDirectory(workspace, run), RETENTION_FILE), retention);
}

/** Deletes the retained sessions that have expired or belong to `endedPlan`. */
export async function removeRetainedSessions(workspace: Workspace, endedPlan: string | null): Promise<void> {
  const root = getSessionsRoot(workspace);
  for (const name of existsSync(root) ? readdirSync(root) : []) {
    const retention = readRecord(join(root, name, RETENTION_FILE), retentionSchema);
    if (retention && (retention.plan === endedPlan || retention.expiresAt <= Date.now()))
      await rm(join(root, name), { recursive: true, force: true });
  }
}

import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { CheckRun } from '../../domain/verification/check-run.js';
import { readRecord, writeText } from './files.js';
import { computeDigest, getPrivateDirectory, type Workspace } from './workspace.js';

// The review needs the tests that ran on the branch, which are too many for workflow state.

export type CheckReport = Pick<CheckRun, 'command' | 'report'>;

const RETENTION_MS = 14 * 24 * 60 * 60 * 1000;

const testCaseSchema = z.object({
  file: z.string().nullable(),
  name: z.string().nullable(),
  status: z.enum(['passed', 'failed', 'skipped']),
});
const recordSchema = z.object({
  commit: z.string(),
  reports: z.array(
    z.object({
      command: z.string(),
      report: z.object({ cases: z.array(testCaseSchema), isComplete: z.boolean() }).nullable(),
    }),
  ),
});

const getDirectory = (workspace: Workspace): string => join(getPrivateDirectory(workspace), 'test-reports');
const getRecordPath = (workspace: Workspace, ticket: string): string =>
  join(getDirectory(workspace), `${computeDigest(ticket, 16)}.json`);

/** Replaces the reports of `ticket` with those of `runs`. `commit` is the head of its branch. */
export function saveTestReports(workspace: Workspace, ticket: string, commit: string, runs: CheckRun[]): void {
  const reports = runs.map(({ command, report }) => ({ command, report }));
  writeText(getRecordPath(workspace, ticket), JSON.stringify({ commit, reports }));
  for (const name of readdirSync(getDirectory(workspace))) {
    const path = join(getDirectory(workspace), name);
    const modifiedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - modifiedAt > RETENTION_MS) rmSync(path, { force: true });
  }
}

/** Returns the reports that were saved for `commit`, or an empty list. */
export function loadTestReports(workspace: Workspace, ticket: string, commit: string): CheckReport[] {
  const record = readRecord(getRecordPath(workspace, ticket), recordSchema);
  return record?.commit === commit ? record.reports : [];
}

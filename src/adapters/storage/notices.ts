import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { OwnerTask, SignInFailure } from '../../domain/decision/notices.js';
import { type Schema, text, textList, textOrNull } from '../../domain/schemas/common.js';
import { readRecord, writeRecord } from './files.js';

// Cached tracker notices, so that the inbox needs no network request.

type WorkspacePaths = { dir: string };

const ownerTasksSchema: Schema<OwnerTask[]> = z.lazy(() =>
  z.array(z.object({ id: text, title: text, url: textOrNull, after: textList, since: text })),
);
const signInFailureSchema: Schema<SignInFailure> = z.lazy(() => z.object({ reason: text, since: text }));

const getNoticesDirectory = ({ dir }: WorkspacePaths): string => join(dir, 'notices');
const getOwnerTasksPath = (workspace: WorkspacePaths): string =>
  join(getNoticesDirectory(workspace), 'owner-tasks.json');
const getSignInFailurePath = (workspace: WorkspacePaths): string =>
  join(getNoticesDirectory(workspace), 'sign-in.json');

export const readOwnerTasks = (workspace: WorkspacePaths): OwnerTask[] =>
  readRecord(getOwnerTasksPath(workspace), ownerTasksSchema) ?? [];
export const readSignInFailure = (workspace: WorkspacePaths): SignInFailure | null =>
  readRecord(getSignInFailurePath(workspace), signInFailureSchema);

export function writeOwnerTasks(workspace: WorkspacePaths, tasks: Omit<OwnerTask, 'since'>[]): void {
  const sinceById = new Map(readOwnerTasks(workspace).map(({ id, since }) => [id, since]));
  writeRecord(
    getOwnerTasksPath(workspace),
    tasks.map((task) => ({ ...task, since: sinceById.get(task.id) ?? new Date().toISOString() })),
  );
}

export function writeSignInFailure(workspace: WorkspacePaths, reason: string | null): void {
  if (reason === null) rmSync(getSignInFailurePath(workspace), { force: true });
  else
    writeRecord(getSignInFailurePath(workspace), {
      reason,
      since: readSignInFailure(workspace)?.since ?? new Date().toISOString(),
    });
}

export function deleteNotices(workspace: WorkspacePaths): void {
  rmSync(getNoticesDirectory(workspace), { recursive: true, force: true });
}

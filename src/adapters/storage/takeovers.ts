import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { flag, number, type Schema, text, textList } from '../../domain/schemas/common.js';
import { readRecord, writeRecord } from './files.js';
import { readCheckoutRecord } from './known-checkouts.js';
import type { Workspace } from './workspace-layout.js';

// A run's takeover worktree is outside the agents' pool and lasts until the run ends, so that a terminal or an editor
// that is still open on it can neither lose work nor write into an agent's worktree.

/** The commit that a worktree has checked out, and the tree of its files. */
export interface WorktreeState {
  head: string;
  tree: string;
}

export interface TakeoverRecord {
  id: number;
  run: { ticket: string; key: string; branch: string };
  worktree: { path: string; gitDir: string; kept: string[] };
  /** What the user was given. */
  initial: WorktreeState;
  /** What the run has received. Any difference from it exists only in the worktree. */
  collected: WorktreeState;
  isHandedBack: boolean;
  /** The refs that hand-backs have stored the user's work under. The run deletes each when it has used it. */
  workRefs: string[];
}

const takeoverRecordSchema: Schema<TakeoverRecord> = z.lazy(() => {
  const state = z.object({ head: text, tree: text });
  return z.object({
    id: number,
    run: z.object({ ticket: text, key: text, branch: text }),
    worktree: z.object({ path: text, gitDir: text, kept: textList }),
    initial: state,
    collected: state,
    isHandedBack: flag,
    workRefs: textList,
  });
});

const WORKTREE_PATTERN = /^(.+)\/takeovers\/[^/]+\/1(\/|$)/;

export const getTakeoverDirectory = ({ dir }: Workspace, { ticket, key }: { ticket: string; key: string }): string =>
  join(dir, 'takeovers', `${ticket}.${key}`);

/** `directory` is a worktree pool of size one. */
export const getTakeoverWorktreePath = (directory: string): string => join(directory, '1');

/** Held by each process that reads or changes the worktree for forman. */
export const getOperationLockPath = ({ dir }: Workspace, { ticket }: { ticket: string }): string =>
  join(dir, 'takeover-locks', `${ticket}.lock`);

/** Each open terminal holds this lock shared. */
export const getTerminalLockPath = (directory: string): string => join(directory, 'terminal.lock');

/** Held while the agent's interactive program runs. */
export const getAgentLockPath = (directory: string): string => join(directory, 'agent.lock');

const getRecordPath = (directory: string): string => join(directory, 'takeover.json');

/** Returns null if the worktree has not been prepared, or has been deleted. */
export function readTakeoverRecord(workspace: Workspace, directory: string): TakeoverRecord | null {
  const record = readRecord(getRecordPath(directory), takeoverRecordSchema);
  if (!record || !existsSync(record.worktree.path)) return null;
  // The checkout may have been moved.
  const gitDir = join(workspace.gitDir, 'worktrees', basename(record.worktree.gitDir));
  return { ...record, worktree: { ...record.worktree, gitDir } };
}

export function writeTakeoverRecord(directory: string, record: TakeoverRecord): void {
  writeRecord(getRecordPath(directory), record);
}

export function deleteTakeoverRecord(directory: string): void {
  rmSync(getRecordPath(directory), { force: true });
}

export function listTakeoverRecords(workspace: Workspace): TakeoverRecord[] {
  const root = join(workspace.dir, 'takeovers');
  return existsSync(root)
    ? readdirSync(root).flatMap((name) => readTakeoverRecord(workspace, join(root, name)) ?? [])
    : [];
}

/** If `path` is inside a takeover worktree, returns the root of its checkout, which its git directory does not name. */
export function findTakeoverCheckout(path: string): string | undefined {
  const workspaceDirectory = WORKTREE_PATTERN.exec(path)?.[1];
  return workspaceDirectory && readCheckoutRecord(workspaceDirectory)?.root;
}

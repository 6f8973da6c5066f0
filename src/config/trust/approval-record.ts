import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { UserError } from '../../domain/errors.js';
import { type Environment, getApprovalsDirectory } from '../paths.js';
import { readUserFile } from '../user-file.js';
import { resolveSymlinks } from './checkout-paths.js';
import { findGitDirectory } from './git-directory.js';

const approvalRecordSchema = z.object({
  /** False if the record has only values that the user wrote through forman, so the others were never shown. */
  isComplete: z.boolean(),
  settings: z.array(
    z.object({ file: z.string(), key: z.string(), value: z.unknown(), targets: z.record(z.string(), z.string()) }),
  ),
});

const storedRecordSchema = approvalRecordSchema.extend({ gitDirectory: z.string() });

export type ApprovalRecord = z.output<typeof approvalRecordSchema>;

const getCloneIdPath = (gitDirectory: string): string => join(gitDirectory, 'forman', 'trust-id');

/**
 * A record is named after a random id in `.git`. A clone can neither supply that id nor inherit it from an earlier
 * checkout at the same path, and it moves with the checkout.
 */
function getRecordPath(env: Environment, cloneId: string): string {
  return join(getApprovalsDirectory(env), `${createHash('sha256').update(cloneId).digest('hex')}.json`);
}

function parseRecord(text: string): z.output<typeof storedRecordSchema> | null {
  try {
    return storedRecordSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}

function findRecord(env: Environment, root: string): { path: string; record: ApprovalRecord } | null {
  const gitDirectory = findGitDirectory(root);
  const cloneId = gitDirectory && readUserFile(getCloneIdPath(gitDirectory));
  if (!gitDirectory || !cloneId) return null;
  const path = getRecordPath(env, cloneId);
  const record = parseRecord(readUserFile(path) ?? '');
  if (!record) return null;
  const isCopy =
    resolveSymlinks(record.gitDirectory) !== resolveSymlinks(gitDirectory) &&
    readUserFile(getCloneIdPath(record.gitDirectory)) === cloneId;
  return isCopy ? null : { path, record };
}

/** Returns null if the checkout `root` has no valid record. A copy of a checkout does not share the original's. */
export function readApprovalRecord(env: Environment, root: string): ApprovalRecord | null {
  return findRecord(env, root)?.record ?? null;
}

function writePrivateFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, text, { mode: 0o600 });
}

function createCloneId(gitDirectory: string): string {
  const cloneId = randomBytes(32).toString('hex');
  writePrivateFile(getCloneIdPath(gitDirectory), cloneId);
  return cloneId;
}

export function writeApprovalRecord(env: Environment, root: string, record: ApprovalRecord): void {
  const gitDirectory = findGitDirectory(root);
  if (!gitDirectory)
    throw new UserError('not_a_repository', `${root} has no .git, so its settings cannot be approved.`);
  const path = findRecord(env, root)?.path ?? getRecordPath(env, createCloneId(gitDirectory));
  writePrivateFile(path, `${JSON.stringify({ ...record, gitDirectory }, null, 2)}\n`);
}

export function deleteApprovalRecord(env: Environment, root: string): void {
  const path = findRecord(env, root)?.path;
  if (path) rmSync(path, { force: true });
}

import { copyFileSync, existsSync, rmSync } from 'node:fs';
import { UserError } from '../../domain/errors.js';
import type { StateParser } from '../../migration/parse-state.js';
import { readJson } from './files.js';

// Files that hold a workflow's whole state. They are the only copy once its history is lost.

/** Returns null if the file is missing or invalid. Throws if a newer version of forman wrote it. */
export function readWorkflowState<State>(path: string, parse: StateParser<State>): State | null {
  return parse(readJson(path), path);
}

/** Throws if the file exists but is invalid, so that its work is not repeated as if it had never started. */
export function assertValidWorkflowState(path: string, parse: StateParser<unknown>): void {
  if (!existsSync(path) || readWorkflowState(path, parse)) return;
  throw new UserError(
    'bad_record',
    `${path} is not a valid record of forman's. Restore it, or delete it to start again without it.`,
  );
}

/** Call this before replacing the file. It keeps an invalid one as `<path>.invalid`, and throws for a newer one. */
export function backUpInvalidWorkflowState(path: string, parse: StateParser<unknown>): void {
  if (!existsSync(path) || readWorkflowState(path, parse)) return;
  // The copy would follow a symlink.
  rmSync(`${path}.invalid`, { force: true });
  copyFileSync(path, `${path}.invalid`);
}

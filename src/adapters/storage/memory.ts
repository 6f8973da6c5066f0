import { statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type ParseError, parse } from 'jsonc-parser';
import { describeJsonError } from '../../config/json-error.js';
import { isSuppliedByRepository } from '../../config/trust/tracked-files.js';
import { readUserFile } from '../../config/user-file.js';
import { UserError } from '../../domain/errors.js';
import type { Memory } from '../../domain/memory/lesson.js';
import type { StalenessContext } from '../../domain/memory/staleness.js';
import { pruneMemory } from '../../domain/memory/updates.js';
import type { RunView } from '../../domain/run/view.js';
import { memorySchema } from '../../domain/schemas/memory.js';
import { toSingleLine } from '../../domain/text.js';
import { readDurably, writeDurably } from './backup/durable-files.js';
import { RECORDS_DIRECTORY } from './backup/paths.js';
import { withLock } from './file-lock.js';
import { formatRecord } from './files.js';
import { readRunView } from './runs.js';
import type { Workspace } from './workspace-layout.js';

const MEMORY_FILE = `${RECORDS_DIRECTORY}/memory.json`;
const MAX_FILE_BYTES = 2 ** 20;
const ERROR_CODE = 'unreadable_memory';

function createInvalidFileError(reason: string): UserError {
  return new UserError(
    ERROR_CODE,
    `${MEMORY_FILE} ${reason}. Correct it, or delete the file. Until then, no lesson is used or recorded.`,
  );
}

function parseMemory(text: string): Memory {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (errors[0]) throw createInvalidFileError(`is not valid JSON: ${describeJsonError(text, errors[0])}`);
  const parsed = memorySchema.safeParse(value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const keys = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
    const location = toSingleLine([...(issue?.path ?? []), ...keys].join('.')) || 'the top level';
    throw createInvalidFileError(
      `has ${keys.length > 0 ? 'an unknown key' : 'a missing or invalid value'} at ${location}; the format is {"lessons": [{"id": 1, "text": "…"}]}`,
    );
  }
  const memory = parsed.data;
  const ids = new Set<number>();
  for (const { id } of memory.lessons) {
    if (ids.has(id)) throw createInvalidFileError(`has two lessons with the id ${id}`);
    ids.add(id);
    memory.nextId = Math.max(memory.nextId, id + 1);
  }
  return memory;
}

function assertUntracked({ root }: Workspace): void {
  if (isSuppliedByRepository(root, MEMORY_FILE))
    throw new UserError(
      'tracked_memory',
      `${MEMORY_FILE} is tracked by git, so it could be anyone's: no lesson is used or recorded. To make it yours, read it and run \`git rm --cached ${MEMORY_FILE}\`. Shared rules belong in forman.rules.md.`,
    );
}

/** Throws a `UserError` if the file is invalid or comes from the repository. */
export function readMemory(workspace: Workspace): Memory {
  const path = join(workspace.root, MEMORY_FILE);
  const text = readDurably(workspace, path, () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && (!stats.isFile() || stats.size > MAX_FILE_BYTES))
      throw createInvalidFileError('must be a regular file of at most 1 MiB');
    return readUserFile(path, ERROR_CODE);
  });
  if (text !== null) assertUntracked(workspace);
  return parseMemory(text ?? '');
}

export function createStalenessContext(workspace: Workspace): StalenessContext {
  const views = new Map<string, RunView | null>();
  return {
    now: new Date().toISOString(),
    getRunState({ ticket, key }) {
      if (!views.has(ticket)) views.set(ticket, readRunView(workspace, ticket));
      const view = views.get(ticket);
      // Only a person deletes a run's records, usually long after its merge.
      if (!view) return 'merged';
      if (view.run_key !== key || view.status === 'cancelled') return 'abandoned';
      // A branch that was merged by hand is only marked done.
      return view.status === 'done' ? 'merged' : 'unmerged';
    },
  };
}

/** Applies `update` under a lock that all processes share. A file that `readMemory` rejects is never written. */
export function updateMemory<Result extends { memory: Memory }>(
  workspace: Workspace,
  update: (memory: Memory, context: StalenessContext) => Result,
): Promise<Result> {
  return withLock(join(workspace.gitDir, 'forman', 'memory.lock'), () => {
    const [stored, context] = [readMemory(workspace), createStalenessContext(workspace)];
    const result = update(pruneMemory(stored, context), context);
    const memory = pruneMemory(result.memory, context);
    if (!isDeepStrictEqual(memory, stored)) {
      assertUntracked(workspace);
      writeDurably(workspace, join(workspace.root, MEMORY_FILE), formatRecord(memory), { durable: true });
    }
    return { ...result, memory };
  });
}

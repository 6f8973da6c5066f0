import { lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import * as z from 'zod/mini';
import { flag, type Schema, textList } from '../../domain/schemas/common.js';
import { hasDependencyChanges } from '../git/lockfiles.js';
import { getPrivateGitDirectory } from '../git/private-git-directory.js';
import { statWorktreePath, writeWorktreeFile } from '../git/worktree-files.js';
import { tryStat } from '../sandbox/policy/file-system.js';
import { markUnread, probeAccessTimes, wasRead } from './access-times.js';
import { findMentionedNames, isMentioned } from './mentioned-names.js';
import type { TreeChange } from './tree-repository.js';

/** What one run of the set-up command may have depended on. */
export interface SetupInputs {
  /** False if the file system does not record reads. Every file is then an input. */
  isTraced: boolean;
  /** True if the command resolved HEAD or read the index. Its output then belongs to one commit. */
  readsGitState: boolean;
  /** True if the command can have copied a file without a trace. */
  hasUntracedCopies: boolean;
  /** The files that it read and the directories that it listed. The root is `.`. */
  readPaths: string[];
  mentionedNames: string[];
}

export const setupInputsSchema: Schema<SetupInputs> = z.lazy(() =>
  z.object({
    isTraced: flag,
    readsGitState: flag,
    hasUntracedCopies: flag,
    readPaths: textList,
    mentionedNames: textList,
  }),
);

/** Files that package managers, build tools and version managers look for without being told to. */
const TOOL_FILE_PATTERN = new RegExp(
  `^(${[
    '\\.[\\w-]+rc(\\.\\w+)?|\\.[\\w-]+-versions?|\\.env(\\..+)?|\\.(yarn|cargo|mvn|bundle|husky)|\\.pnpmfile\\.\\w+',
    '.+\\.config\\.\\w+|[jt]sconfig.*\\.json|.+\\.(toml|gyp|gemspec|gradle|kts|csproj|sln|props|prisma|patch)',
    'pnpm-workspace\\.yaml|(deno|composer|lerna|nx|turbo|global)\\.jsonc?|go\\.(mod|work)|build\\.rs|rust-toolchain',
    'setup\\.(py|cfg)|MANIFEST\\.in|Pipfile|Gemfile|(GNU)?[Mm]akefile|CMakeLists\\.txt|gradle\\.properties|vendor',
  ].join('|')})$`,
);

/** Many commands read HEAD, but only those that need its commit read the ref that it names. */
const TRACE_REF = 'refs/heads/forman-setup';

/**
 * Starts to trace reads of `paths` under `root`, whose private git directory must exist. Call the returned function
 * after `command` and its background processes have ended, and before anything else reads or lists `paths`.
 */
export function startInputTrace(root: string, command: string, paths: string[]): () => SetupInputs {
  const gitDirectory = getPrivateGitDirectory({ path: root });
  const { recordsReads, recordsCopies } = probeAccessTimes(join(gitDirectory, 'probe'));
  writeWorktreeFile(gitDirectory, TRACE_REF, readFileSync(join(gitDirectory, 'HEAD'), 'utf8'));
  writeFileSync(join(gitDirectory, 'HEAD'), `ref: ${TRACE_REF}\n`);
  const gitPaths = [TRACE_REF, 'index'];
  const tracedPaths = ['.', ...paths];
  for (const path of gitPaths) markUnread(join(gitDirectory, path));
  for (const path of tracedPaths) markUnread(join(root, path));
  return () => {
    const isRead = (path: string): boolean => wasRead(tryStat(join(root, path), lstatSync));
    const readPaths = recordsReads ? tracedPaths.filter(isRead) : [];
    return {
      isTraced: recordsReads,
      readsGitState: gitPaths.some((path) => wasRead(statWorktreePath(gitDirectory, path))),
      hasUntracedCopies: !recordsCopies,
      readPaths,
      mentionedNames: findMentionedNames(root, command, readPaths),
    };
  };
}

/** True if the set-up may give another result after `changes`, which lead to another commit. */
export function affectsSetup(inputs: SetupInputs, changes: TreeChange[]): boolean {
  if (inputs.readsGitState) return true;
  if (!inputs.isTraced) return changes.length > 0;
  const [readPaths, names] = [new Set(inputs.readPaths), new Set(inputs.mentionedNames)];
  return changes.some(({ path, kind }) => {
    if (readPaths.has(path) || hasDependencyChanges([path])) return true;
    const isNamedOrListed = isMentioned(names, path) || readPaths.has(dirname(path));
    if (kind === 'modified') return inputs.hasUntracedCopies && isNamedOrListed;
    // An import can omit the extension.
    return isNamedOrListed || names.has(parse(path).name) || TOOL_FILE_PATTERN.test(basename(path));
  });
}

import { readFileSync, readlinkSync, type Stats, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findSecrets } from '../../domain/secret-matcher.js';
import { isInSkippedDirectory, readDirectory } from '../secrets/directory-scan.js';
import { decodeText } from '../secrets/extract-secrets.js';
import { type Git, splitLines } from './git.js';
import type { Worktree } from './worktree.js';
import { clearWorktreePath, removeRecursively, statWorktreePath } from './worktree-files.js';

// An idle worktree holds no secret. Set-up output that has one is kept in memory, so that set-up need not run again.

const STATUS_FLAGS = ['--porcelain', '-z', '-unormal', '--ignored=matching', '--no-renames', '--ignore-submodules'];
const MAX_VISITED_PATHS = 10_000;
const MAX_FILE_BYTES = 8 * 2 ** 20;
const MAX_TOTAL_BYTES = 64 * 2 ** 20;
/** File timestamps can be this much behind the clock. */
const TIMESTAMP_TOLERANCE_MS = 2000;
/** The directories of generated files inside `node_modules`, which is otherwise skipped. */
const GENERATED_DEPENDENCY_PATH = /(^|\/)node_modules($|\/\.(?!pnpm|bin)[^/]+)/;

export interface ScrubbedWorktree extends Worktree {
  /** Digest of the inputs of the last successful setup hook. */
  setup: string | null;
  /** The paths that `copyFiles` wrote. Set, even if empty, from when provisioning may have left a secret. */
  copied?: string[] | null;
}

interface WithheldFile {
  path: string;
  content: Buffer;
  mode: number;
}

const withheldOutputs = new WeakMap<Worktree, { setup: string; files: WithheldFile[] }>();
const lastScans = new WeakMap<Worktree, { secrets: string[]; startedAt: number }>();

/** The `setup` of a worktree whose output is partly in memory. It matches no digest, so a new worker runs set-up. */
const toIncompleteDigest = (setup: string): string => `${setup}-incomplete`;

function removePath({ path: root }: Worktree, path: string): void {
  if (statWorktreePath(root, path)) removeRecursively(join(root, path));
}

function readContent(absolutePath: string, stats: Stats): string {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(absolutePath);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? decodeText(readFileSync(absolutePath)) : '';
  } catch {
    return '';
  }
}

/**
 * Returns the paths in the subtrees `startPaths` of `root` with a secret in their name or content, searched breadth
 * first. Reads only the files with a ctime after `changedSince`.
 */
export function searchForSecrets(root: string, startPaths: string[], secrets: string[], changedSince = 0): string[] {
  const queue = secrets.length > 0 ? [...startPaths] : [];
  const matches: string[] = [];
  let readBytes = 0;
  for (const [index, path] of queue.entries()) {
    if (index >= MAX_VISITED_PATHS || readBytes > MAX_TOTAL_BYTES) break;
    const stats = statWorktreePath(root, path);
    const absolutePath = join(root, path);
    const content = stats && stats.ctimeMs >= changedSince ? readContent(absolutePath, stats) : '';
    readBytes += content.length;
    if (findSecrets(`${path} ${content}`, secrets).length > 0) matches.push(path);
    else if (stats?.isDirectory() && !isInSkippedDirectory(path.replace(GENERATED_DEPENDENCY_PATH, '')))
      for (const { name } of readDirectory(absolutePath)) queue.push(posix.join(path, name));
  }
  return matches;
}

/** Returns the uncommitted paths with a secret. */
async function findPathsWithSecrets(git: Git, worktree: Worktree, secrets: string[]): Promise<string[]> {
  const lastScan = lastScans.get(worktree);
  const changedSince = lastScan?.secrets === secrets ? lastScan.startedAt - TIMESTAMP_TOLERANCE_MS : 0;
  const startedAt = Date.now();
  const listing = await git(['status', ...STATUS_FLAGS], { worktree });
  const startPaths = splitLines(listing, '\0').map((entry) => entry.slice(3).replace(/\/$/, ''));
  const matches = searchForSecrets(worktree.path, startPaths, secrets, changedSince);
  lastScans.set(worktree, { secrets, startedAt });
  return matches;
}

/** Reads the set-up output at `paths`. Returns null if one of them cannot be restored from memory. */
function readWithheldFiles(worktree: Worktree, paths: string[]): WithheldFile[] | null {
  const files = paths.flatMap((path) => {
    const stats = statWorktreePath(worktree.path, path);
    if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return [];
    return [{ path, content: readFileSync(join(worktree.path, path)), mode: stats.mode }];
  });
  return files.length === paths.length ? files : null;
}

/**
 * Deletes the copies of `copyFiles`, and the uncommitted files that have one of `secrets`. The worktree's work must have
 * been saved, and no process may be running in it. `update` persists a change of the worktree's record.
 */
export async function scrubWorktree(
  git: Git,
  worktree: ScrubbedWorktree,
  secrets: string[],
  update: (change: Partial<ScrubbedWorktree>) => void,
): Promise<void> {
  for (const path of worktree.copied ?? []) removePath(worktree, path);
  const paths = secrets.length > 0 ? await findPathsWithSecrets(git, worktree, secrets) : [];
  const { kept, setup } = worktree;
  const outputPaths = paths.filter((path) => kept.some((keptPath) => `${path}/`.startsWith(join(keptPath, '/'))));
  if (setup && outputPaths.length > 0) {
    const files = readWithheldFiles(worktree, outputPaths);
    if (files) withheldOutputs.set(worktree, { setup, files });
    update({ setup: files ? toIncompleteDigest(setup) : null });
  }
  for (const path of paths) removePath(worktree, path);
  if (worktree.copied) update({ copied: null });
}

/** Writes back the set-up output that `scrubWorktree` removed, unless the set-up has been invalidated since. */
export function restoreSetupOutput(
  worktree: ScrubbedWorktree,
  update: (change: Partial<ScrubbedWorktree>) => void,
): void {
  const withheld = withheldOutputs.get(worktree);
  withheldOutputs.delete(worktree);
  if (!withheld || worktree.setup !== toIncompleteDigest(withheld.setup)) return;
  update({ copied: worktree.copied ?? [] });
  for (const { path, content, mode } of withheld.files)
    writeFileSync(clearWorktreePath(worktree.path, path), content, { flag: 'wx', mode });
  update({ setup: withheld.setup });
}

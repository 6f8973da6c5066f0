import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { type Environment, getCacheDirectory } from '../../../config/paths.js';
import { clearWorktreePath, removeRecursively, statWorktreePath } from '../../git/worktree-files.js';
import { readText, writeText } from '../../storage/files.js';
import { computeDigest } from '../../storage/workspace.js';
import { removeTranscripts } from '../claude/transcripts.js';
import { hasRealParent, type SignInSync, startSignInSync } from './sign-in-sync.js';

/** Contains the path of the session's scratch directory. It is outside the directory that the program can write. */
const OWNER_FILE = 'owner';

/**
 * The directory that replaces the user's own agent directory for one session. It is outside FORMAN_HOME, because it
 * holds a sign-in and unredacted transcripts. Each `target` is relative to `path`.
 */
export interface StateDirectory {
  readonly path: string;
  /** The user's directories that `copyEntries` linked, which the program must be able to read. */
  readonly linkedDirectories: string[];
  /** The user's files that `copySignIn` copied. */
  readonly signInFiles: string[];
  /** Returns the absolute path of `target`, which is a real directory. */
  createDirectory(target: string): string;
  /** Returns the absolute path of `target`. */
  writeFile(target: string, text: string, mode?: number): string;
  /** Copies the files among `names` from `sourceDirectory`, and links the directories. Skips missing entries. */
  copyEntries(sourceDirectory: string, target: string, names: string[]): void;
  /** Copies the JSON file `source`, if it has content, and keeps its OAuth tokens synchronized. */
  copySignIn(source: string, target: string): void;
  /** Deletes the copies. The program's transcripts remain, so that the session can be resumed. */
  close(): void;
}

/** Deletes the state of the sessions whose scratch directory no longer exists. */
export function removeOrphanedState(env: Record<string, string | undefined>): void {
  const root = getStateRoot(env);
  for (const name of existsSync(root) ? readdirSync(root) : []) {
    const owner = readText(join(root, name, OWNER_FILE));
    if (!owner || existsSync(owner)) continue;
    try {
      removeTranscripts(join(root, name));
      removeRecursively(join(root, name));
    } catch {
      // The program left an entry that cannot be deleted, which must not fail another session.
    }
  }
}

const getStateRoot = (env: Record<string, string | undefined>): string => join(getCacheDirectory(env), 'agent-state');

const getContainerPath = (env: Environment, scratchDirectory: string): string =>
  join(getStateRoot(env), computeDigest(scratchDirectory, 16));

export const getStateDirectoryPath = (env: Environment, scratchDirectory: string): string =>
  join(getContainerPath(env, scratchDirectory), 'home');

/** Returns the directory that `removeOrphanedState` deletes once `scratchDirectory` no longer exists. */
export function createStateContainer(env: Environment, scratchDirectory: string): string {
  const container = getContainerPath(env, scratchDirectory);
  for (const directory of [scratchDirectory, join(container, 'home')])
    mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeText(join(container, OWNER_FILE), scratchDirectory);
  return container;
}

/** An interrupted run may have planted symlinks, so every entry is replaced and none is followed. */
export function openStateDirectory(env: Record<string, string>, scratchDirectory: string): StateDirectory {
  removeOrphanedState(env);
  const path = join(realpathSync(createStateContainer(env, scratchDirectory)), 'home');
  const linkedDirectories: string[] = [];
  const signInFiles: string[] = [];
  const copies: string[] = [];
  const syncs: SignInSync[] = [];

  function createDirectory(target: string): string {
    if (!statWorktreePath(path, target)?.isDirectory()) mkdirSync(clearWorktreePath(path, target));
    return join(path, target);
  }
  function clearEntry(target: string): string {
    copies.push(join(path, target));
    return clearWorktreePath(path, target);
  }
  function writeFile(target: string, text: string, mode = 0o600): string {
    const file = clearEntry(target);
    writeFileSync(file, text, { flag: 'wx', mode });
    return file;
  }

  return {
    path,
    linkedDirectories,
    signInFiles,
    createDirectory,
    writeFile,
    copyEntries(sourceDirectory, target, names) {
      for (const name of names) {
        const [source, entry] = [join(sourceDirectory, name), clearEntry(join(target, name))];
        const stats = statSync(source, { throwIfNoEntry: false });
        if (stats?.isFile()) copyFileSync(source, entry, constants.COPYFILE_EXCL);
        if (!stats?.isDirectory()) continue;
        symlinkSync(realpathSync(source), entry);
        linkedDirectories.push(realpathSync(source));
      }
    },
    copySignIn(source, target) {
      const text = readText(source);
      if (!text?.includes('"')) return void clearEntry(target);
      signInFiles.push(source);
      syncs.push(startSignInSync(source, writeFile(target, text), text));
    },
    close() {
      for (const sync of syncs) sync.stop();
      for (const entry of copies) if (hasRealParent(entry)) removeRecursively(entry);
    },
  };
}

import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { type Environment, getFormanHome } from '../../config/paths.js';
import { UserError } from '../../domain/errors.js';
import { findCheckout } from '../git/find-checkout.js';
import { createGit, type Git } from '../git/git.js';
import { type Checkout, excludeFormanFiles } from '../git/repository.js';
import { executeProcess } from '../process/execute.js';
import { getBackupDirectory } from './backup/paths.js';
import { assertCheckoutInPlace } from './checkout-location.js';
import { findRecordedRoot, resolveOwnership } from './checkout-ownership.js';
import { hasStandardLayout, importLegacyFiles, listLegacyFiles, readRecordedRoot } from './checkout-root.js';
import { withLock } from './file-lock.js';
import { readCheckoutRecord, recordCheckout } from './known-checkouts.js';
import { computeDigest, sanitizeName } from './names.js';
import { type Identity, readInode, readStoredIdentity, writeStoredIdentity } from './stored-identity.js';
import { findTakeoverCheckout } from './takeovers.js';
import type { Workspace } from './workspace-layout.js';

export { computeDigest, type Identity, type Workspace };

/** Locates the workspace that contains `startDirectory`, without writing to disk. */
export async function findWorkspace(startDirectory: string, env: Environment): Promise<Workspace> {
  const cwd = resolve(startDirectory);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(
      'not_a_repository',
      `${cwd} is not a directory. Pass --repo the directory of a git repository.`,
    );
  }
  const home = getFormanHome(env);
  const takeoverCheckout = findTakeoverCheckout(cwd);
  if (takeoverCheckout) return findWorkspace(takeoverCheckout, env);
  const git = createGit(cwd, env, executeProcess);
  const workspace = createWorkspace(await findCheckout(git, cwd, (current) => findRecordedRoot(current, home)), home);
  // The checkout was moved while git ran. A relative `startDirectory` has moved with it.
  const isMoved = !workspace.gitDirInode && startDirectory !== cwd && existsSync(startDirectory);
  return isMoved ? findWorkspace(realpathSync.native(startDirectory), env) : workspace;
}

export function createWorkspace(checkout: Checkout, home: string): Workspace {
  return {
    ...checkout,
    gitDirInode: readInode(checkout.gitDir),
    home,
    dir: resolveOwnership(checkout, home).dir,
    records: join(checkout.root, '.forman'),
    backup: getBackupDirectory(checkout),
  };
}

/** Returns forman's directory in `.git`, which the sandbox hides. */
export const getPrivateDirectory = ({ gitDir }: Workspace): string => join(gitDir, 'forman');

/** Returns null for a new clone, and for a copy, which is a different host. A moved clone keeps its identity. */
export function readIdentity(workspace: Workspace): Identity | null {
  const { identity } = resolveOwnership(workspace, workspace.home);
  return identity && { repo: identity.repo, host: identity.host };
}

async function createRepositoryKey(workspace: Workspace, git: Git): Promise<string> {
  const url = (await git.tryRun(['config', 'remote.origin.url'])).stdout.trim();
  if (!url) return `${sanitizeName(basename(workspace.root))}-${randomBytes(3).toString('hex')}`;
  const local = resolve(workspace.root, url.replace(/^file:\/\//, ''));
  const normalizedUrl = (existsSync(local) ? realpathSync(local) : url)
    .toLowerCase()
    .replace(/^\w+:\/\/|^[^/]*@/, '')
    .replace(/^[^/]*@/, '')
    .replace(/^([^/:]+):(\d+\/)?/, '$1/')
    .replace(/(\/?\.git)?\/*$/, '');
  return `${sanitizeName(basename(normalizedUrl))}-${computeDigest(normalizedUrl)}`;
}

export async function createIdentity(workspace: Workspace, env: Environment): Promise<Identity> {
  const repo = await createRepositoryKey(workspace, createGit(workspace.root, env, executeProcess));
  const host = `${sanitizeName(hostname().split('.')[0] ?? '').slice(0, 16)}-${randomBytes(3).toString('hex')}`;
  return { repo, host };
}

/** True if the clone has an identity that was recorded for another location, or data that version 1 stored. */
export function isIdentityOutdated(workspace: Workspace): boolean {
  const { gitDir, gitDirInode, dir } = workspace;
  if (listLegacyFiles(workspace).length > 0) return true;
  const stored = readStoredIdentity(gitDir);
  if (!stored) return false;
  if (!hasStandardLayout(workspace) && !readRecordedRoot(gitDir)) return true;
  const isDirectoryUnrecorded = existsSync(dir) && !readCheckoutRecord(dir);
  return stored.gitDir !== gitDir || stored.inode !== gitDirInode || isDirectoryUnrecorded;
}

/**
 * Reads or creates the clone's identity, and records its location. The identity is stored in `.git`, so it survives
 * deleting `.forman/` and `home`.
 */
export async function initializeWorkspace(workspace: Workspace, env: Environment): Promise<Identity> {
  assertCheckoutInPlace(workspace);
  return withLock(join(getPrivateDirectory(workspace), 'identity.lock'), async () => {
    const { gitDir, dir } = workspace;
    excludeFormanFiles(gitDir);
    const { identity: stored } = resolveOwnership(workspace, workspace.home);
    const { repo, host } = stored ?? (await createIdentity(workspace, env));
    assertCheckoutInPlace(workspace);
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    importLegacyFiles(workspace);
    const root = hasStandardLayout(workspace) ? undefined : (readRecordedRoot(gitDir) ?? workspace.root);
    const isSameLocation = stored?.gitDir === gitDir && stored.inode === workspace.gitDirInode && stored.root === root;
    if (!isSameLocation || stored.directory !== basename(dir))
      writeStoredIdentity(gitDir, { repo, host }, basename(dir), root);
    const formerRoot = stored && stored.gitDir !== gitDir ? (stored.root ?? dirname(stored.gitDir)) : undefined;
    recordCheckout(dir, workspace, host, formerRoot);
    return { repo, host };
  });
}

/** Returns the prefix shared by the process markers of all of this clone's workers, past and present. */
export const getProcessMarkerPrefix = (workspace: Workspace): string => `${computeDigest(workspace.dir, 12)}.`;

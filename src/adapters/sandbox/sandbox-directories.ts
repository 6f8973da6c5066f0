import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../domain/errors.js';
import { executeProcess } from '../process/execute.js';
import { stopProcessesWithVariable } from '../process/process-marker.js';
import { tryAcquireLock } from '../storage/file-lock.js';
import type { PathRule } from './sandbox.js';

/** Every confined process has this variable. Its value is `SandboxDirectories.id`. */
export const SANDBOX_ID_VARIABLE = 'FORMAN_SANDBOX_ID';

const LOCK_GRACE_PERIOD_MS = 1000;

export interface SandboxDirectories {
  id: string;
  temporaryDirectory: string;
  /** Rules that hide the directories of all sandboxes, except for `temporaryDirectory`. */
  rules: PathRule[];
  /** Creates a directory that no rule exposes, and returns its path. */
  createDirectory(name: string): string;
  /** Creates a file that confined processes cannot modify, and returns its unique path. */
  createFile(name: string, content: string | Buffer): string;
  /** Stops the sandbox's processes and deletes its files. */
  remove(): Promise<void>;
}

function getParentDirectory(formanHome: string): string {
  // macOS cannot mount the directory at /tmp, and limits the path of a Unix socket to 103 bytes.
  return process.platform === 'darwin' ? `/tmp/forman-${process.getuid?.()}` : join(formanHome, 'sandboxes');
}

function createParentDirectory(formanHome: string): string {
  const path = getParentDirectory(formanHome);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  if (lstatSync(path).uid !== process.getuid?.())
    throw new UserError('sandbox', `${path} belongs to another user. Delete it.`);
  return realpathSync(path);
}

async function removeSandbox(parent: string, id: string, lock: number): Promise<void> {
  const path = join(parent, id);
  const removeDirectory = (): Promise<void> => rm(path, { recursive: true, force: true });
  try {
    await stopProcessesWithVariable(SANDBOX_ID_VARIABLE, id);
    await removeDirectory().catch(async () => {
      // Some tools, such as Go, create read-only directories.
      await executeProcess({ program: 'chmod', args: ['-R', 'u+rwx', path], cwd: '/', env: {} });
      await removeDirectory();
    });
    await rm(`${path}.lock`, { force: true });
  } catch {
    // The next sandbox retries the removal.
  } finally {
    closeSync(lock);
  }
}

/** Removes the sandboxes whose lock is free, because the process that opened them has exited. */
async function removeStaleSandboxes(parent: string): Promise<void> {
  const ids = readdirSync(parent).flatMap((name) => /^[\da-f]{12}(?=(\.lock)?$)/.exec(name)?.[0] ?? []);
  for (const id of new Set(ids)) {
    const lockPath = join(parent, `${id}.lock`);
    // A new lock file without a directory may be one that its creator is about to lock.
    const lockAgeMs = Date.now() - (lstatSync(lockPath, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (!existsSync(join(parent, id)) && lockAgeMs < LOCK_GRACE_PERIOD_MS) continue;
    const lock = tryAcquireLock(lockPath);
    if (lock !== null) await removeSandbox(parent, id, lock);
  }
}

/** Removes the sandboxes that a killed worker left behind. */
export async function removeAbandonedSandboxes(formanHome: string): Promise<void> {
  const parent = getParentDirectory(formanHome);
  if (lstatSync(parent, { throwIfNoEntry: false })?.uid === process.getuid?.())
    await removeStaleSandboxes(parent).catch(() => {});
}

export function createSandboxDirectories(formanHome: string): SandboxDirectories {
  const parent = createParentDirectory(formanHome);
  const id = randomBytes(6).toString('hex');
  // Locked before the directory exists, so that another process cannot consider it stale.
  const lock = tryAcquireLock(join(parent, `${id}.lock`));
  if (lock === null) throw new Error(`Another process holds the lock of sandbox ${id} in ${parent}.`);
  const staleRemoval = removeStaleSandboxes(parent).catch(() => {});
  const createDirectory = (name: string): string => {
    mkdirSync(join(parent, id, name), { recursive: true, mode: 0o700 });
    return join(parent, id, name);
  };
  const temporaryDirectory = createDirectory('tmp');
  let fileCount = 0;
  return {
    id,
    temporaryDirectory,
    rules: [
      { path: parent, access: 'hidden' },
      { path: temporaryDirectory, access: 'write' },
    ],
    createDirectory,
    createFile(name, content) {
      const path = join(parent, id, `${++fileCount}-${name}`);
      writeFileSync(path, content, { mode: 0o600 });
      return path;
    },
    async remove() {
      await Promise.all([removeSandbox(parent, id, lock), staleRemoval]);
    },
  };
}

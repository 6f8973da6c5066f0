import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode } from '../../src/adapters/storage/files.js';

// The suite mounts only in its own mount namespace, which the kernel removes with its last process.

const NAMESPACE_VARIABLE = 'FORMAN_CHAOS_NAMESPACE';
const DISK_SIZE = '96m';

export const HAS_MOUNT_NAMESPACE = process.env[NAMESPACE_VARIABLE] === '1';

/** Reruns this program in a new mount namespace and exits with its code. Returns if that is done or impossible. */
export function enterMountNamespace(): void {
  if (HAS_MOUNT_NAMESPACE) return;
  const flags = process.getuid?.() === 0 ? ['--mount'] : ['--mount', '--map-root-user'];
  if (spawnSync('unshare', [...flags, 'true']).status !== 0) return;
  const argv = [...flags, process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status } = spawnSync('unshare', argv, {
    stdio: 'inherit',
    env: { ...process.env, [NAMESPACE_VARIABLE]: '1' },
  });
  process.exit(status ?? 1);
}

/** Moves the contents of `directory` to a small tmpfs that is mounted there. */
export function mountSmallDisk(directory: string) {
  renameSync(directory, `${directory}.original`);
  mkdirSync(directory);
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_SIZE}`, 'tmpfs', directory]);
  cpSync(`${directory}.original`, directory, { recursive: true });
  const fillerPath = join(directory, 'filler');
  return {
    fill() {
      try {
        for (const chunk = Buffer.alloc(4 * 1024 * 1024); ; ) appendFileSync(fillerPath, chunk);
      } catch (error) {
        if (getErrorCode(error) !== 'ENOSPC') throw error;
      }
    },
    free: () => rmSync(fillerPath, { force: true }),
    unmount: () => void execFileSync('umount', ['--lazy', directory]),
  };
}

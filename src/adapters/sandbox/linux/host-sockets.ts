import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { resolveRealPath } from '../paths.js';
import type { PathRule, SandboxPolicy } from '../sandbox.js';

/** The directories in which services, desktop sessions and WSL create their sockets. */
const RUNTIME_DIRECTORIES = ['/run', '/var/run', '/mnt/wsl', '/mnt/wslg'];
/** Paths that ordinary programs need, and that may resolve into a runtime directory. */
const SYSTEM_PATHS = ['/etc/resolv.conf', '/run/wrappers'];

export function isSocket(path: string): boolean {
  try {
    return statSync(path).isSocket();
  } catch {
    return false;
  }
}

/** Returns the real paths of the Unix sockets that are bound in the host's network namespace. */
export function listHostSockets(): string[] {
  const table = readFileSync('/proc/net/unix', 'utf8');
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path));
  return [...paths].filter(isSocket).map(resolveRealPath);
}

const buildRules = (paths: string[], access: PathRule['access']): PathRule[] =>
  paths.filter((path) => existsSync(path)).map((path) => ({ path: resolveRealPath(path), access }));

/** Returns the rules that hide the runtime directories, because a read-only mount does not prevent connections. */
export const buildRuntimeDirectoryRules = (): PathRule[] => [
  ...buildRules(RUNTIME_DIRECTORIES, 'hidden'),
  ...buildRules(SYSTEM_PATHS, 'read').filter(({ path }) => !path.startsWith('/etc/')),
];

/** Returns the symlinks in /run, through which NixOS and Guix locate their programs. */
export const listRuntimeSymlinks = (): SandboxPolicy['symlinks'] =>
  (existsSync('/run') ? readdirSync('/run', { withFileTypes: true }) : [])
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => ({ path: join('/run', name), target: readlinkSync(join('/run', name)) }));

import { isAbsolute } from 'node:path';
import which from 'which';
import { findRule } from '../path-rules.js';
import { resolveRealPath } from '../paths.js';
import type { PathRule } from '../sandbox.js';

/** The absolute paths of the programs that run outside the sandbox. */
export interface LinuxPrograms {
  bwrap: string;
  nsenter: string;
}

/** Returns the first program `name` in `searchPath` that no confined process can have written, or null. */
export function findTrustedProgram(name: string, searchPath: string, rules: PathRule[]): string | null {
  const isTrusted = (path: string): boolean =>
    !path.includes('/node_modules/') && findRule(rules, resolveRealPath(path)).access !== 'write';
  for (const directory of searchPath.split(':')) {
    const path = isAbsolute(directory) && which.sync(name, { path: directory, nothrow: true });
    if (path && isTrusted(`${directory}/`) && isTrusted(path)) return path;
  }
  return null;
}

/** Returns the programs, or the name of one that is missing. */
export function findLinuxPrograms(searchPath: string, rules: PathRule[]): LinuxPrograms | keyof LinuxPrograms {
  const bwrap = findTrustedProgram('bwrap', searchPath, rules);
  const nsenter = findTrustedProgram('nsenter', `${searchPath}:/usr/bin:/bin`, rules);
  if (!bwrap) return 'bwrap';
  return nsenter ? { bwrap, nsenter } : 'nsenter';
}

import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readUserFile } from '../user-file.js';

/** Returns the git directory that holds the index of the checkout `root`, or null if `root` is not a checkout. */
export function findGitDirectory(root: string): string | null {
  const path = join(root, '.git');
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const target = /^gitdir: (.+)/.exec(readUserFile(path) ?? '')?.[1];
  return target ? resolve(root, target) : null;
}

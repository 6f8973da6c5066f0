import { dirname } from 'node:path';
import type { PathRule } from './sandbox.js';

/** Returns true if the normalized absolute `path` equals `directory` or is inside it. Does not resolve symlinks. */
export const hasPathPrefix = (path: string, directory: string): boolean =>
  directory === '/' || path === directory || path.startsWith(`${directory}/`);

/** Sorts `rules` so that parents precede their children. Of several rules for one path, the last is kept. */
export const sortRules = (rules: PathRule[]): PathRule[] =>
  [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);

/** Returns the rule that applies to `path`. `rules` must be in the order of `sortRules`. */
export const findRule = (rules: PathRule[], path: string): PathRule =>
  rules.findLast((rule) => hasPathPrefix(path, rule.path)) ?? { path: '/', access: 'read' };

/** Returns the parent directories of `path`, innermost first, without the root directory. */
export function listAncestors(path: string): string[] {
  const parent = dirname(path);
  return parent === dirname(parent) ? [] : [parent, ...listAncestors(parent)];
}

import { dirname } from 'node:path';
import { hasPathPrefix } from '../path-rules.js';
import type { PathRule, SandboxPolicy, Symlink } from '../sandbox.js';
import { createPathResolver, type ResolvedPath } from './path-resolver.js';

type Access = PathRule['access'];

/** Collects the rules of one policy. A later rule for the same path replaces an earlier one. */
export class RuleSet {
  readonly resolve = createPathResolver();
  private readonly rules = new Map<string, Access>();
  private readonly symlinks = new Map<string, Symlink>();
  private readonly untrustedDirectories: string[] = [];

  /** Returns the rule that applies to `realPath`. */
  findRule(realPath: string): PathRule {
    for (let path = realPath; path !== '/'; path = dirname(path)) {
      const access = this.rules.get(path);
      if (access) return { path, access };
    }
    return { path: '/', access: 'read' };
  }

  isHidden(realPath: string): boolean {
    return this.findRule(realPath).access === 'hidden';
  }

  isWritable(path: string): boolean {
    if (!path.startsWith('/')) return false;
    const resolved = this.resolve(path);
    return resolved ? this.findRule(resolved.path).access === 'write' : this.isWritable(dirname(path));
  }

  /** Declares that confined processes can create symlinks in `realPath`, which must therefore grant nothing. */
  distrust(realPath: string): void {
    this.untrustedDirectories.push(realPath);
  }

  /** Resolves `path`. Returns null if it is missing or leads through a symlink that a confined process could plant. */
  resolveTrusted(path: string): ResolvedPath | null {
    const resolved = this.resolve(path);
    const isPlanted = (symlink: Symlink): boolean =>
      this.untrustedDirectories.some((directory) => hasPathPrefix(symlink.path, directory));
    return resolved?.symlinks.some(isPlanted) ? null : resolved;
  }

  /** Like `resolveTrusted`, and keeps the symlinks on the way resolvable in the sandbox. */
  follow(path: string): ResolvedPath | null {
    const resolved = this.resolveTrusted(path);
    for (const symlink of resolved?.symlinks ?? []) this.addSymlink(symlink);
    return resolved;
  }

  addSymlink(symlink: Symlink): void {
    this.symlinks.set(symlink.path, symlink);
  }

  set(realPath: string, access: Access): void {
    if (realPath !== '/') this.rules.set(realPath, access);
  }

  hide(path: string): void {
    const resolved = this.resolve(path);
    if (resolved) this.set(resolved.path, 'hidden');
  }

  /** Makes `path` readable if it is inside a hidden directory. A path that has its own rule keeps that rule. */
  expose(path: string): void {
    const resolved = this.follow(path);
    if (resolved && !this.rules.has(resolved.path) && this.isHidden(resolved.path)) this.set(resolved.path, 'read');
  }

  /** Returns the paths that are readable or writable through a rule or a symlink. */
  listExposedPaths(): string[] {
    const paths = [...this.rules].flatMap(([path, access]) => (access === 'hidden' ? [] : [path]));
    return [...paths, ...this.symlinks.keys()];
  }

  /** Returns the rules without the redundant ones, parents first. */
  build(): Pick<SandboxPolicy, 'rules' | 'symlinks'> {
    const rules = new Map<string, Access>();
    for (const [path, access] of this.rules) {
      const parentRule = this.findRule(dirname(path));
      if (access === 'write' || access !== parentRule.access) rules.set(path, access);
      if (parentRule.access !== 'write') continue;
      // The path of a rule cannot be renamed. Renaming a parent would move a protected path away from its rule.
      for (let parent = dirname(path); parent !== parentRule.path; parent = dirname(parent)) rules.set(parent, 'write');
    }
    return {
      rules: [...rules].map(([path, access]) => ({ path, access })).sort((a, b) => (a.path < b.path ? -1 : 1)),
      symlinks: [...this.symlinks.values()].filter(({ path }) => this.isHidden(dirname(path))),
    };
  }
}

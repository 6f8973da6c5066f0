import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../../domain/errors.js';
import { listSiblingCheckouts, readCheckoutRecord } from './known-checkouts.js';
import { readInode } from './stored-identity.js';
import type { Workspace } from './workspace-layout.js';

// A checkout can be moved while a process uses it, and another clone can then take its path.

export type CheckoutLocation = Pick<Workspace, 'root' | 'gitDir' | 'gitDirInode'>;

/** False once the checkout has been moved, deleted or replaced. */
export function isCheckoutInPlace({ root, gitDir, gitDirInode }: CheckoutLocation): boolean {
  const hasRoot = root === dirname(gitDir) || existsSync(root);
  return hasRoot && readInode(gitDir) === gitDirInode && existsSync(join(gitDir, 'HEAD'));
}

export function createCheckoutMovedError({ root }: Pick<Workspace, 'root'>): UserError {
  return new UserError(
    'checkout_moved',
    `${root} was moved or deleted. If it was moved, \`forman up\` in its new location continues its runs.`,
  );
}

/** Call this before a write, which would otherwise recreate the old path or change another clone. */
export function assertCheckoutInPlace(location: CheckoutLocation): void {
  if (!isCheckoutInPlace(location)) throw createCheckoutMovedError(location);
}

/** Returns the new root of a moved checkout, or null if it is unknown. `hints` are further roots to try. */
export function findMovedRoot(workspace: Workspace, hints: string[] = []): string | null {
  const record = readCheckoutRecord(workspace.dir);
  if (record && record.root !== workspace.root && existsSync(record.gitDir)) return record.root;
  const candidates = [...hints, ...listSiblingCheckouts(workspace.root).map(({ root }) => root)];
  const isSameCheckout = (root: string): boolean =>
    readInode(join(root, '.git')) === workspace.gitDirInode && existsSync(join(root, '.git', 'HEAD'));
  return candidates.find(isSameCheckout) ?? null;
}

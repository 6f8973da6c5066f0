import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { type Schema, text, textList } from '../../domain/schemas/common.js';
import type { Checkout } from '../git/repository.js';
import { readRecord, writeRecord } from './files.js';
import { readStoredIdentity } from './stored-identity.js';

// Each directory under `FORMAN_HOME/repos` records where its checkout was last seen.

export interface CheckoutRecord extends Checkout {
  host: string;
  /** The roots that the checkout had before it was moved. */
  previousRoots: string[];
}

const checkoutRecordSchema: Schema<CheckoutRecord> = z.lazy(() =>
  z.object({ root: text, gitDir: text, host: text, previousRoots: textList }),
);

const getRecordPath = (dir: string): string => join(dir, 'checkout.json');

export const readCheckoutRecord = (dir: string): CheckoutRecord | null =>
  readRecord(getRecordPath(dir), checkoutRecordSchema);

/** Records the location of the checkout that owns `dir`. `formerRoot` is where its identity last placed it. */
export function recordCheckout(dir: string, { root, gitDir }: Checkout, host: string, formerRoot?: string): void {
  const previous = readCheckoutRecord(dir);
  if (previous?.root === root && previous.gitDir === gitDir && previous.host === host) return;
  const roots = [...(previous?.previousRoots ?? []), previous?.root ?? formerRoot ?? root];
  const previousRoots = [...new Set(roots)].filter((path) => path !== root);
  writeRecord(getRecordPath(dir), { root, gitDir, host, previousRoots } satisfies CheckoutRecord);
}

/** Lists the directories beside `root` as checkouts. Most renames keep the parent directory. */
export function listSiblingCheckouts(root: string): Checkout[] {
  try {
    const roots = readdirSync(dirname(root)).map((name) => join(dirname(root), name));
    return roots.map((path) => ({ root: path, gitDir: join(path, '.git') }));
  } catch {
    return [];
  }
}

/** Returns the recorded location of the checkout if it is still there, or else a sibling that it was renamed to. */
function locateCheckout(record: CheckoutRecord): Checkout | undefined {
  if (existsSync(record.root) && readStoredIdentity(record.gitDir)?.host === record.host) return record;
  return listSiblingCheckouts(record.root).find(({ gitDir }) => {
    const stored = readStoredIdentity(gitDir);
    return stored?.host === record.host && stored.hasOriginalInode;
  });
}

export function listRepositoryDirectories(home: string): string[] {
  const repos = join(home, 'repos');
  return existsSync(repos) ? readdirSync(repos).map((name) => join(repos, name)) : [];
}

/** Lists the checkouts of `home` that still exist, at their current locations. */
export function listCheckoutRecords(home: string): CheckoutRecord[] {
  return listRepositoryDirectories(home).flatMap((dir) => {
    const record = readCheckoutRecord(dir);
    const checkout = record && locateCheckout(record);
    if (!record || !checkout) return [];
    const previousRoots = [...record.previousRoots, record.root].filter((root) => root !== checkout.root);
    return [{ ...record, ...checkout, previousRoots }];
  });
}

/** Lists the current roots of the checkouts that have used `home` and still exist. */
export function listKnownCheckouts(home: string): string[] {
  return [...new Set(listCheckoutRecords(home).map(({ root }) => root))];
}

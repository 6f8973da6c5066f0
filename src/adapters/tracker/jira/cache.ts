import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { number, type Schema, text } from '../../../domain/schemas/common.js';
import { backlogSchema } from '../../../domain/schemas/ticket.js';
import type { Backlog } from '../../../domain/ticket/ticket.js';
import { withLock } from '../../storage/file-lock.js';
import { readRecord, writeText } from '../../storage/files.js';

// A backlog cache shared by all processes of a clone. It expires after `pollSeconds` or when forman writes to Jira.

interface RecentWrites {
  /** A random id that changes with every write. */
  stamp: string;
  issues: { id: number; at: number }[];
}

interface CachedBacklog {
  /** The cache key: every input that `backlog` depends on. */
  question: string;
  stamp: string;
  askedAt: number;
  backlog: Backlog;
}

const recentWritesSchema: Schema<RecentWrites> = z.lazy(() =>
  z.object({ stamp: text, issues: z.array(z.object({ id: number, at: number })) }),
);
const cachedBacklogSchema: Schema<CachedBacklog> = z.lazy(() =>
  z.object({ question: text, stamp: text, askedAt: number, backlog: backlogSchema }),
);

/** Jira's limit on `reconcileIssues` in one search. */
const MAX_RECONCILED = 50;
const RECONCILE_MS = 900_000;

const getCachePath = (dir: string): string => join(dir, 'jira', 'listing.json');
const getWritesPath = (dir: string): string => join(dir, 'jira', 'writes.json');

function readRecentWrites(dir: string): RecentWrites {
  const { stamp = '', issues = [] } = readRecord(getWritesPath(dir), recentWritesSchema) ?? {};
  return { stamp, issues: issues.filter(({ at }) => at > Date.now() - RECONCILE_MS) };
}

export function recordWrite(dir: string, keys: string[]): Promise<void> {
  return withLock(`${getWritesPath(dir)}.lock`, () => {
    const ids = keys.map(Number);
    const otherIssues = readRecentWrites(dir).issues.filter(({ id }) => !ids.includes(id));
    const issues = [...otherIssues, ...ids.map((id) => ({ id, at: Date.now() }))].slice(-MAX_RECONCILED);
    writeText(getWritesPath(dir), JSON.stringify({ stamp: randomUUID(), issues } satisfies RecentWrites));
  });
}

/**
 * Invalidates the cache before `write`, in case this process crashes, and after it, in case it was refilled meanwhile.
 */
export async function withCacheInvalidation<T>(dir: string, keys: string[], write: () => Promise<T>): Promise<T> {
  await recordWrite(dir, keys);
  try {
    return await write();
  } finally {
    await recordWrite(dir, keys);
  }
}

export function clearBacklogCache(dir: string): void {
  rmSync(getCachePath(dir), { force: true });
}

export function getCachedBacklog(
  { dir, pollSeconds }: { dir: string; pollSeconds: number },
  cacheKey: string,
  fetchBacklog: (reconcileIssues: number[]) => Promise<Backlog>,
): Promise<Backlog> {
  return withLock(`${getCachePath(dir)}.lock`, async () => {
    const { stamp, issues } = readRecentWrites(dir);
    const requestedAt = Date.now();
    const cached = readRecord(getCachePath(dir), cachedBacklogSchema);
    if (cached?.question === cacheKey && cached.stamp === stamp) {
      const ageMs = requestedAt - cached.askedAt;
      if (ageMs >= 0 && ageMs < pollSeconds * 1000) return cached.backlog;
    }
    clearBacklogCache(dir);
    const backlog = await fetchBacklog(issues.map(({ id }) => id));
    writeText(
      getCachePath(dir),
      JSON.stringify({ question: cacheKey, stamp, askedAt: requestedAt, backlog } satisfies CachedBacklog),
      {
        mode: 0o600,
      },
    );
    return backlog;
  });
}

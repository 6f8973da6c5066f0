import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { delimiter } from 'node:path';
import QuickLRU from 'quick-lru';
import { computeCopyDigest, findFilesToCopy } from '../../adapters/git/copy-files.js';
import { getCopyRules } from '../../adapters/secrets/copy-rules.js';
import type { CheckRun } from '../../domain/verification/check-run.js';
import { isAborted } from '../../domain/verification/compare-failures.js';
import { waitUnlessAborted } from '../runtime/abort.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { WorkerContext } from '../runtime/worker-context.js';

const MAX_ENTRIES = 16;
/** A result can also depend on the date or on a service, which the key cannot cover. */
const PASS_MAX_AGE_MS = 30 * 60_000;
const FAILURE_MAX_AGE_MS = 5 * 60_000;

const cachesByWorker = new WeakMap<WorkerContext, QuickLRU<string, Promise<CheckRun[] | null>>>();

function readModificationTime(path: string): number | null {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return null;
  }
}

/** A detected set-up depends only on the tree, and a configured one is among the settings. */
async function computeKey(
  { git, config, env, worker }: ActivityContext,
  commit: string,
  parameters: unknown,
): Promise<string> {
  const { root } = worker.workspace;
  const [tree, copiedPaths] = await Promise.all([
    git(['rev-parse', `${commit}^{tree}`]),
    findFilesToCopy(git, root, getCopyRules(config)),
  ]);
  // Installing or removing a program modifies its directory.
  const searchPathTimes = (env.PATH ?? '').split(delimiter).map(readModificationTime);
  const hash = createHash('sha256').update(JSON.stringify([tree, parameters, config.settings, env, searchPathTimes]));
  return hash.update(computeCopyDigest(root, copiedPaths)).digest('hex');
}

/** A failed set-up, a timeout or a missing program usually has a cause outside the commit, and is not kept. */
function getMaxAge(runs: CheckRun[]): number {
  if (runs.some(({ isSetup, report, failedSteps }) => isSetup || (!report?.isComplete && failedSteps?.some(isAborted))))
    return 0;
  return runs.every(({ passed }) => passed) ? PASS_MAX_AGE_MS : FAILURE_MAX_AGE_MS;
}

/**
 * Returns the cached runs for the tree of `commit` and `parameters`, or calls `execute`. Concurrent callers share one
 * execution. If its caller is cancelled or fails, the next one executes with its own context.
 */
export async function withBaseCache(
  context: ActivityContext,
  commit: string,
  parameters: unknown,
  execute: () => Promise<CheckRun[]>,
): Promise<CheckRun[]> {
  const cache = cachesByWorker.get(context.worker) ?? new QuickLRU({ maxSize: MAX_ENTRIES });
  cachesByWorker.set(context.worker, cache);
  const key = await computeKey(context, commit, parameters);
  for (let entry = cache.get(key); entry; entry = cache.get(key)) {
    const runs = await waitUnlessAborted(entry, context.signal);
    if (runs) return runs;
  }
  const execution = execute().then(
    (runs) => {
      const maxAge = getMaxAge(runs);
      if (maxAge > 0) cache.set(key, Promise.resolve(runs), { maxAge });
      else cache.delete(key);
      return runs;
    },
    (error: unknown) => {
      cache.delete(key);
      throw error;
    },
  );
  cache.set(
    key,
    execution.catch(() => null),
  );
  return execution;
}

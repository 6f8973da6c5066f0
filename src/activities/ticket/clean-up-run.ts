import { rm } from 'node:fs/promises';
import { removeOrphanedState } from '../../adapters/agent/launcher/state-directory.js';
import { getMaxTreeCount } from '../../adapters/clean-tree/lease-clean-tree.js';
import { listConversations } from '../../adapters/storage/conversations.js';
import { removeRetainedSessions, retainSessions } from '../../adapters/storage/session-retention.js';
import { getSessionsDirectory } from '../../adapters/storage/sessions.js';
import { releaseRunWork } from '../../adapters/takeover/release-worktree.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { CleanUpInput } from '../types.js';

/**
 * Releases a closed run's refs, journals and worktrees. Unmerged work keeps its refs. Returns a warning if the local
 * branch is behind the run's `head` ref.
 */
export async function cleanUpRun(
  { git, worker, config }: ActivityContext,
  { run, merged, plan }: CleanUpInput,
): Promise<string | null> {
  const branchWarning = await releaseRunWork(git, worker.workspace, run, merged);
  if (merged && plan && !plan.isMilestone && listConversations(worker.workspace, run).length > 0)
    retainSessions(worker.workspace, run, plan.slug);
  else await rm(getSessionsDirectory(worker.workspace, run), { recursive: true, force: true });
  await removeRetainedSessions(worker.workspace, plan?.isMilestone ? plan.slug : null);
  removeOrphanedState(config.ambient);
  await worker.pool.trim(config.settings.concurrency);
  await worker.checkTrees.trim(getMaxTreeCount(config.settings.concurrency));
  return branchWarning;
}

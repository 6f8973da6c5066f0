import { addNote } from '../../versioned-state.js';
import type { RecoveryEvent } from '../events.js';
import type { RunDraft } from '../state.js';
import { requireRefresh } from './branch-sync.js';
import { closeRun, endRun, endStep } from './lifecycle.js';

/**
 * A snapshot can be slightly older than the lost history. Skipping this many values avoids reusing a write's
 * idempotency key, which would make a new write look sent, and a revision that a plan has already seen.
 */
const SNAPSHOT_LAG_MARGIN = 100;

/** Discards what only a running workflow can have in progress. */
function resetForNewWorkflow(run: RunDraft, note: string, now: string): void {
  endStep(run, { isCancelled: true, error: null }, now);
  run.sessions = {};
  run.outbox = { kind: 'idle' };
  run.counters.writes += SNAPSHOT_LAG_MARGIN;
  run.revision += SNAPSHOT_LAG_MARGIN;
  requireRefresh(run);
  addNote(run, note);
}

export function restoreFromSnapshot(
  run: RunDraft,
  { note, overrides }: Extract<RecoveryEvent, { kind: 'restoredFromSnapshot' }>,
  now: string,
): void {
  resetForNewWorkflow(run, note, now);
  run.repo = overrides.repo;
  run.host = overrides.host;
  run.policy.searchable = overrides.searchable;
}

/** Tasks whose commits were not pushed exist only on the previous host, so they are built again. */
export function moveToHost(
  run: RunDraft,
  { host, pushedCommits }: Extract<RecoveryEvent, { kind: 'movedToHost' }>,
  now: string,
): void {
  const lostIds = run.tasks.filter(({ id, commit }) => commit !== null && !pushedCommits[id]).map(({ id }) => id);
  for (const task of run.tasks) {
    const commit = pushedCommits[task.id];
    if (commit) {
      task.status = 'done';
      task.commit = commit;
    } else if (lostIds.includes(task.id)) {
      task.status = 'pending';
      task.commit = null;
      task.log = null;
    }
  }
  if (lostIds.length > 0 && run.phase.kind !== 'planning') run.phase = { kind: 'building' };
  const lostWork = lostIds.length > 0 ? ` ${lostIds.join(', ')} had not been pushed, and will be built again.` : '';
  resetForNewWorkflow(run, `Moved here from ${run.host}, with its last pushed work.${lostWork}`, now);
  run.host = host;
  // Its worktree is on the previous host.
  delete run.takeover;
}

/** Closes a run whose workflow was terminated from outside forman. It keeps any outcome and unsent writes. */
export function markTerminated(run: RunDraft, now: string): void {
  const reason = 'Its workflow was terminated.';
  resetForNewWorkflow(run, reason, now);
  endRun(run, 'cancelled', reason);
  closeRun(run, { branchWarning: null, error: null });
}

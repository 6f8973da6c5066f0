import { getInspectedTarget, hasUninspectedHead, isRecheckAllowed, listRecentRechecks } from '../recheck.js';
import { isAwaitingReview } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { reportVerdict } from './report.js';

/** Makes the checks the next step of a run in review. `isForced` exempts a person's request from the hourly limit. */
export function requestRecheck(run: RunDraft, now: string, isForced = false): boolean {
  if (run.recheck?.isDue) return true;
  if (!isForced && !isRecheckAllowed(run, now)) return false;
  run.recheck = { ...run.recheck, times: [...listRecentRechecks(run, now), now], isDue: true };
  return true;
}

/** Lowers the verdict if `commit`, the tip of the target branch, is not the one that the checks ran with. */
export function recordBaseTip(run: RunDraft, commit: string): void {
  if (!run.inspection || run.baseChange?.isConflicting) return;
  if (commit === getInspectedTarget(run)) delete run.baseChange;
  else run.baseChange = { commit, isConflicting: false };
}

export function recordBaseConflict(run: RunDraft, commit: string): void {
  run.baseChange = { commit, isConflicting: true };
  reportVerdict(run);
}

/** Starts a recheck if the checks of a run in review are outdated. If it must wait, the pull request says so. */
export function recheckIfOutdated(run: RunDraft, tip: string, canSpend: boolean, now: string): void {
  if (!isAwaitingReview(run)) return;
  recordBaseTip(run, tip);
  const isOutdated = tip !== getInspectedTarget(run) || hasUninspectedHead(run);
  if (!isOutdated || !canSpend || !requestRecheck(run, now)) reportVerdict(run, { isSilent: true });
}

/** The base moved during the review. Publishing waits for one recheck only, so that a busy base cannot prevent it. */
export function applyMovedBase(run: RunDraft, commit: string, now: string): void {
  recordBaseTip(run, commit);
  if (run.phase.kind !== 'publishing') return;
  run.recheck = { times: listRecentRechecks(run, now), isDue: false, hasDelayedPublishing: true };
  run.phase = { kind: 'verifying', stage: 'checks' };
}

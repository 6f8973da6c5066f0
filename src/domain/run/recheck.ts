import type { ExternalEvent } from './external-events.js';
import { isAwaitingReview } from './selectors.js';
import type { Run } from './state.js';

// A recheck runs the checks of a verified run again, because its base or its branch has moved.

export const MAX_RECHECKS_PER_HOUR = 6;
const HOUR_MS = 3_600_000;

export function listRecentRechecks({ recheck }: Run, now: string): string[] {
  return (recheck?.times ?? []).filter((time) => Date.parse(now) - Date.parse(time) < HOUR_MS);
}

export function isRecheckAllowed(run: Run, now: string): boolean {
  return listRecentRechecks(run, now).length < MAX_RECHECKS_PER_HOUR;
}

/** True while a run that is in review runs its checks again, or is about to. */
export function isRechecking(run: Run): boolean {
  return isAwaitingReview(run) && run.recheck?.isDue === true;
}

/** The tip of the target branch that the last checks accounted for. */
export function getInspectedTarget({ inspection, baseChange }: Run): string | null {
  if (baseChange?.isConflicting) return baseChange.commit;
  return inspection ? (inspection.target?.commit ?? inspection.base) : null;
}

export function hasUninspectedHead({ inspection, head }: Run): boolean {
  return inspection !== null && head !== undefined && head !== inspection.commit;
}

/** True if the checks are outdated or failed. A person may have removed the cause of a failure, such as a missing tool. */
export function canRecheckHelp(run: Run): boolean {
  return (
    Boolean(run.baseChange) || hasUninspectedHead(run) || Boolean(run.inspection?.checks.some(({ passed }) => !passed))
  );
}

/**
 * Returns an event if the target branch, whose tip is `tip`, has moved, or if a postponed recheck can now start.
 * `canSpend` is false while the day's budget is spent, because a failed recheck starts a paid fix.
 */
export function detectBaseEvents(run: Run, tip: string, canSpend: boolean, now: string): ExternalEvent[] {
  if (!isAwaitingReview(run) || isRechecking(run) || !run.inspection) return [];
  const hasMoved = tip !== getInspectedTarget(run);
  const isMarked = run.baseChange?.isConflicting === false;
  const canRecheck = canSpend && isRecheckAllowed(run, now);
  const isNews = hasMoved ? !run.baseChange : isMarked;
  return isNews || (canRecheck && (hasMoved || hasUninspectedHead(run)))
    ? [{ kind: 'baseTip', commit: tip, canSpend }]
    : [];
}

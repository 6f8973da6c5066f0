import { getRunOutcome, isMilestone, isRefreshPending, isRunPaused } from '../run/selectors.js';
import type { Run } from '../run/state.js';
import type { MemberReport } from './state.js';

function getMemberStage(run: Run): MemberReport['stage'] {
  const outcome = getRunOutcome(run);
  if (outcome) return outcome.status === 'done' ? 'done' : 'dropped';
  // The plan itself causes a `planDependency` blocker, so it is not reported back.
  if (isRunPaused(run) || (run.blocker.kind !== 'none' && run.blocker.kind !== 'planDependency')) return 'halted';
  const isUpToDate = !isRefreshPending(run) && !run.membership?.ticketProgress.awaiting;
  return run.phase.kind === 'awaitingReview' && isUpToDate ? 'inReview' : 'working';
}

function getParentCommit({ sync, parents: [parent] }: Run): string | null {
  if (sync.kind === 'refreshRequired' && sync.newParent) return '';
  return parent ? (parent.commit ?? '') : null;
}

export function toMemberReport(run: Run): MemberReport {
  // A ticket omits the branch fields, so that its ordinary steps cause no signal.
  const hasBranchFields = isMilestone(run);
  return {
    id: run.membership?.id ?? '',
    key: run.key,
    revision: run.revision,
    stage: getMemberStage(run),
    costUsd: run.costUsd,
    costEstimated: run.costEstimated,
    paused: isRunPaused(run),
    merged: getRunOutcome(run)?.merged ?? false,
    branch: hasBranchFields && run.base ? run.branch : null,
    publishedCommit: hasBranchFields ? run.publishedCommit : null,
    parentCommit: hasBranchFields ? getParentCommit(run) : null,
  };
}

import { rejectInput } from '../decision/validate-answer.js';
import type { CommandRejection } from '../versioned-state.js';
import { findApprovalDecision, isApprovalPending, isBeforeBuild, needsPlanApproval } from './plan-approval.js';
import { isAwaitingReview, isMilestone, isRunOpen } from './selectors.js';
import type { Run } from './state.js';

/** Rejects `pull --plan-only` for an open run that can no longer stop before its build. */
export function validatePlanOnly(run: Run): CommandRejection | null {
  const { id, type } = run.ticket;
  // The split of a goal files its tickets within one step.
  const canStop = isBeforeBuild(run) && type !== 'goal' && !isMilestone(run);
  if (!isRunOpen(run) || canStop || isApprovalPending(run)) return null;
  return rejectInput(
    `${id} has already started building, so --plan-only cannot apply. \`forman status ${id}\` shows its plan, \`forman pause ${id}\` stops its agents, and \`forman pull ${id}\` follows it.`,
  );
}

/** Rejects an early or repeated approval of a plan, which would otherwise end the run as done. */
export function validateApproval(run: Run): CommandRejection | null {
  const isValid = !isRunOpen(run) || !needsPlanApproval(run) || isAwaitingReview(run) || findApprovalDecision(run);
  return isValid ? null : rejectInput(describeMissingApproval(run.ticket.id));
}

export const describeMissingApproval = (ticket: string): string =>
  `${ticket} has no plan that awaits approval. \`forman status ${ticket}\` shows its state, and \`forman done ${ticket}\` ends its run.`;

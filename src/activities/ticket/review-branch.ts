import type { ReviewResult, SessionReport } from '../../domain/task/session-outcome.js';
import { isBugFixTicket } from '../../domain/verification/proof/ticket-intent.js';
import { buildReviewPrompt, reviewAnswerFormat } from '../../prompts/review.js';
import { queryAgent } from '../agent-session/query-agent.js';
import type { AttemptInput } from '../agent-session/retry.js';
import { createLeaseRequest, withAgentSession } from '../agent-session/session.js';
import { loadBlockerSummaries } from '../memory/load-blockers.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { withWorktreeLease } from '../runtime/worktree-lease.js';
import type { ReviewInput } from '../types.js';
import { assessCriteria } from '../verification/assess-criteria.js';
import { readReviewDiff } from './review-diff.js';

export function reviewBranch(
  context: ActivityContext,
  input: AttemptInput<ReviewInput>,
): Promise<SessionReport<ReviewResult>> {
  const { base, commit } = input.inspection;
  return withAgentSession<ReviewResult>(context, input, { role: 'review', source: 'review' }, async (session) => {
    const answer = await withWorktreeLease(context, createLeaseRequest(session, commit), async (lease) => {
      const prompt = buildReviewPrompt({
        ...input,
        blockers: await loadBlockerSummaries(context, input),
        ...(await readReviewDiff(context.git, input.inspection, input.lastReview)),
      });
      return queryAgent(session, lease, { prompt, format: reviewAnswerFormat, subtask: null });
    });
    if (answer.kind !== 'answered') return answer;
    const { isRefactor, ...rest } = answer.value;
    // The answer waives the regression proof, so it is ignored if it contradicts the ticket.
    const review = isRefactor && !isBugFixTicket(input.ticket) ? answer.value : rest;
    const criteria = await assessCriteria(context, input.run.ticket, input.inspection, review);
    return { kind: 'reviewed', review: { ...review, criteria, commit, base } };
  });
}

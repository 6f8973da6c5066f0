import { createSessionInput, getReviewContext, type SessionInput } from '../../domain/run/activity-inputs.js';
import type { Run } from '../../domain/run/state.js';
import { redactJson } from '../../domain/secrets.js';
import { sumSessionUsage } from '../../domain/spending/usage.js';
import { getRetrySessionName } from '../../domain/task/session-names.js';
import { type FailedAttempt, isSessionFailure, type SessionReport } from '../../domain/task/session-outcome.js';
import type { ActivityBody } from '../runtime/activity-context.js';
import { SessionFailedError } from '../runtime/failures.js';
import { findOpenRun } from '../runtime/open-run.js';
import type { WorkflowGateway } from '../runtime/workflow-gateway.js';
import { openJournal } from './journal.js';

/** The input of one attempt. `earlierAttempt` is the reason that the session's first attempt failed, if it did. */
export type AttemptInput<Input extends SessionInput> = Input & { earlierAttempt: string | null };

/** Returns the current budget and guidance of `session`. Temporal retries with the original input, which is older. */
function getCurrentInput(run: Run | undefined, session: string): Pick<SessionInput, 'budget' | 'guidance'> | null {
  const [owner] = Object.entries(run?.sessions ?? {}).find(([, { name }]) => name === session) ?? [];
  if (!run || !owner) return null;
  const { budget, guidance } = createSessionInput(run, owner);
  return { budget, guidance: owner === 'review' ? getReviewContext(run).guidance : guidance };
}

function createRetryInput<Input extends SessionInput>(
  run: Run | undefined,
  input: Input,
  { failure, costUsd }: FailedAttempt,
): AttemptInput<Input> {
  const { budget, guidance } = getCurrentInput(run, input.session) ?? input;
  return {
    ...input,
    session: getRetrySessionName(input.session),
    attempt: input.attempt + 1,
    canRetry: false,
    ranOutOfTurns: failure.ranOutOfTurns ?? false,
    earlierAttempt: failure.reason,
    budget: { limit: budget.limit, spent: budget.spent + costUsd },
    guidance,
  };
}

/**
 * Retries a failed agent session once, through the activity's retry policy: the first failure throws
 * `SessionFailedError`, and the next execution runs the second attempt. Attempts are counted in the journal and not by
 * Temporal, so a crash, a usage limit or an outage uses none.
 */
export function withSessionRetry<Input extends SessionInput, Result extends { kind: string }>(
  workflows: WorkflowGateway,
  runAttempt: ActivityBody<AttemptInput<Input>, SessionReport<Result>>,
): ActivityBody<Input, SessionReport<Result>> {
  return async (context, input) => {
    // Once the first attempt has ended, this only reads its journal.
    const firstReport = await runAttempt(context, { ...input, earlierAttempt: null });
    const { outcome, notes, ...firstCost } = firstReport;
    if (!input.canRetry || !isSessionFailure(outcome)) return firstReport;

    const failedAttempt: FailedAttempt = { ...firstCost, failure: redactJson(outcome, context.redact) };
    const journal = openJournal(context.worker.workspace, input.run, input.session);
    if (!journal.entry.retryScheduled) {
      // The final report repeats `failedAttempt`, so a lost signal only delays it.
      await workflows.reportFailedAttempt(input.run, input.session, failedAttempt).catch(context.worker.warn);
      journal.write({ retryScheduled: true });
      throw new SessionFailedError(failedAttempt.failure.reason);
    }

    const run = findOpenRun(context.worker, input.run);
    // The ticket was edited after this session started, so a retry would pay for work on its earlier text.
    if (run?.phase.kind === 'planning' && run.sessions.plan?.name !== input.session)
      return { ...firstCost, outcome: { kind: 'interrupted' }, failedAttempt };

    const retryReport = await runAttempt(context, createRetryInput(run, input, failedAttempt));
    return {
      outcome: retryReport.outcome,
      notes: retryReport.notes ?? notes,
      costUsd: firstCost.costUsd + retryReport.costUsd,
      costEstimated: firstCost.costEstimated || retryReport.costEstimated,
      usage: sumSessionUsage([firstCost.usage, retryReport.usage]),
      sessionId: retryReport.sessionId ?? firstCost.sessionId,
      failedAttempt,
    };
  };
}

import { getRetryTime, TRACKER_WRITE_BACKOFF } from '../../backoff.js';
import type { TrackerWrite } from '../../ticket/tracker-write.js';
import { addNote } from '../../versioned-state.js';
import { getPullRequest } from '../selectors.js';
import { type PendingWrite, type RunDraft, WRITE_BATCH_SIZE } from '../state.js';
import type { TrackerWriteResult } from '../step-results.js';

/** A lost response or a brief outage is over within this many attempts, and is not reported. */
const UNREPORTED_FAILURES = 2;
const REPORTED_RATE_LIMIT_MS = 3000;
const MAX_PENDING_WRITES = 200;

/** Drops the oldest comment, or else the oldest write, that is not in the batch being sent. */
function dropOldestWrite(run: RunDraft): void {
  const index = run.pendingWrites.findIndex(
    ({ write }, index) => index >= WRITE_BATCH_SIZE && write.kind === 'comment',
  );
  run.pendingWrites.splice(Math.max(index, WRITE_BATCH_SIZE), 1);
  addNote(run, `More than ${MAX_PENDING_WRITES} writes were waiting for the tracker, so some older ones were dropped.`);
}

export function enqueueWrite(run: RunDraft, write: TrackerWrite, pullRequest?: number): void {
  if (run.tracker !== 'plan') appendWrite(run, write, pullRequest);
}

export function enqueueReportUpdate(run: RunDraft): void {
  if (run.publishedCommit) appendWrite(run, { kind: 'report' }, getPullRequest(run)?.number);
}

function appendWrite(run: RunDraft, write: PendingWrite['write'], pullRequest: number | undefined): void {
  if (run.pendingWrites.length >= MAX_PENDING_WRITES) dropOldestWrite(run);
  run.pendingWrites.push({ once: `${run.key}.${++run.counters.writes}`, write, ...(pullRequest && { pullRequest }) });
  coverNewWrites(run);
}

/** The prefix keeps forman's own comment from being parsed as a `/forman` command. */
export function enqueueComment(run: RunDraft, text: string, pullRequest?: number): void {
  enqueueWrite(run, { kind: 'comment', body: `forman: ${text}` }, pullRequest);
}

export function enqueuePullRequestComment(run: RunDraft, text: string): void {
  const pullRequest = getPullRequest(run);
  if (pullRequest) enqueueComment(run, text, pullRequest.number);
}

/** Posts `text` only if progress comments are enabled. */
export function enqueueProgressComment(run: RunDraft, text: string): void {
  if (run.policy.notes !== 'off') enqueueComment(run, text);
}

/** A new write causes an early retry. Under a rate limit it counts as attempted instead. */
function coverNewWrites({ outbox, counters }: RunDraft): void {
  if (outbox.kind !== 'backingOff' || !outbox.failure.isReported || outbox.attemptedWrites === counters.writes) return;
  if (outbox.failure.isRateLimited) outbox.attemptedWrites = counters.writes;
  else outbox.failure.retryAt = outbox.failure.since;
}

/** Ends the current backoff, or the one that follows the attempt in progress. */
export function retryOutboxNow({ outbox }: RunDraft): void {
  if (outbox.kind === 'idle') return;
  outbox.attemptedWrites = 0;
  if (outbox.kind === 'backingOff') outbox.failure.retryAt = outbox.failure.since;
}

export function startOutboxSend(run: RunDraft): void {
  const failure = run.outbox.kind === 'idle' ? null : run.outbox.failure;
  run.outbox = { kind: 'sending', attemptedWrites: run.counters.writes, failure };
}

export function endOutboxSend(run: RunDraft, result: TrackerWriteResult, now: string): void {
  const { outbox } = run;
  if (outbox.kind !== 'sending') return;
  run.pendingWrites.splice(0, result.settledCount);
  for (const warning of result.warnings) addNote(run, warning);
  if (!result.failure) {
    run.outbox = { kind: 'idle' };
    return;
  }
  const { errorKind, reason, retryAt } = result.failure;
  const previous = result.settledCount > 0 ? null : outbox.failure;
  const count = (previous?.count ?? 0) + 1;
  const rateLimitMs = (retryAt ?? 0) - Date.parse(now);
  const isSerious = count > UNREPORTED_FAILURES || rateLimitMs > REPORTED_RATE_LIMIT_MS || errorKind === 'auth';
  run.outbox = {
    kind: 'backingOff',
    attemptedWrites: outbox.attemptedWrites,
    failure: {
      count,
      reason,
      since: previous?.since ?? now,
      retryAt: getRetryTime(TRACKER_WRITE_BACKOFF, count, retryAt, now),
      isReported: isSerious || Boolean(previous?.isReported || result.isLastAttempt),
      isRateLimited: rateLimitMs > 0,
    },
  };
  coverNewWrites(run);
}

import { freeze } from 'immer';
import { MAX_STATE_BYTES, shrinkToFit, type TextLimit, truncateStrings, truncateToBytes } from '../payload-size.js';
import { shortenBrief } from '../task/shorten-brief.js';
import type { Task } from '../task/task.js';
import { isRunOpen } from './selectors.js';
import type { PendingWrite, Run } from './state.js';

// Compaction changes only text. It keeps every status, cost, check result and current finding, so the verdict is the
// same, and while the run is open it keeps what a person wrote.

/** A redelivery follows its event closely, so an older id is not needed. */
const MAX_HANDLED_EVENT_IDS = 1000;

function shortenTask(task: Task, limit: TextLimit): Task {
  const { guidance, notes, assumptions, ...rest } = task;
  return {
    ...shortenBrief({ ...rest, notes, assumptions: assumptions.slice(0, limit.maxItems) }, limit),
    ...(task.requested && { notes }),
    guidance,
  };
}

function shortenWrite(pending: PendingWrite, { maxBytes }: TextLimit): PendingWrite {
  const { write } = pending;
  if (write.kind !== 'comment') return pending;
  return { ...pending, write: { ...write, body: truncateToBytes(write.body, maxBytes) } };
}

/** Shortens the text of finished work, which no later step depends on. */
function shortenHistory(run: Run, limit: TextLimit): Run {
  const { tasks, reviews, answers, handledEventIds } = run;
  const earlierReviews = reviews
    .slice(0, -1)
    .map((review) => ({ ...review, findings: review.findings.slice(0, limit.maxItems) }));
  const firstKeptIndex = handledEventIds.length - MAX_HANDLED_EVENT_IDS;
  return {
    ...run,
    tasks: tasks.map((task) => (task.status === 'done' ? shortenTask(task, limit) : task)),
    reviews: [...truncateStrings(earlierReviews, limit.maxBytes), ...reviews.slice(-1)],
    // These are for display. The agents receive the full answers as guidance.
    answers: truncateStrings(answers, limit.maxBytes),
    handledEventIds: handledEventIds.filter((id, index) => index >= firstKeptIndex || id.endsWith(':ended')),
  };
}

/** Shortens the remaining text that agents, checks, services and forman wrote. */
function shortenOutput(run: Run, limit: TextLimit): Run {
  const { inspection, reviews, decisions, notes, lastHaltComment, lifecycle, blocker, outbox, activeStep, wait } = run;
  const texts = {
    inspection,
    reviews,
    decisions,
    notes,
    lastHaltComment,
    lifecycle,
    blocker,
    outbox,
    activeStep,
    wait,
  };
  return {
    ...run,
    ...truncateStrings(texts, limit.maxBytes),
    inheritedCommits: truncateStrings(run.inheritedCommits.slice(0, limit.maxItems), limit.maxBytes),
    tasks: run.tasks.map((task) => shortenTask(task, limit)),
    pendingWrites: run.pendingWrites.map((pending) => shortenWrite(pending, limit)),
  };
}

/** No agent reads a person's text after the run has ended, so it can be shortened too. */
function shortenUserInput(run: Run, { maxBytes }: TextLimit): Run {
  const { ticket, phase, guidance, tasks, planApproval, feedback } = run;
  const { description, comments } = ticket;
  return {
    ...run,
    ...truncateStrings({ phase, guidance, tasks, planApproval, ...(feedback && { feedback }) }, maxBytes),
    ticket: { ...ticket, ...truncateStrings({ description, comments }, maxBytes) },
  };
}

/** Returns `run` itself if it fits in `MAX_STATE_BYTES`, and otherwise shortens its text, least useful first. */
export function compactRun(run: Run): Run {
  const stages = [shortenHistory, shortenOutput, ...(isRunOpen(run) ? [] : [shortenUserInput])];
  const compacted = stages.reduce((current, shorten) => shrinkToFit(current, MAX_STATE_BYTES, shorten), run);
  return compacted === run ? run : freeze(compacted, true);
}

import { selectQuestions } from '../domain/decision/decision.js';
import { shouldNotify } from '../domain/decision/notification.js';
import { getRunStatus, isRunClosed } from '../domain/run/selectors.js';
import type { Run } from '../domain/run/state.js';
import { createReviewEntry, type InboxEntry, toRunView } from '../domain/run/view.js';

function findReviewEntry(run: Run): InboxEntry | null {
  const decision = run.decisions.find(({ kind }) => kind === 'gate');
  return decision ? createReviewEntry(decision, toRunView(run)) : null;
}

/** Creates a listener that calls `notify` for each new decision of a run, and when its verdict changes in review. */
export function createRunNotifier(notify: (entry: InboxEntry) => void): (run: Run, previous: Run) => void {
  /** The last review request that the user was notified of, by run key. */
  const notifiedReviews = new Map<string, InboxEntry | null>();
  return (run, previous) => {
    if (isRunClosed(run)) return void notifiedReviews.delete(run.key);
    for (const question of selectQuestions(run))
      if (!previous.decisions.some(({ id }) => id === question.id)) notify(question);

    // After a worker restart, `previous` is the state that the last worker notified of.
    if (!notifiedReviews.has(run.key)) notifiedReviews.set(run.key, findReviewEntry(previous));
    const entry = getRunStatus(run) === 'in_review' ? findReviewEntry(run) : null;
    if (!entry || !shouldNotify(entry, notifiedReviews.get(run.key))) return;
    notifiedReviews.set(run.key, entry);
    notify(entry);
  };
}

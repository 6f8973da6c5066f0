import { formatCount, formatUsd, toSingleLine } from '../text.js';
import { formatIds } from './describe-item.js';
import { getMembers, getPlanBudget, getPlanCost, isOverBudget } from './selectors.js';
import type { PlanState } from './state.js';
import type { PlanView } from './view-types.js';

// These sentences contain no command, so every front end can show them.

export type PlanExplanation = Pick<PlanView, 'status_reason' | 'next_step'>;
type UnexplainedView = Omit<PlanView, keyof PlanExplanation>;

const MAX_LISTED_STOPS = 3;
const MAX_STOP_LENGTH = 300;

const createExplanation = (status_reason: string | null, next_step: string): PlanExplanation => ({
  status_reason,
  next_step,
});

function describeErrors({ faults }: UnexplainedView): string | null {
  const [first] = faults;
  if (!first) return null;
  return faults.length === 1 ? first : `${first} (${formatCount(faults.length, 'error')} in all)`;
}

function explainBudget(state: PlanState, view: UnexplainedView): PlanExplanation {
  const [budget, cost] = [formatUsd(view.budget_usd), formatUsd(view.cost_usd, view.cost_estimated)];
  if (view.budget_usd > getPlanCost(state))
    return createExplanation(
      `Its budget was spent, and has been raised from ${formatUsd(getPlanBudget(state))} to ${budget}.`,
      'forman reads the new budget at its next poll, then continues by itself.',
    );
  return createExplanation(
    `Its budget of ${budget} is spent (${cost} so far).`,
    'It waits for you to raise its budget, or to cancel it.',
  );
}

/** Lists the items that wait for a person. It omits those that only wait for another item. */
function listStops(state: PlanState, view: UnexplainedView): { id: string; reason: string }[] {
  const haltedIds = new Set(getMembers(state).flatMap(({ id, stage }) => (stage === 'halted' ? id : [])));
  const askedIds = new Set(state.decisions.map(({ task }) => task));
  return [...view.milestones, ...view.tickets].flatMap(({ id, reason }) =>
    reason && (haltedIds.has(id) || askedIds.has(id)) ? { id, reason } : [],
  );
}

function describeStops(stops: ReturnType<typeof listStops>): string | null {
  const sentences = stops
    .slice(0, MAX_LISTED_STOPS)
    .map(({ id, reason }) => `${id}: ${toSingleLine(reason, MAX_STOP_LENGTH)}`);
  if (stops.length > MAX_LISTED_STOPS) sentences.push(`${stops.length - MAX_LISTED_STOPS} more have stopped.`);
  return sentences.join(' ') || null;
}

function describeAwaitedAction(state: PlanState, stops: ReturnType<typeof listStops>): string {
  const askedIds = new Set(state.decisions.map(({ task }) => task));
  const questionIds = state.decisions.map(({ id }) => id);
  const haltedIds = stops.flatMap(({ id }) => (askedIds.has(id) ? [] : id));
  const actions = [
    questionIds.length > 0 && `answer ${formatIds(questionIds)}`,
    haltedIds.length > 0 && `resume or unblock ${formatIds(haltedIds)}`,
  ];
  return `It waits for you to ${actions.filter(Boolean).join(', and to ')}.`;
}

const listReviewIds = ({ milestones }: UnexplainedView): string[] =>
  milestones.flatMap(({ id, status }) => (status === 'in_review' ? id : []));

function explainReview(view: UnexplainedView): PlanExplanation {
  const subject = view.goal ?? (formatIds(listReviewIds(view)) || 'a milestone');
  const continuation = view.status === 'blocked' ? ' The later milestones then start.' : '';
  return createExplanation(
    `Your review of ${subject} is pending.`,
    `It waits for you to merge or approve ${subject}, or to ask for changes.${continuation}`,
  );
}

function explainBlocked(state: PlanState, view: UnexplainedView): PlanExplanation {
  if (state.decisions.some(({ kind }) => kind === 'budget')) return explainBudget(state, view);
  const stops = listStops(state, view);
  if (stops.length > 0) return createExplanation(describeStops(stops), describeAwaitedAction(state, stops));
  const errors = describeErrors(view);
  if (errors) return createExplanation(errors, 'It waits for you to correct that, then continues at its next poll.');
  if (isOverBudget(state)) return explainBudget(state, view);
  if (listReviewIds(view).length > 0) return explainReview(view);
  const waiting = [...view.tickets, ...view.milestones].find(({ status, reason }) => status === 'todo' && reason);
  return createExplanation(
    waiting ? `${waiting.id}: ${waiting.reason}` : 'None of its remaining work can start.',
    'It waits for you to edit its files, or to cancel it.',
  );
}

function explainProgress(state: PlanState, view: UnexplainedView): PlanExplanation {
  if (state.deferred)
    return createExplanation(state.dayCap, 'forman continues tomorrow, or once you raise the day’s budget.');
  const stops = listStops(state, view);
  if (stops.length > 0)
    return createExplanation(describeStops(stops), `${describeAwaitedAction(state, stops)} The other work continues.`);
  const remainingCount = view.progress.todo + view.progress.in_progress + view.progress.blocked;
  const waiting = [...view.tickets, ...view.milestones].filter(({ status }) => status === 'in_progress');
  const [first] = remainingCount > 0 ? waiting.filter((item) => 'dependsOn' in item && !item.reason) : [];
  const outage = first ? undefined : waiting.find((item) => item.reason && ('dependsOn' in item || !remainingCount));
  return createExplanation(
    outage ? `${outage.id}: ${outage.reason}` : null,
    remainingCount > 0
      ? `forman builds ${formatCount(remainingCount, 'remaining ticket')}, and checks each milestone for your review.`
      : 'forman checks the milestones, then publishes them for your review.',
  );
}

function explainCancelled(state: PlanState, view: UnexplainedView): PlanExplanation {
  const milestone = view.milestones.find(({ id }) => id === state.cancelledMilestone);
  const subject = view.goal ? `Its goal ${view.goal}` : milestone ? `Its milestone ${milestone.id}` : 'It';
  const restart = `Starting it again builds all that is not merged, with a budget of ${formatUsd(view.budget_usd)}.`;
  return createExplanation(
    [`${subject} was cancelled.`, milestone?.reason].filter(Boolean).join(' '),
    view.goal
      ? `Nothing more happens unless you start ${view.goal} again.`
      : `Nothing more happens. ${view.faults.length > 0 ? 'It can start again once its files are valid.' : restart}`,
  );
}

function explainDone(view: UnexplainedView): PlanExplanation {
  const { cancelled } = view.progress;
  const omission = cancelled > 0 ? ` It ended without ${formatCount(cancelled, 'ticket')}.` : '';
  return createExplanation(
    `${view.goal ? `Its goal ${view.goal} was` : 'Its milestones were'} merged or approved.${omission}`,
    view.actions.includes('run') ? 'Starting it again builds the milestones that you added.' : 'Nothing more happens.',
  );
}

/** Why the plan waits or has stopped, and what happens next. */
export function explainPlan(state: PlanState | null, view: UnexplainedView): PlanExplanation {
  if (!state) {
    const errors = describeErrors(view);
    return createExplanation(errors, `It waits for you to ${errors ? 'correct its files' : 'start it'}.`);
  }
  if (view.status === 'cancelled') return explainCancelled(state, view);
  if (view.status === 'done') return explainDone(view);
  if (view.status === 'in_review') return explainReview(view);
  return view.status === 'blocked' ? explainBlocked(state, view) : explainProgress(state, view);
}

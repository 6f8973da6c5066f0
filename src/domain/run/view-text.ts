import { formatUsd } from '../text.js';
import { describeVerdict } from '../verification/verdict-display.js';
import { findApprovalDecision } from './plan-approval.js';
import type { Wait } from './regions.js';
import type { TakeoverView } from './takeover.js';
import { getReviewVerdict, isClosed, isClosing, isSettled, type RunView } from './view.js';

// Wording that several front ends share.

/** What a run waits for, as the object of "Waiting for". */
export const WAIT_SUBJECTS: Record<Wait['on'], string> = {
  tracker: 'the tracker',
  remote: 'the remote',
  'usage limit': 'the usage limit to reset',
  model: 'the model',
  settings: 'the settings',
};

export function getStatusLabel(view: RunView): string {
  if (isClosing(view)) return 'ending';
  if (view.takeover) return 'taken over';
  return view.rechecking ? 'checking again' : view.stage.replace('_', ' ');
}

/** One line of progress, such as "T-1: verifying" or "T-1 needs attention". */
export function describeRunStage(view: RunView): string {
  const verdict = !view.rechecking && getReviewVerdict(view);
  return verdict ? describeVerdict(view.ticket, verdict) : `${view.ticket}: ${getStatusLabel(view)}`;
}

/** What does not happen to the run while its engine is stopped. Null if it waits only for a command, which starts the engine. */
export function describeStoppedEngine(view: RunView): string | null {
  const prefix = 'The engine is not running, so';
  if (isClosed(view))
    return view.unsent_writes > 0 ? `${prefix} the tracker has not been told that the run ended.` : null;
  if (!isSettled(view) || view.waiting.length > 0) return `${prefix} this run does not advance.`;
  return view.stage === 'in_review' ? `${prefix} a merge, a comment or a CI result is not noticed.` : null;
}

/** The text that follows a run's cost. The budget of a goal or a milestone limits only its own sessions. */
export function describeRunBudget({ cost_usd, own_cost_usd, budget_usd }: RunView): string {
  const budget = `of ${formatUsd(budget_usd)}`;
  return cost_usd === own_cost_usd
    ? budget
    : `with its tickets (its own sessions: ${formatUsd(own_cost_usd)} ${budget})`;
}

/** Null unless the run is open, has a branch, and has no plan that awaits approval. */
export function formatTakeoverCommand(view: RunView): string | null {
  const { ticket, base, ending } = view;
  return base !== null && !ending && !findApprovalDecision(view) ? `forman takeover ${ticket}` : null;
}

export function describeTakeover(ticket: string, { task }: TakeoverView): string {
  return `You have taken over ${task ?? ticket}. \`forman resume ${ticket}\` hands it back, and \`forman takeover ${ticket}\` opens it again.`;
}

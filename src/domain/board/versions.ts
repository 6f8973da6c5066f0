import { UserError } from '../errors.js';
import type { PlanView } from '../plan/view.js';
import type { Run } from '../run/state.js';
import { isHalted, type RunView } from '../run/view.js';

// An action carries the version that the user saw. A version covers what a person bases an action on. It ignores progress
// and cost, which change too often for a click to keep up with.

export function getRunVersion(run: Run, view: RunView): string {
  const isWaitingForUser = isHalted(view) || view.phase === 'gate' || view.phase === 'closed';
  if (!isWaitingForUser) return run.key;
  const { stage, verdict } = view;
  return [run.key, stage, run.head, run.publishedCommit, verdict?.level, run.counters.decisions].join(' ');
}

export function getPlanVersion({ status, actions, budget_usd, tickets }: PlanView): string {
  const isStartable = actions.includes('run');
  return isStartable ? JSON.stringify([status, budget_usd, tickets.map(({ id, title }) => [id, title])]) : 'started';
}

/** Throws if the user saw another version of `name`. An undefined `seenVersion` accepts any. */
export function assertVersionSeen(name: string, version: string, seenVersion: string | undefined): void {
  if (seenVersion === undefined || seenVersion === version) return;
  throw new UserError('stale', `${name} has changed since this page showed it, so nothing was done. Look at it again.`);
}

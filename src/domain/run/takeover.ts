import type { Decision } from '../decision/decision.js';
import { rejectInput } from '../decision/validate-answer.js';
import type { Task } from '../task/task.js';
import type { CommandRejection } from '../versioned-state.js';
import { getProposedTasks } from './plan-approval.js';
import type { Takeover } from './regions.js';
import type { Run } from './state.js';
import { findTaskById, rejectUnknownTask } from './task-lookup.js';

export interface TakeoverCommand {
  kind: 'takeover';
  /** Defaults to the task that is already taken over, or else the one that most needs attention. */
  task?: string;
  path: string;
}

/** Tells a refresh which takeover to collect. */
export interface HandBackRequest {
  id: number;
  /** The task that receives the uncommitted changes. It is created afterwards if it does not exist. */
  task: string;
}

/** What the user did during a takeover. */
export interface HandBack extends HandBackRequest {
  commitCount: number;
  /** The first of the paths that the user changed, in a commit or not. */
  paths: string[];
  pathCount: number;
  hasUncommittedChanges: boolean;
  /** The refs that keep the user's stashes and other branches, which the run does not use. */
  otherRefs: string[];
}

export type TakeoverView = Pick<Takeover, 'task' | 'path' | 'since'>;

export const isTakenOver = ({ takeover }: Run): boolean => takeover?.status === 'held';

/** The user may answer such a decision during the takeover, so a resume must not apply its recommendation. */
export const isDecisionTakenOver = ({ takeover }: Run, { task }: Decision): boolean =>
  task !== null && task === takeover?.task;

/** Returns the unfinished task that most needs attention: a stopped one, then a running one, then any that has started. */
export function selectTakeoverTask({ tasks, phase }: Run): Task | undefined {
  if (phase.kind === 'planning') return undefined;
  const unfinished = tasks.filter(({ status }) => status !== 'done');
  return (
    unfinished.find(({ status }) => status === 'blocked' || status === 'failed') ??
    unfinished.find(({ status }) => status === 'in_progress') ??
    unfinished.find(({ startedAt }) => startedAt !== null) ??
    unfinished[0]
  );
}

export function validateTakeover(run: Run, { task }: TakeoverCommand): CommandRejection | null {
  const { id } = run.ticket;
  if (!run.base) return rejectInput(`${id} has no branch yet. Try again when \`forman status ${id}\` shows one.`);
  // A revision replaces the proposed tasks, and would lose the changes that were handed back to one.
  if (getProposedTasks(run).length > 0)
    return rejectInput(`The plan of ${id} is not approved yet. Run \`forman approve ${id} --detach\` first.`);
  return task && !findTaskById(run, task) ? rejectUnknownTask(run, task) : null;
}

/** The id of the task that commits changes which belong to no unfinished task. */
export const getTakeoverTaskId = (ticket: string, takeoverId: number): string => `${ticket}.takeover${takeoverId}`;

export function getHandBackRequest({ takeover, tasks, ticket, phase }: Run): HandBackRequest | undefined {
  if (!takeover) return undefined;
  // A new plan would drop the task, with the user's changes.
  const keptTasks = phase.kind === 'planning' ? [] : tasks;
  const task = keptTasks.find(({ id, status }) => id === takeover.task && status !== 'done');
  return { id: takeover.id, task: task?.id ?? getTakeoverTaskId(ticket.id, takeover.id) };
}

export function toTakeoverView(run: Run): TakeoverView | undefined {
  if (!run.takeover || !isTakenOver(run) || run.lifecycle.kind !== 'open') return undefined;
  const { task, path, since } = run.takeover;
  return { task, path, since };
}

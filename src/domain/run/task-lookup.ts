import { rejectInput } from '../decision/validate-answer.js';
import type { Task } from '../task/task.js';
import { toSingleLine } from '../text.js';
import type { CommandRejection } from '../versioned-state.js';
import type { Run } from './state.js';

const MAX_ID_LENGTH = 80;
const MAX_LIST_LENGTH = 300;

/** Finds a task by its id in any letter case. */
export function findTaskById({ tasks }: Run, id: string): Task | undefined {
  return tasks.find((task) => task.id.toLowerCase() === id.toLowerCase());
}

export function rejectUnknownTask({ ticket, tasks }: Run, id: string): CommandRejection {
  const taskIds = toSingleLine(tasks.map((task) => task.id).join(', '), MAX_LIST_LENGTH);
  return rejectInput(
    `${ticket.id} has no sub-task ${toSingleLine(id, MAX_ID_LENGTH)}. ${taskIds ? `It has ${taskIds}.` : 'It has not been planned yet.'}`,
  );
}

import { shrinkToFit, type TextLimit, truncateStrings } from '../payload-size.js';
import type { PlannedTask, TaskBrief } from './task.js';

/** Five kilobytes for each of the most sub-tasks that a plan can have. */
const MAX_PLAN_BYTES = 500_000;

export function shortenBrief<Brief extends TaskBrief>(brief: Brief, { maxBytes, maxItems }: TextLimit): Brief {
  const shortenList = (items: string[]): string[] =>
    items.length > maxItems ? [...items.slice(0, maxItems - 1), '…'] : items;
  const lists = {
    // A task with fewer declared files only risks a conflict, which is resolved.
    files: brief.files.slice(0, maxItems),
    definitionOfDone: shortenList(brief.definitionOfDone),
    testPlan: shortenList(brief.testPlan),
  };
  return truncateStrings({ ...brief, ...lists }, maxBytes);
}

/** Keeps every sub-task and dependency, and shortens the longest text until the plan fits in a run's state. */
export function limitPlanSize(plan: PlannedTask[]): PlannedTask[] {
  return shrinkToFit(plan, MAX_PLAN_BYTES, (tasks, limit) => tasks.map((task) => shortenBrief(task, limit)));
}

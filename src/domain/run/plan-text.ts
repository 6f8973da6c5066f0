import type { PlanTicket } from '../plan/plan.js';
import { isTaskOpen, type Task } from '../task/task.js';
import { formatCount, formatList, formatUsd, joinParagraphs, truncate } from '../text.js';
import { getProposedTasks } from './plan-approval.js';
import type { Run } from './state.js';

// The text of a plan, for the ticket's comments, the approval decision and the planner's revision.

/** The text is stored in the workflow's state, and repeated in the history at each attempt to post it. */
const MAX_PLAN_TEXT_LENGTH = 60_000;

/** A sub-task, or a ticket of a goal. */
interface PlanItem {
  heading: string;
  body: string;
}

const formatHeading = (id: string, title: string, dependsOn: string[]): string =>
  `${id}: ${title}${dependsOn.length > 0 ? ` (after ${dependsOn.join(', ')})` : ''}`;

const formatFiles = (files: string[]): string =>
  files.length > 0 ? `It expects to change ${files.map((file) => `\`${file}\``).join(', ')}.` : '';

const formatItems = (heading: string, items: string[]): string =>
  items.length > 0 ? `${heading}\n\n${formatList(items)}` : '';

function toTaskItem(task: Task): PlanItem {
  return {
    heading: formatHeading(task.id, task.goal, task.dependsOn),
    body: joinParagraphs(
      task.status === 'done' && 'The developer has skipped this sub-task.',
      task.notes,
      formatFiles(task.files),
      formatItems('It is done when:', task.definitionOfDone),
      formatItems('It is tested by:', task.testPlan),
    ),
  };
}

function toTicketItem({ id, title, dependsOn, description, files, needsPerson }: PlanTicket): PlanItem {
  return {
    heading: formatHeading(id, title, dependsOn),
    body: joinParagraphs(needsPerson && 'It needs a person.', formatFiles(files), description),
  };
}

const formatItemsInFull = (items: PlanItem[]): string =>
  joinParagraphs(...items.flatMap(({ heading, body }) => [`### ${heading}`, body]));

function formatTasks(summary: string, tasks: Task[]): string {
  const items = tasks.map(toTaskItem);
  const fullText = joinParagraphs(summary, formatItemsInFull(items));
  if (fullText.length <= MAX_PLAN_TEXT_LENGTH) return fullText;
  const headings = formatList(items.map(({ heading }) => truncate(heading, 500)));
  return joinParagraphs(`${summary} Their briefs are too long to post, and are under \`.forman/\`.`, headings);
}

export function formatPlanComment(tasks: Task[], isReplan: boolean): string {
  const count = formatCount(tasks.length, 'sub-task');
  return formatTasks(isReplan ? `The ticket changed, which adds ${count}.` : `The plan has ${count}.`, tasks);
}

/** One sentence about the plan that awaits approval. */
export function summarizeProposal(run: Run): string {
  const tickets = run.planApproval?.split?.tickets;
  if (tickets) return `The split into ${formatCount(tickets.length, 'ticket')} awaits your approval.`;
  const { length } = getProposedTasks(run).filter(isTaskOpen);
  return length > 0
    ? `The plan of ${formatCount(length, 'sub-task')} awaits your approval.`
    : 'The planner found that the branch needs no more sub-tasks, which awaits your approval.';
}

/** The plan that awaits approval, with the cost so far. */
export function formatProposal(run: Run): string {
  const summary = `${summarizeProposal(run)} Cost so far: ${formatUsd(run.costUsd, run.costEstimated)}.`;
  return run.planApproval?.split
    ? joinParagraphs(summary, formatPreviousPlan(run))
    : formatTasks(summary, getProposedTasks(run));
}

/** The whole text of the latest unapproved plan. Empty if there is none. */
export function formatPreviousPlan(run: Run): string {
  return formatItemsInFull(run.planApproval?.split?.tickets.map(toTicketItem) ?? getProposedTasks(run).map(toTaskItem));
}

import { renderInlineMarkdown } from '../review-report/markdown-inline.js';
import type { Task, TaskStatus } from '../task/task.js';
import { formatList, formatSection, joinParagraphs, toSingleLine } from '../text.js';
import { joinVerdictReasons, VERDICT_LABELS } from '../verification/verdict.js';
import type { TaskView } from './task-view.js';
import { getReviewVerdict, type RunView, selectInboxDecisions } from './view.js';

const CHECKBOXES: Record<TaskStatus, string> = { pending: ' ', in_progress: '~', done: 'x', blocked: '!', failed: '!' };

/** A short explanation of the task's status, or null if it needs none. */
export function describeTaskStatus(task: TaskView, allTasks: TaskView[]): string | null {
  if (task.skipped) return 'skipped';
  if (task.status === 'done') return task.commit ? null : 'changed nothing';
  if (task.status === 'in_progress') return 'in progress';
  if (task.status !== 'pending') return `${task.status}: ${toSingleLine(task.blocked_reason ?? '')}`;
  const unmetIds = task.depends_on.filter((id) => allTasks.find((other) => other.id === id)?.status !== 'done');
  return unmetIds.length > 0 ? `waiting on ${unmetIds.join(', ')}` : null;
}

function formatTaskList(tasks: TaskView[]): string {
  const formatTask = (task: TaskView): string => {
    const status = describeTaskStatus(task, tasks);
    const cost = task.cost_usd ? `  $${task.cost_usd.toFixed(4)}` : '';
    return `[${task.skipped ? '-' : CHECKBOXES[task.status]}] \`${task.id}\` ${toSingleLine(task.goal)}${cost}${status ? `  (${status})` : ''}`;
  };
  return formatList(tasks.map(formatTask));
}

/** The text of `manifest.md`, and of the run's current details in the Temporal UI. */
export function renderManifest(view: RunView): string {
  const properties = [
    `status: \`${view.status}\``,
    `stage: \`${view.stage}\``,
    `branch: \`${view.branch}\``,
    `pulled at: ${view.pulled_at}`,
  ];
  if (view.pr_url) properties.push(`pull request: ${view.pr_url}`);
  if (view.status_reason) properties.push(`reason: ${renderInlineMarkdown([toSingleLine(view.status_reason)], 500)}`);
  properties.push(`next: ${view.next_step}`);
  const verdict = getReviewVerdict(view);
  if (verdict && view.regression_proof) properties.push(`regression proof: \`${view.regression_proof.status}\``);
  const decisions = selectInboxDecisions(view).map(
    ({ id, question, options }) => `\`${id}\` ${toSingleLine(question, 500)} (${options.join(' / ')})`,
  );
  return `${joinParagraphs(
    `# ${view.ticket}: ${view.title}`,
    verdict &&
      `**${VERDICT_LABELS[verdict.level]}.** ${renderInlineMarkdown([joinVerdictReasons(verdict)], 2000)}`.trimEnd(),
    formatList(properties),
    formatSection('Waiting for you', formatList(decisions)),
    formatSection(
      'Waiting',
      formatList(view.waiting.map(({ on, since, reason }) => `${on}, since ${since}: ${reason}`)),
    ),
    formatSection('Sub-tasks', formatTaskList(view.subtasks)),
    formatSection('Fixes', formatTaskList(view.fixes)),
    formatSection('Notes', formatList(view.notes)),
    `**Total: $${view.cost_usd.toFixed(4)}**${view.cost_estimated ? ', estimated from tokens' : ''}`,
  )}\n`;
}

export function renderBriefBody(task: Task): string {
  return joinParagraphs(
    formatSection('Files', formatList(task.files)),
    formatSection('Definition of done', formatList(task.definitionOfDone)),
    formatSection('Test plan', formatList(task.testPlan)),
    formatSection('Notes', task.notes),
  );
}

/** The text of a task's file: its brief, then its log. */
export function renderBrief(task: Task): string {
  return `${joinParagraphs(
    `# ${task.id}: ${task.goal}`,
    formatList([
      `status: \`${task.status}\`${task.isSkipped ? ' (skipped)' : ''}`,
      `depends on: ${task.dependsOn.join(', ') || 'nothing'}`,
    ]),
    renderBriefBody(task),
    formatSection('Guidance', formatList(task.guidance)),
    formatSection('Execution log', joinParagraphs(task.log, task.status !== 'done' && task.reason)),
  )}\n`;
}

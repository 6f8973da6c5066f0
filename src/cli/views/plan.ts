import { sortTopologically } from '../../domain/graph.js';
import { formatProgress, type PlanSummary } from '../../domain/plan/summary.js';
import type { ItemStatus, MilestoneView, PlanView, TicketView } from '../../domain/plan/view.js';
import type { UsageRow } from '../../domain/spending/usage-view.js';
import { formatCount, formatUsd, stripControlCharacters, toSingleLine } from '../../domain/text.js';
import { formatTable } from '../layout.js';
import { color } from '../output.js';
import { formatDecision } from './run.js';
import { formatUsageTable } from './usage.js';
import { formatVerdictLabel, formatVerdictReasons, VERDICT_COLORS } from './verdict.js';

const STATUS_ICONS: Record<ItemStatus, string> = {
  todo: color.dim('○'),
  in_progress: color.cyan('●'),
  blocked: color.yellow('!'),
  in_review: '◆',
  done: color.green('✓'),
  dropped: color.dim('–'),
  cancelled: color.dim('✗'),
};

const STATUS_LABELS: Record<PlanView['status'] | ItemStatus, string> = {
  draft: 'not started',
  todo: 'not started',
  in_progress: 'in progress',
  blocked: 'needs you',
  in_review: 'waiting for your review',
  done: 'done',
  dropped: 'dropped',
  cancelled: 'cancelled',
};

const MAX_INDENT = 8;

/** Flattens `tickets` in depth-first order of a tree where each ticket's parent is its deepest dependency. */
function flattenDependencyTree(tickets: TicketView[]): { ticket: TicketView; depth: number }[] {
  const graph = new Map(tickets.map(({ id, dependsOn }) => [id, dependsOn]));
  const positions = new Map<string, { depth: number; parent: string | undefined }>();
  const getDepth = (id: string | undefined): number => positions.get(id ?? '')?.depth ?? -1;
  for (const id of sortTopologically(graph)) {
    const [parent] = (graph.get(id) ?? [])
      .filter((dependency) => positions.has(dependency))
      .sort((a, b) => getDepth(b) - getDepth(a));
    positions.set(id, { depth: getDepth(parent) + 1, parent });
  }
  const listDescendants = (parent: string | undefined, depth: number): ReturnType<typeof flattenDependencyTree> =>
    tickets
      .filter(({ id }) => positions.get(id)?.parent === parent)
      .flatMap((ticket) => [{ ticket, depth }, ...listDescendants(ticket.id, depth + 1)]);
  return listDescendants(undefined, 0);
}

function formatGraphRows(tickets: TicketView[], critical: Set<string>): string[] {
  const rows = flattenDependencyTree(tickets).map(
    ({ ticket: { id, title, status, dependsOn, points, needsPerson, cost_usd, cost_estimated }, depth }) => {
      const edge = depth > 0 ? `${'  '.repeat(Math.min(depth, MAX_INDENT) - 1)}└ ` : '';
      const details = [
        (status === 'cancelled' || status === 'dropped') && STATUS_LABELS[status],
        cost_usd > 0 && formatUsd(cost_usd, cost_estimated),
        dependsOn.length > 0 && `after ${dependsOn.join(', ')}`,
        needsPerson && 'needs a person',
      ];
      const name = `  ${color.dim(edge)}${STATUS_ICONS[status]} ${id}${critical.has(id) ? '*' : ''} ${toSingleLine(title, 60)}`;
      return [name, color.dim(`${points} pt`), color.dim(details.filter(Boolean).join('; '))];
    },
  );
  return formatTable(rows);
}

export function formatMilestone(milestone: MilestoneView): string[] {
  const { id, title, status, explore, pr_url, branch, verdict, progress, cost_usd, cost_estimated } = milestone;
  const cost = cost_usd > 0 && formatUsd(cost_usd, cost_estimated);
  const details = [explore && 'explore', formatProgress(progress), STATUS_LABELS[status], cost, pr_url ?? branch]
    .filter(Boolean)
    .join(', ');
  const icon = verdict ? VERDICT_COLORS[verdict.level](STATUS_ICONS[status]) : STATUS_ICONS[status];
  const cells = [
    `${icon} ${color.bold(`${id} ${toSingleLine(title, 60)}`)}`,
    formatVerdictLabel(verdict),
    color.dim(stripControlCharacters(details)),
  ];
  return [cells.filter(Boolean).join('  '), ...formatVerdictReasons(verdict)];
}

export function formatPlanHeadline(summary: PlanSummary): string {
  const { slug, title, status, progress, cost_usd, cost_estimated, budget_usd } = summary;
  const [cost, budget] = [formatUsd(cost_usd, cost_estimated), formatUsd(budget_usd)];
  // The budget of a cancelled plan is that of its restart, which the next step quotes.
  const spending =
    status === 'draft' ? `budget ${budget}` : status === 'cancelled' ? `${cost} spent` : `${cost} of ${budget}`;
  return `${color.bold(`${slug}: ${toSingleLine(title, 60)}`)}  ${STATUS_LABELS[status]}  ${color.dim(`${formatProgress(progress)}, ${spending}`)}`;
}

function formatExplanation({ status_reason, next_step }: PlanSummary): string {
  return toSingleLine([status_reason, next_step].filter(Boolean).join(' '), 1500);
}

export const formatPlanListing = (summary: PlanSummary): string[] => [
  formatPlanHeadline(summary),
  `  ${formatExplanation(summary)}`,
];

/** Formats why the plan has stopped and what happens next, with the commands that resolve it. */
export function formatRequiredActions(view: PlanView): string[] {
  const { slug, tickets, milestones, decisions, faults, notes, actions, status_reason } = view;
  const stopped = [...tickets, ...milestones.filter(({ progress }) => progress.blocked === 0)].filter(
    ({ status, run }) => status === 'blocked' && run !== null,
  );
  const hasBudgetDecision = decisions.some(({ kind }) => kind === 'budget');
  return [
    ...faults.map((error) => `${color.red('Error:')} ${stripControlCharacters(error)}`),
    ...notes.filter((note) => !status_reason || !note.startsWith(status_reason)).map(stripControlCharacters),
    ...(hasBudgetDecision ? [] : stopped).map(
      ({ run, reason }) => `${run} has stopped: ${toSingleLine(reason ?? '', 300)} See \`forman status ${run}\`.`,
    ),
    formatExplanation(view),
    ...decisions.flatMap(formatDecision),
    ...decisions.slice(0, 1).map(({ id }) => color.dim(`Answer with \`forman answer ${id} TEXT\`.`)),
    ...(actions.includes('run') ? [color.dim(`\`forman plan run ${slug}\` starts it.`)] : []),
  ];
}

export function formatPlan(view: PlanView, usage: UsageRow[] = []): string[] {
  const critical = new Set(view.criticalPath);
  const points = view.tickets.reduce((sum, ticket) => sum + (critical.has(ticket.id) ? ticket.points : 0), 0);
  const formatMilestoneRows = (id: string): string[] =>
    formatGraphRows(
      view.tickets.filter(({ milestone }) => milestone === id),
      critical,
    );
  return [
    formatPlanHeadline(view),
    ...view.milestones.flatMap((milestone) => [
      '',
      ...formatMilestone(milestone),
      ...formatMilestoneRows(milestone.id),
    ]),
    '',
    ...(usage.length > 0 ? [...formatUsageTable(usage), ''] : []),
    ...(critical.size > 0
      ? [`* Critical path: ${view.criticalPath.join(' → ')} (${formatCount(points, 'point')})`]
      : []),
    ...formatRequiredActions(view),
  ];
}

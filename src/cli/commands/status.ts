import type { ClientContext } from '../../client/context.js';
import { readRecentLog } from '../../client/runs/logs.js';
import {
  type EngineStatus,
  findWorkflowUrl,
  getStatusWithSpending,
  type StatusReport,
} from '../../client/runs/status.js';
import { listTicketProblems } from '../../client/runs/ticket-problems.js';
import { selectQuestions } from '../../domain/decision/decision.js';
import { isClosed, isHalted, type RunView } from '../../domain/run/view.js';
import { describeRunBudget } from '../../domain/run/view-text.js';
import { summarizeUsage } from '../../domain/spending/usage-text.js';
import type { UsageRow } from '../../domain/spending/usage-view.js';
import type { DaySpending } from '../../domain/spending/view.js';
import { formatUsd, stripControlCharacters, toSingleLine } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { color, formatTime, getTerminalWidth, printProgress } from '../output.js';
import { formatPlanListing } from '../views/plan.js';
import { formatDecision, formatNextSteps, formatRunVerdict } from '../views/run.js';
import { formatDaySpending } from '../views/spending.js';
import { formatRunHeading, formatTaskRows, type LatestLogEntries, recordLogEntries } from '../views/tasks.js';
import { formatTicketRows } from '../views/tickets.js';
import { formatUsageTable } from '../views/usage.js';

const MAX_CLOSED_RUNS_SHOWN = 5;
const MAX_PROBLEMS_SHOWN = 10;

export function formatEngineStatus(context: ClientContext, { running, address }: EngineStatus): string {
  const uiUrl = findWorkflowUrl(context);
  return running ? `Engine: running at ${address}${uiUrl ? `, UI at ${uiUrl}` : ''}` : 'Engine: stopped';
}

function formatRunDetails(state: RunView, activity: LatestLogEntries): string[] {
  const width = getTerminalWidth(process.stdout);
  const base = state.base ? `, for ${stripControlCharacters(state.base)}` : '';
  const stacked = state.stacked_on.length > 0 ? `, stacked on ${state.stacked_on.join(', ')}` : '';
  const source = state.tracker === 'plan' ? 'part of a plan' : `${state.tracker} tracker`;
  const { cost_usd: amount, cost_estimated: estimated } = state;
  const cost = `${formatUsd(amount, estimated)} ${describeRunBudget(state)}${estimated ? ', estimated from tokens' : ''}`;
  return [
    ...formatRunVerdict(state),
    formatRunHeading(state, '', width),
    color.dim(`${state.branch}${base}${stacked}; ${source}; pulled ${formatTime(state.pulled_at)}; ${cost}`),
    ...formatTaskRows(state, activity, width, false),
    ...formatUsageTable(state.usage),
    ...state.notes.map((note) => toSingleLine(note, 500)),
    ...(isHalted(state) ? [] : selectQuestions(state).flatMap(formatDecision)),
    ...formatNextSteps(state),
  ];
}

function formatOverview({ tickets, picking }: StatusReport): string[] {
  const ended = tickets.filter(isClosed);
  const trackers = [...new Set(tickets.map(({ tracker }) => tracker))].filter((tracker) => tracker !== 'plan');
  const hidden = new Set(ended.slice(0, -MAX_CLOSED_RUNS_SHOWN));
  const paused =
    picking.paused &&
    `Picking is paused since ${formatTime(picking.paused.since)}: ${toSingleLine(picking.paused.reason, 300)}`;
  return [
    ...(tickets.length > 0
      ? formatTicketRows(
          tickets.filter((state) => !hidden.has(state)),
          getTerminalWidth(process.stdout),
        )
      : ['No runs here yet. `forman push "…"` files a ticket, and `forman pull` works it.']),
    ...(hidden.size > 0 ? [color.dim(`… and ${hidden.size} that ended earlier`)] : []),
    ...(tickets.some((state) => isHalted(state) && selectQuestions(state).length > 0)
      ? ['`forman inbox` shows what the halted ones need.']
      : []),
    ...(trackers.length > 0 ? [color.dim(`Tracker: ${trackers.join(', ')}`)] : []),
    ...(picking.on ? [paused || 'Picking is on. `forman watch --stop` turns it off.'] : []),
    ...picking.faults.map((error) => `From the last poll: ${toSingleLine(error, 300)}`),
  ];
}

const formatUsageLine = (usage: UsageRow[]): string[] =>
  usage.some(({ sessions }) => sessions > 0) ? [color.dim(`All runs: ${summarizeUsage(usage)}`)] : [];

function formatSpendingLines({ spending, picking }: StatusReport & { spending: DaySpending | null }): string[] {
  if (!spending) return [];
  const reason = spending.paused?.reason;
  return [formatDaySpending(spending), ...(reason && reason !== picking.paused?.reason ? [color.yellow(reason)] : [])];
}

function formatTicketProblems(problems: string[]): string[] {
  const hiddenCount = problems.length - MAX_PROBLEMS_SHOWN;
  return [
    ...problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => color.yellow(toSingleLine(problem, 1000))),
    ...(hiddenCount > 0 ? [color.dim(`… and ${hiddenCount} more, which \`forman next\` lists`)] : []),
  ];
}

export async function showStatus(flags: GlobalFlags, id?: string): Promise<void> {
  const context = await createCommandContext(flags);
  const problems = await listTicketProblems(context, id);
  // A held ticket has no run, for which `getStatus` throws.
  if (id !== undefined) for (const problem of problems) printProgress(problem);
  const currentStatus = await getStatusWithSpending(context, id);
  const readLatestEntries = ({ ticket }: RunView): LatestLogEntries =>
    recordLogEntries(new Map(), currentStatus.engine.running ? readRecentLog(context, ticket, 100) : []);
  const stalled = currentStatus.stalled.length > 0 || (!currentStatus.engine.running && currentStatus.picking.on);
  printResult(flags, { ...currentStatus, problems }, () => [
    ...(id === undefined
      ? [
          ...formatOverview(currentStatus),
          ...currentStatus.plans.filter(({ actions }) => actions.includes('cancel')).flatMap(formatPlanListing),
          ...formatUsageLine(currentStatus.usage),
          ...formatSpendingLines(currentStatus),
          ...formatTicketProblems(problems),
        ]
      : currentStatus.tickets.flatMap((state) => formatRunDetails(state, readLatestEntries(state)))),
    ...(id === undefined ? [] : currentStatus.stalled.map(({ reason }) => color.yellow(reason))),
    color.dim(formatEngineStatus(context, currentStatus.engine)) +
      (stalled ? color.yellow(', so nothing is moving. `forman up` continues.') : ''),
  ]);
}

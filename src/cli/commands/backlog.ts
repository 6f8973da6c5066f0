import type { ClientContext } from '../../client/context.js';
import { callOperation } from '../../client/rpc/client.js';
import { createRequestId } from '../../client/rpc/request-id.js';
import type { SelectionFlags } from '../../client/runs/backlog.js';
import { getEngineStatus } from '../../client/runs/status.js';
import { type DrainProgress, followDispatcher } from '../../client/watch/follow-dispatcher.js';
import { getReviewVerdict, isHalted, isSettled, type RunView } from '../../domain/run/view.js';
import { describeRunStage } from '../../domain/run/view-text.js';
import { formatCount, formatDuration, formatUsd, toSingleLine } from '../../domain/text.js';
import { VERDICT_LEVELS, type VerdictLevel } from '../../domain/verification/evidence.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { formatTable } from '../layout.js';
import { color, EXIT_CODES, formatTime, getTerminalWidth, isTerminal, printProgress } from '../output.js';
import { formatNothingReady, formatProposalHint, formatWaitingTickets } from '../views/backlog.js';
import { isModelRejected, printWaits } from '../views/follow-run.js';
import { openScreen } from '../views/screen.js';
import { formatTicketRows } from '../views/tickets.js';

export async function showNextTickets(flags: GlobalFlags & SelectionFlags): Promise<void> {
  const next = await callOperation(await createCommandContext(flags), 'listNextTickets', {
    any: flags.any,
    stack: flags.stack,
  });
  for (const problem of next.problems) printProgress(problem);
  const { ready, waiting, titles, tracker } = next;
  printResult(flags, next, () => {
    if (ready.length + waiting.length === 0) return formatNothingReady(tracker, []);
    return [
      color.bold(
        ready.length > 0
          ? `Ready in the ${tracker} tracker, in pick order:`
          : `No ticket can start in the ${tracker} tracker.`,
      ),
      ...formatTable(ready.map((id) => [`  ${id}`, toSingleLine(titles[id] ?? '', 100)])),
      ...(waiting.length > 0 ? [color.bold('Waiting:'), ...formatWaitingTickets(waiting, waiting.length)] : []),
    ];
  });
}

export async function watchBacklog(flags: GlobalFlags & SelectionFlags & { stop?: boolean }): Promise<void> {
  const context = await createCommandContext(flags);
  const on = !flags.stop;
  const { tracker, problems, shared, cursor } = await callOperation(context, 'setPicking', {
    mode: 'watch',
    on,
    any: flags.any,
    stack: flags.stack,
    requestId: createRequestId(),
  });
  for (const problem of problems) printProgress(problem);
  await followDispatcher(context, { cursor, shared }, null);
  printResult(flags, { watching: on, tracker }, () =>
    on
      ? [
          `Picking tickets from the ${tracker} tracker in the background. \`forman status\` shows them, and \`forman watch --stop\` stops.`,
          ...formatProposalHint(context),
        ]
      : [
          `Picking has stopped. Runs in flight go on${getEngineStatus(context).running ? '' : ' when the engine next starts'}.`,
        ],
  );
}

const isDrainCostEstimated = ({ tickets }: DrainProgress): boolean =>
  tickets.some(({ cost_estimated }) => cost_estimated);

const COUNT_FORMATTERS: Record<VerdictLevel, (count: number) => string> = {
  ready: (count) => `${count} ready for review`,
  needs_attention: (count) => `${count} ${count === 1 ? 'needs' : 'need'} attention`,
  draft: (count) => formatCount(count, 'draft'),
};

/** Counts the runs in review by verdict, and those that are done. Counts of zero are omitted. */
function formatResultCounts(tickets: RunView[]): string[] {
  const verdictCounts = VERDICT_LEVELS.flatMap((level) => {
    const count = tickets.filter((state) => getReviewVerdict(state)?.level === level).length;
    return count > 0 ? COUNT_FORMATTERS[level](count) : [];
  });
  const doneCount = tickets.filter(({ stage }) => stage === 'done').length;
  return doneCount > 0 ? [...verdictCounts, `${doneCount} done`] : verdictCounts;
}

function formatDrainSummary(drain: DrainProgress, startTime: number): string {
  const halted = drain.tickets.filter(isHalted).length;
  const parts = [
    ...formatResultCounts(drain.tickets),
    `${halted} halted`,
    formatUsd(drain.costUsd, isDrainCostEstimated(drain)),
    formatDuration(Date.now() - startTime),
  ];
  return `${formatCount(drain.tickets.length, 'ticket')}: ${parts.join(', ')}`;
}

export async function drainBacklog(
  flags: GlobalFlags & SelectionFlags & { detach?: boolean; planOnly?: boolean },
  context: ClientContext,
): Promise<void> {
  const startTime = Date.now();
  const { tracker, problems, url, shared, cursor } = await callOperation(context, 'setPicking', {
    mode: 'drain',
    on: true,
    planOnly: flags.planOnly,
    any: flags.any,
    stack: flags.stack,
    requestId: createRequestId(),
  });
  for (const problem of problems) printProgress(problem);
  printProgress(`Working through the backlog of the ${tracker} tracker${url ? `: ${url}` : ''}`);
  if (flags.detach) {
    await followDispatcher(context, { cursor, shared }, null);
    return printResult(flags, { draining: true, tracker }, () => [
      'It goes on in the background. `forman status` shows how far it is.',
      ...formatProposalHint(context),
    ]);
  }

  const screen = await openScreen(
    'The backlog continues in the background. `forman pull --all` follows it again, and `forman watch --stop` stops the picking.',
  );
  const renderProgress = (progress: DrainProgress): void => {
    if (progress.pause)
      screen.printOnce(
        `Picking is paused since ${formatTime(progress.pause.since)}: ${progress.pause.reason}`,
        progress.pause.since,
      );
    for (const state of progress.tickets) {
      printWaits(screen, state);
      if (!isTerminal) screen.printIfChanged(describeRunStage(state), state.ticket);
    }
    screen.draw((width) => [
      color.bold(formatDrainSummary(progress, startTime)),
      ...formatTicketRows(
        progress.tickets.filter((state) => !isSettled(state) || isHalted(state)),
        width,
      ),
    ]);
  };
  const isRejected = (state: RunView): boolean => isModelRejected(state, startTime);
  const result = await followDispatcher(context, { cursor, shared }, renderProgress, isRejected).finally(() => {
    // Clear the live region, because the final summary repeats its content.
    screen.draw(() => []);
    screen.close();
  });
  const { tickets, waiting } = result;
  const halted = tickets.filter(isHalted).map(({ ticket }) => ticket);
  const hasRejection = tickets.some(isRejected);
  printResult(flags, { tickets, halted, waiting, cost_usd: result.costUsd }, () => {
    if (tickets.length === 0) return [...formatNothingReady(tracker, waiting), ...formatProposalHint(context)];
    return [
      ...formatTicketRows(tickets, getTerminalWidth(process.stdout)),
      ...(waiting.length > 0 ? ['Not started:', ...formatWaitingTickets(waiting)] : []),
      color.bold(formatDrainSummary(result, startTime)),
      ...(halted.length > 0 ? ['`forman inbox` shows what the halted ones need.'] : []),
      ...(hasRejection ? ['forman keeps trying in the background. `forman inbox` shows the remedy.'] : []),
      ...formatProposalHint(context),
    ];
  });
  if (halted.length > 0 || hasRejection) process.exitCode = EXIT_CODES.halted;
}

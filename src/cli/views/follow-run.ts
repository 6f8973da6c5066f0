import type { ClientContext } from '../../client/context.js';
import type { RunAttachment } from '../../client/runs/attach.js';
import { type LogEntry, readRecentLog, tailLog } from '../../client/runs/logs.js';
import { readPullRequestText } from '../../client/runs/status.js';
import { findDeferralReason } from '../../client/watch/follow-plan.js';
import { followRun } from '../../client/watch/follow-run.js';
import type { Wait } from '../../domain/run/regions.js';
import { getReviewVerdict, isClosing, isHalted, isSettled, isWorking, type RunView } from '../../domain/run/view.js';
import { getStatusLabel } from '../../domain/run/view-text.js';
import { formatCount, formatDuration, shortenCommit, stripControlCharacters, toSingleLine } from '../../domain/text.js';
import { VERDICT_LABELS } from '../../domain/verification/verdict.js';
import { type GlobalFlags, printResult } from '../invocation.js';
import { EXIT_CODES, isTerminal } from '../output.js';
import { printReceipt } from './receipt.js';
import { describeWait, formatNextSteps, formatOptionalCost, formatRunOutcome, formatRunVerdict } from './run.js';
import { openScreen, type Screen } from './screen.js';
import { formatRunHeading, formatTaskRows, type LatestLogEntries, recordLogEntries } from './tasks.js';

/** How long a command follows a run whose git remote is unreachable. The run itself keeps retrying. */
const OUTAGE_TIMEOUT_MS = 45_000;

/** A rejection before `since` is ignored, because the credentials may have been corrected. */
export const isModelRejected = ({ waiting }: RunView, since: number): boolean =>
  waiting.some(({ rejected_at }) => rejected_at !== undefined && Date.parse(rejected_at) >= since);

/** Whether a command that started at `since` stops following the run, because its wait needs a person. */
export function shouldStopFollowing(state: RunView, since: number): boolean {
  const hasTimedOut = (wait: Wait): boolean =>
    wait.on === 'remote' && Date.now() - Math.max(since, Date.parse(wait.since)) > OUTAGE_TIMEOUT_MS;
  return isModelRejected(state, since) || state.waiting.some(hasTimedOut);
}

export function printWaits(screen: Screen, state: RunView): void {
  for (const wait of state.waiting)
    screen.printOnce(
      `${state.ticket}: ${describeWait(wait)}`,
      `${state.ticket}${wait.on}${wait.on === 'usage limit' ? wait.until : wait.since}`,
    );
}

export function printDeferral(screen: Screen, deferral: string | null): void {
  if (deferral) screen.printOnce(deferral, `deferred on ${new Date().toDateString()}`);
}

/** Prints one line per task or phase change, for output that is not a terminal. */
function printStateChanges(screen: Screen, state: RunView, since: number): void {
  const { ticket, subtasks, fixes } = state;
  if (subtasks.length > 0 && subtasks.every(({ attempts }) => attempts === 0))
    screen.printOnce(
      `${ticket}: the plan has ${formatCount(subtasks.filter(({ skipped }) => !skipped).length, 'sub-task')}`,
    );
  for (const { id, goal, status, attempts, commit, cost_usd, blocked_reason, finished_at, skipped } of [
    ...subtasks,
    ...fixes,
  ]) {
    // Skip tasks that finished before `since`, which would otherwise appear to have run again.
    if (finished_at && Date.parse(finished_at) < since) continue;
    const detail =
      status === 'done' && !skipped
        ? [commit ? shortenCommit(commit) : 'no change', formatOptionalCost(cost_usd, state.cost_estimated)]
            .filter(Boolean)
            .join(', ')
        : toSingleLine(blocked_reason ?? goal);
    if (status !== 'pending')
      screen.printOnce(
        `${id} ${status === 'in_progress' ? 'started' : skipped ? 'skipped' : status}: ${detail}`,
        `${id}${status}${attempts}`,
      );
  }
  if (state.rechecking) screen.printOnce(`${ticket}: ${getStatusLabel(state)}`);
  if (isWorking(state) && state.stage !== 'building' && state.stage !== 'waiting')
    screen.printOnce(`${ticket}: ${getStatusLabel(state)}`, `${state.stage}${fixes.length}`);
}

/** Prints the log entries of worktree setup and checks, which can take minutes without a state change. */
function printSlowSteps(screen: Screen, ticket: string, entries: LogEntry[]): void {
  for (const { at, source, text } of entries)
    if (source === 'checks' || text.startsWith('setting up a worktree'))
      screen.printOnce(`${source.startsWith(ticket) ? source : `${ticket} ${source}`}: ${text}`, at + source + text);
}

function renderFrame(state: RunView, activity: LatestLogEntries, width: number): string[] {
  const details = [
    formatDuration(Date.now() - Date.parse(state.pulled_at)),
    formatOptionalCost(state.cost_usd, state.cost_estimated),
  ];
  return [
    formatRunHeading(state, details.filter(Boolean).join('  '), width),
    ...formatTaskRows(state, activity, width, true),
  ];
}

/** Displays progress until the run settles or its wait needs a person. Omits tasks that finished before `since`. */
export async function showRunProgress(
  context: ClientContext,
  run: RunAttachment,
  interruptMessage: string | null,
  since: number = performance.timeOrigin,
): Promise<RunView> {
  const screen = await openScreen(interruptMessage);
  const readNewEntries = tailLog(context, run.ticket, 'now');
  const activity = recordLogEntries(new Map(), readRecentLog(context, run.ticket, 100));
  const renderProgress = (state: RunView): void => {
    for (const note of state.notes) screen.printOnce(note);
    printWaits(screen, state);
    printDeferral(screen, findDeferralReason(context, state));
    if (isTerminal)
      return screen.draw((width) => renderFrame(state, recordLogEntries(activity, readNewEntries()), width));
    printSlowSteps(screen, run.ticket, readNewEntries());
    printStateChanges(screen, state, since);
  };
  return followRun(
    context,
    run,
    renderProgress,
    (state) => isSettled(state) || shouldStopFollowing(state, since),
  ).finally(screen.close);
}

/** Without a pull request, the user needs its description to open one. It is omitted if its verdict is outdated. */
function formatDescription(context: ClientContext, state: RunView): string[] {
  const verdict = getReviewVerdict(state);
  if (!verdict || state.pr_url) return [];
  const description = readPullRequestText(context, state.ticket);
  const isCurrent = description?.includes(`**${VERDICT_LABELS[verdict.level]}.**`);
  return description && isCurrent ? ['', stripControlCharacters(description).trim(), ''] : [];
}

export async function followRunUntilSettled(
  flags: GlobalFlags,
  context: ClientContext,
  run: RunAttachment,
): Promise<void> {
  const { ticket } = run;
  const interruptMessage = `${ticket} continues in the background. \`forman pull --ticket ${ticket}\` follows it again, and \`forman cancel ${ticket}\` ends it.`;
  printReceipt(flags, run.cursor);
  const state = await showRunProgress(context, run, interruptMessage);
  printResult(flags, { ...state, run_url: run.url, receipt: run.cursor?.receipt }, () => [
    ...formatRunVerdict(state),
    ...formatDescription(context, state),
    ...formatNextSteps(state),
    ...(isWorking(state) ? ['forman keeps trying in the background.'] : []),
  ]);
  if (isHalted(state) || isWorking(state) || state.stage === 'cancelled') process.exitCode = EXIT_CODES.halted;
}

/** Returns as soon as the run has processed the request. */
export async function waitForAcknowledgement(
  flags: GlobalFlags,
  context: ClientContext,
  run: RunAttachment,
): Promise<void> {
  printReceipt(flags, run.cursor);
  const state = await followRun(
    context,
    run,
    () => {},
    // If the request ends the run, wait until the run is closed.
    (view) => !isClosing(view),
  );
  const hint =
    state.own_cost_usd >= state.budget_usd
      ? `\`forman resume ${run.ticket} --budget USD\` sets a new budget.`
      : `${run.ticket} is running in the background. \`forman pull --ticket ${run.ticket}\` follows it.`;
  const backgroundLines = [hint, `Next: ${state.next_step}`];
  printResult(flags, { ...state, run_url: run.url, receipt: run.cursor?.receipt }, () =>
    isWorking(state) ? backgroundLines : formatRunOutcome(state),
  );
}

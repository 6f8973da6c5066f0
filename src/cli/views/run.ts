import { getChoices } from '../../domain/decision/choices.js';
import type { Decision } from '../../domain/decision/decision.js';
import { selectQuestions } from '../../domain/decision/decision.js';
import { findApprovalDecision } from '../../domain/run/plan-approval.js';
import type { Wait } from '../../domain/run/regions.js';
import type { TaskView } from '../../domain/run/task-view.js';
import { getReviewVerdict, isClosed, isClosing, isHalted, isWorking, type RunView } from '../../domain/run/view.js';
import { describeTakeover, getStatusLabel, WAIT_SUBJECTS } from '../../domain/run/view-text.js';
import { formatUsd, stripControlCharacters, toSingleLine } from '../../domain/text.js';
import { describeVerdict } from '../../domain/verification/verdict-display.js';
import { indentText } from '../layout.js';
import { color, formatTime } from '../output.js';
import { formatProofSummary, formatVerdictReasons, VERDICT_COLORS } from './verdict.js';

export function formatStatusLabel(state: RunView): string {
  const verdict = getReviewVerdict(state);
  if (verdict) return VERDICT_COLORS[verdict.level](getStatusLabel(state));
  const colorize = isHalted(state)
    ? color.yellow
    : isWorking(state)
      ? color.cyan
      : state.stage === 'cancelled'
        ? color.dim
        : color.green;
  return colorize(getStatusLabel(state));
}

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

export function formatTaskIcon(status: TaskView['status'], animate: boolean): string {
  if (status === 'in_progress')
    return color.cyan(animate ? (SPINNER_FRAMES[Math.floor(Date.now() / 200) % SPINNER_FRAMES.length] ?? '') : '~');
  return { pending: color.dim('·'), done: color.green('✓'), blocked: color.yellow('!'), failed: color.red('✗') }[
    status
  ];
}

export function formatTaskProgress({ subtasks }: RunView): string {
  return subtasks.length > 0
    ? `${subtasks.filter(({ status, skipped }) => status === 'done' && !skipped).length}/${subtasks.length}`
    : '';
}

export const formatOptionalCost = (amount: number | null | undefined, estimated?: boolean): string =>
  amount ? formatUsd(amount, estimated) : '';

export function describeWait({ on, since, until, reason }: Wait): string {
  if (on === 'settings') return `Waiting since ${formatTime(since)}: ${toSingleLine(reason, 500)}`;
  const timeText =
    on === 'usage limit'
      ? `until ${formatTime(until)}`
      : `for ${WAIT_SUBJECTS[on]} since ${formatTime(since)}, next try ${formatTime(until)}`;
  return `Waiting ${timeText}: ${toSingleLine(reason, 300)}`;
}

/** Quotes a label whose spacing would be lost on one line. */
const formatLabel = (label: string): string =>
  toSingleLine(label, label.length) === label ? label : stripControlCharacters(JSON.stringify(label));

export function formatDecision(decision: Decision): string[] {
  const { id, kind, question, deadline } = decision;
  const choices = getChoices(decision).map(
    (choice) =>
      `    --option ${choice.id}${choice.action !== 'answer' && choice.id === choice.label ? '' : `: ${formatLabel(choice.label)}`}${choice.recommended ? color.dim(' (recommended)') : ''}`,
  );
  const deadlineLines = deadline ? [color.dim(`    The recommendation is taken at ${formatTime(deadline)}.`)] : [];
  return [`  ${color.bold(id)}  ${color.yellow(kind)}`, indentText(question, '    '), ...choices, ...deadlineLines];
}

const formatCostSuffix = ({ cost_usd, cost_estimated }: RunView): string =>
  cost_usd ? color.dim(` (${formatUsd(cost_usd, cost_estimated)})`) : '';

/** The verdict, its reasons and the regression proof. No lines unless the run is in review. */
export function formatRunVerdict(state: RunView): string[] {
  if (state.stage !== 'in_review' || state.ending) return [];
  const { ticket, verdict, pr_url, branch } = state;
  const headline = verdict ? VERDICT_COLORS[verdict.level](describeVerdict(ticket, verdict)) : `${ticket} is in review`;
  return [
    `${headline}: ${pr_url ? stripControlCharacters(pr_url) : `branch ${branch}`}${formatCostSuffix(state)}`,
    ...formatVerdictReasons(verdict),
    ...formatProofSummary(state),
  ];
}

function formatReviewSteps({ ticket, pr_url, outcome, tracker }: RunView): string[] {
  const changes = `\`forman feedback ${ticket} TEXT\` asks for changes.`;
  if (pr_url) return [color.dim(changes)];
  const closing = tracker === 'local' ? ` Once you have merged it, \`forman done ${ticket}\` closes the ticket.` : '';
  return [
    `No pull request was opened: ${toSingleLine(outcome ?? '', 300)} Its description is in .forman/${ticket}/pull-request.md, and as a page in packet.html beside it.`,
    color.dim(changes + closing),
  ];
}

/** Formats the run's result and the commands that the user can run next. */
export function formatRunOutcome(state: RunView): string[] {
  return [...formatRunVerdict(state), ...formatNextSteps(state)];
}

/** The command that continues a paused run. Null if its plan has paused it. */
export const formatResumeHint = ({ ticket, actions }: RunView): string | null =>
  actions.includes('resume') ? `\`forman resume ${ticket}\` continues.` : null;

function describeHalt(state: RunView): string {
  if (state.stage === 'failed') return 'failed';
  return findApprovalDecision(state) ? 'is planned' : 'is blocked';
}

function formatHaltHint(state: RunView): string {
  const questions = selectQuestions(state);
  const [question] = questions;
  // A goal or milestone that is blocked by its tickets has no decision, and resuming it has no effect.
  if (!question) return toSingleLine(state.status_reason ?? '', 500);
  // Without a higher budget, a resumed run would stop again at once.
  const budgetDecision = questions.find(({ kind }) => kind === 'budget');
  if (budgetDecision) return `\`forman answer ${budgetDecision.id} USD\` sets a new budget.`;
  if (question.kind === 'plan')
    return `\`forman approve ${question.id}\` builds it, and \`forman feedback ${state.ticket} TEXT\` revises it.`;
  if (question.kind === 'declined')
    return `\`forman answer ${question.id} --option ID\` chooses. \`forman answer ${question.id} TEXT\` plans it anyway, with your text as guidance.`;
  if (question.kind === 'question')
    return `\`forman answer ${question.id} TEXT\` answers, as does \`--option ID\`. \`forman resume ${state.ticket}\` ${question.recommended ? 'takes the recommendation' : 'leaves the choice to the agent'}.`;
  return `\`forman resume ${state.ticket} [--note TEXT]\` continues, and \`forman answer ${question.id} TEXT\` answers.`;
}

function formatSkipHint({ subtasks, fixes }: RunView): string[] {
  const task = [...subtasks, ...fixes].find(({ can_skip, blocked_reason }) => can_skip && blocked_reason !== null);
  return task ? [color.dim(`\`forman skip ${task.id}\` goes on without that sub-task.`)] : [];
}

/** The part of `formatRunOutcome` that follows the verdict. */
export function formatNextSteps(state: RunView): string[] {
  const { ticket, stage } = state;
  const lines: string[] = [];
  if (isClosing(state)) lines.push(`${ticket} is ending. ${toSingleLine(state.outcome ?? '')}`);
  else if (state.takeover)
    lines.push(describeTakeover(ticket, state.takeover), `Worktree: ${stripControlCharacters(state.takeover.path)}`);
  else if (stage === 'paused')
    lines.push(`${ticket} is paused, and its work is kept. ${formatResumeHint(state) ?? ''}`.trimEnd());
  else if (isHalted(state)) {
    lines.push(
      `${color.yellow(`${ticket} ${describeHalt(state)}`)} and needs you.${formatCostSuffix(state)}`,
      ...selectQuestions(state).flatMap(formatDecision),
      formatHaltHint(state),
      ...formatSkipHint(state),
    );
  } else if (stage === 'in_review') lines.push(...formatReviewSteps(state));
  else if (isClosed(state)) {
    lines.push(`${ticket} is ${state.status}. ${toSingleLine(state.outcome ?? '')}`);
    if (!state.merged && state.subtasks.some(({ commit }) => commit))
      lines.push(`Its commits are on the branch ${state.branch}.`);
  }
  if (state.conflicts_with.length > 0)
    lines.push(
      `It conflicts with ${state.conflicts_with.join(', ')}. Suggested merge order: ${state.merge_order.join(', ')}.`,
    );
  const formatUnsentCount = (wait: Wait): string => (wait.on === 'tracker' ? ` (${state.unsent_writes} unsent)` : '');
  return [
    ...lines,
    ...state.waiting.map((wait) => describeWait(wait) + formatUnsentCount(wait)),
    `Next: ${state.next_step}`,
  ];
}

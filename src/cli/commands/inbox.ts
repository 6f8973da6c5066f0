import { buildInbox } from '../../client/runs/inbox.js';
import { getStatus } from '../../client/runs/status.js';
import type { Decision } from '../../domain/decision/decision.js';
import { isAnswerable } from '../../domain/decision/notices.js';
import { isPlanningDecision } from '../../domain/run/plan-approval.js';
import { isHalted, type RunView } from '../../domain/run/view.js';
import { toSingleLine, truncateMiddle } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { color } from '../output.js';
import { formatDecision, formatResumeHint } from '../views/run.js';
import { formatVerdictLabel, formatVerdictReasons } from '../views/verdict.js';

const MAX_QUESTION_LENGTH = 700;

function formatNotice({ id, question, options }: Decision): string {
  return `  ${id}  ${toSingleLine(question, 300)}${options.length === 0 ? '' : color.dim(` (${options.join(' or ')})`)}`;
}

function formatBlockingDecisions(decisions: Decision[], runs: Map<string, RunView>): string[] {
  const lines = decisions.flatMap((decision) => {
    const run = runs.get(decision.ticket);
    // Truncate, so that one long command output does not scroll the other decisions off the screen.
    const canTruncate = run && isHalted(run) && !isPlanningDecision(decision);
    const question = canTruncate ? truncateMiddle(decision.question, MAX_QUESTION_LENGTH) : decision.question;
    const [head, ...rest] = formatDecision({ ...decision, question });
    const truncationHint =
      question === decision.question ? [] : [color.dim(`    \`forman status ${decision.ticket}\` shows it all.`)];
    return [`${head}  ${color.dim(toSingleLine(run?.title ?? '', 50))}`.trimEnd(), ...rest, ...truncationHint];
  });
  const firstAnswerable = decisions.find(isAnswerable);
  const answerHint = `Answer with \`forman answer ${firstAnswerable?.id} --option ID\`, or with your own words instead of the flag.`;
  return [...lines, ...(firstAnswerable ? [color.dim(answerHint)] : [])];
}

const formatRunTitle = ({ ticket, title }: RunView): string => `  ${color.bold(ticket)}  ${toSingleLine(title)}`;

function formatPausedRuns(runs: RunView[]): string[] {
  const hint = runs.map(formatResumeHint).find(Boolean) ?? runs[0]?.next_step;
  return hint ? [...runs.map(formatRunTitle), color.dim(hint)] : [];
}

/** `runs` must be sorted by verdict. Each level gets a heading. */
function formatRunsInReview(runs: RunView[]): string[] {
  const lines = runs.flatMap((run, index) => [
    ...(index > 0 && run.verdict?.level === runs[index - 1]?.verdict?.level
      ? []
      : [color.bold(formatVerdictLabel(run.verdict) || 'In review')]),
    formatRunTitle(run),
    ...formatVerdictReasons(run.verdict, '    '),
    `    ${run.pr_url ? toSingleLine(run.pr_url, 500) : `branch ${run.branch}`}`,
  ]);
  return runs[0] ? [...lines, color.dim(`\`forman feedback ${runs[0].ticket} TEXT\` asks for changes.`)] : [];
}

const withHeading = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [color.bold(heading), ...lines] : [];

export async function showInbox(flags: GlobalFlags): Promise<void> {
  const context = await createCommandContext(flags);
  const currentStatus = await getStatus(context);
  const runs = new Map(currentStatus.tickets.map((state) => [state.ticket, state]));
  printResult(flags, buildInbox(context, currentStatus), ({ decisions, fyi }) => {
    const reviews = fyi.flatMap(({ kind, ticket }) => (kind === 'gate' && runs.get(ticket)) || []);
    return [
      ...(decisions.length + reviews.length === 0 ? ['Nothing needs you.'] : []),
      ...withHeading('Needs you now', formatBlockingDecisions(decisions, runs)),
      ...formatRunsInReview(reviews),
      ...withHeading(
        'Paused',
        formatPausedRuns(currentStatus.tickets.filter(({ stage, takeover }) => stage === 'paused' && !takeover)),
      ),
      ...withHeading('For your information', fyi.filter(({ kind }) => kind !== 'gate').map(formatNotice)),
      ...(currentStatus.stalled.length > 0
        ? [color.yellow('The engine is not running, so this list may be outdated. `forman up` starts it.')]
        : []),
    ];
  });
}

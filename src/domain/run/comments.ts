import { getChoices } from '../decision/choices.js';
import type { Decision } from '../decision/decision.js';
import { renderInlineMarkdown } from '../review-report/markdown-inline.js';
import type { Task } from '../task/task.js';
import { formatCount, formatList, formatUsd, joinParagraphs, shortenCommit, truncate } from '../text.js';
import { describeFinding, getBlockingFindings, type Review } from '../verification/evidence.js';
import { assessRun } from '../verification/verdict.js';
import { describeVerdict } from '../verification/verdict-display.js';
import type { ActiveBlocker } from './regions.js';
import { isMilestone } from './selectors.js';
import type { Run } from './state.js';

// The text of the comments that a run posts on its ticket.

const MAX_REASON_LENGTH = 500;

export function formatRetryComment({ id, reason }: Task): string {
  return `${id} gets a second try, on top of any work that the first left. ${truncate(reason ?? '', 1000)}`;
}

export function formatQuestionComment(decision: Decision): string {
  const choices = getChoices(decision);
  const optionHint = choices.length > 0 ? ` \`--option ID\` instead of TEXT selects an option.` : '';
  return joinParagraphs(
    `A question: ${decision.question}`,
    formatList(
      choices.map(({ id, label, recommended }) => `Option ${id}: ${label}${recommended ? ' (recommended)' : ''}`),
    ),
    `Answer with \`forman answer ${decision.id} TEXT\`, or with the comment \`/forman answer ${decision.id} TEXT\`.${optionHint}`,
  );
}

/** The comment for a planner's plan, question or decline. */
export function formatPlanningComment(decision: Decision): string {
  const { id, kind, question } = decision;
  if (kind === 'question') return formatQuestionComment(decision);
  return joinParagraphs(
    question,
    kind === 'plan'
      ? `To build it, comment \`/forman approve\` or run \`forman approve ${id}\`. To revise it, comment \`/forman\` and what should change.`
      : `To close the ticket, comment \`/forman done\`, and to end the run, \`/forman cancel\`. To plan it anyway, comment \`/forman\` and what the planner should know. \`forman answer ${id} TEXT\` takes the same answers.`,
  );
}

export function formatReviewComment(run: Run, review: Review, needsFix: boolean): string {
  const objection = needsFix ? 'sent the work back' : 'asked for changes, which get no fix round after a skip';
  const outcome = getBlockingFindings(review).length > 0 ? objection : 'approved the work';
  const counts = (['blocker', 'major', 'minor'] as const).flatMap((level) => {
    const { length } = review.findings.filter(({ severity }) => severity === level);
    if (length === 0) return [];
    return level === 'blocker' ? formatCount(length, level) : `${length} ${level}`;
  });
  const total = `${formatCount(review.findings.length, 'finding')}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}`;
  return joinParagraphs(
    `Review ${run.reviews.length} ${outcome}, with ${total}.`,
    run.policy.notes === 'full' && formatList(review.findings.map(describeFinding)),
  );
}

export function formatHaltComment(run: Run, { kind, status, reason }: ActiveBlocker): string {
  // The reason for a spent budget names its own command, and a resume without a new budget would stop again.
  const hint =
    kind === 'budget'
      ? ''
      : ` To carry on, run \`forman resume ${run.ticket.id}\`, or comment here with \`/forman\` and what the agent should know.`;
  return joinParagraphs(
    `${status === 'blocked' ? 'Blocked' : 'Failed'}: ${reason}`,
    `Finished work is kept on \`${run.branch}\`.${hint}`,
  );
}

/** The verdict, where the work is, the reasons and the cost. `commit` is the published commit. */
function formatVerdict(run: Run, commit: string | null): string {
  const { pullRequest, branch } = run;
  const verdict = assessRun(run);
  const headline =
    'url' in pullRequest
      ? `${describeVerdict('The pull request', verdict)}: ${pullRequest.url}`
      : describeVerdict(`Branch \`${branch}\``, verdict);
  return joinParagraphs(
    commit ? `${headline} (commit ${shortenCommit(commit)})` : headline,
    formatList(verdict.reasons.map(({ message }) => renderInlineMarkdown([message], MAX_REASON_LENGTH))),
    // A milestone's own cost omits that of its tickets.
    run.costUsd > 0 && !isMilestone(run) && `Cost so far: ${formatUsd(run.costUsd, run.costEstimated)}.`,
  );
}

export function formatPublishedComment(run: Run, commit: string): string {
  const { pullRequest, ticket } = run;
  const reason = pullRequest.kind === 'unavailable' ? pullRequest.reason : '';
  return joinParagraphs(
    formatVerdict(run, commit),
    !('url' in pullRequest) &&
      `No pull request was opened: ${reason} Its description is in \`.forman/${ticket.id}/pull-request.md\`.`,
  );
}

/** The comment for a published run whose verdict level has changed. */
export function formatVerdictChangeComment(run: Run): string {
  return joinParagraphs(formatVerdict(run, run.publishedCommit), 'This replaces the earlier verdict.');
}

import { formatLineComment } from '../review/line-comment.js';
import type { FailedCheck, PullRequestFeedback } from '../run/pull-request.js';
import { formatCodeBlock, formatList, joinParagraphs, toSingleLine } from '../text.js';
import { type CheckResult, describeFinding, type Finding, type RegressionProof } from '../verification/evidence.js';
import type { TaskBrief } from './task.js';

export type FixBrief = Pick<TaskBrief, 'goal' | 'notes'>;

function describeBaseResult({ failsOnBase, baseComparison }: CheckResult): string {
  if (!failsOnBase) return '';
  if (!baseComparison) return ' It fails on the base branch too.';
  const newFailures = formatList(baseComparison.newFailures);
  return ` The base branch fails it too, and those failures can stay. These are new:\n\n${newFailures}`;
}

export function describeFailedCheck(check: CheckResult): string {
  const { command, output } = check;
  return joinParagraphs(
    `The check \`${command}\` failed.${describeBaseResult(check)}`,
    output.trim() && formatCodeBlock(output),
  );
}

/** `mergedBase` names the base branch if the checks ran on a merge with newer commits of it. */
export function createChecksFixBrief(failedChecks: CheckResult[], mergedBase: string | null): FixBrief {
  const commands = failedChecks.map(({ command }) => `\`${toSingleLine(command, 40)}\``).join(', ');
  const notes = joinParagraphs(
    'The checks ran twice, each time in a fresh checkout with only the committed files and the declared dependencies.',
    mergedBase &&
      `They ran with the newest commits of ${mergedBase}, which are now merged into this branch and may be the cause.`,
    ...failedChecks.map(describeFailedCheck),
  );
  return { goal: `Make ${commands} pass`, notes };
}

export function createProofFixBrief({ tests, explanation }: RegressionProof): FixBrief {
  return {
    goal: 'Write a test that fails without the change',
    notes: joinParagraphs(
      `The branch's new and edited tests were run against the base branch's source, without the rest of the change. ${explanation}`,
      formatList(tests),
      'Change or add a test, which the checks run, so that it asserts the behaviour that the ticket asks for: it must fail on the old source and pass on this branch. If that shows the change to be wrong, correct the change too.',
      'If no such test can exist, because the behaviour is unchanged, change nothing and say so in your summary.',
    ),
  };
}

export function createFindingsFixBrief(findings: Finding[], skippedTaskIds: string[] = []): FixBrief {
  return {
    goal: "Address the reviewer's findings",
    notes: joinParagraphs(
      'A reviewer read the branch and sent it back:',
      formatList(findings.map(describeFinding)),
      skippedTaskIds.length > 0 &&
        `Leave unfixed any finding that asks for the skipped work of ${skippedTaskIds.join(', ')}, and say so in your summary.`,
    ),
  };
}

export function createFeedbackFixBrief({ author, body, inline }: Omit<PullRequestFeedback, 'id'>): FixBrief {
  const [firstParagraph = ''] = (body.trim() || (inline[0]?.body ?? '')).split('\n\n');
  return {
    goal: `Address feedback: ${toSingleLine(firstParagraph, 80)}`,
    notes: joinParagraphs(
      `${author} reviewed the branch and asks for changes.`,
      body,
      ...inline.map(formatLineComment),
    ),
  };
}

/** Returns the person's own words in a feedback brief, without its introduction or the task that it concerns. */
export function getFeedbackText({ notes }: FixBrief): string {
  return notes.replace(/^.*\n*/, '').replace(/\n\nIt concerns .*$/, '');
}

export function createCiFixBrief(failures: (FailedCheck & { log: string })[]): FixBrief {
  const logs = failures.map(({ name, log }) =>
    joinParagraphs(`The CI check "${name}" failed.`, log && formatCodeBlock(log)),
  );
  return {
    goal: `Make CI pass: ${toSingleLine(failures.map(({ name }) => name).join(', '), 80)}`,
    notes: joinParagraphs(...logs),
  };
}

export function createPrePushFixBrief(output: string): FixBrief {
  return {
    goal: 'Make the pre-push hook pass',
    notes: joinParagraphs(
      "The repository's pre-push hook rejects this branch, and accepts it without the branch's changes. Correct the changes, and leave the hook and its configuration as they are.",
      formatCodeBlock(output),
    ),
  };
}

export function createMergeBrief(source: string): FixBrief {
  return { goal: `Merge ${source}`, notes: `This branch conflicts with ${source}, which it has to take in.` };
}

import type { TicketReview } from '../../client/review/ticket-review.js';
import { describeFileChange, type FileDiff } from '../../domain/review/diff.js';
import { type DiffLine, parseDiffLines } from '../../domain/review/diff-lines.js';
import type { ReviewEntry, ReviewQueue, StoppedRun } from '../../domain/review/queue.js';
import { formatEntryLabel, isWaitingEntry, splitQueue } from '../../domain/review/queue-display.js';
import { formatChangedPath, formatDiffSize } from '../../domain/review-report/diff-size.js';
import { formatUsd, shortenCommit, stripControlCharacters, toSingleLine } from '../../domain/text.js';
import { describeFinding } from '../../domain/verification/evidence.js';
import { color } from '../output.js';
import { describeProof, formatVerdictReasons, VERDICT_COLORS } from './verdict.js';

const INDENT = '     ';

function formatEntry(entry: ReviewEntry, marker: string): string[] {
  const { ticket, title, verdict, regression_proof, pr_url, branch } = entry;
  const colorLabel = isWaitingEntry(entry) ? color.yellow : VERDICT_COLORS[verdict.level];
  return [
    `${marker}${color.bold(ticket)}  ${toSingleLine(title)}`,
    `${INDENT}${colorLabel(formatEntryLabel(entry))}, ${formatUsd(entry.cost_usd, entry.cost_estimated)}`,
    ...formatVerdictReasons(verdict, INDENT),
    ...(regression_proof ? [INDENT + describeProof(regression_proof)] : []),
    INDENT + entry.order_reasons.join(' '),
    INDENT + (pr_url ? toSingleLine(pr_url, 500) : `branch ${branch}`),
  ];
}

function formatStoppedRun({ ticket, title, stage, reason }: StoppedRun): string[] {
  return [`  ${color.bold(ticket)}  ${toSingleLine(title)} (${stage})`, INDENT + toSingleLine(reason, 300)];
}

export function formatReviewQueue(queue: ReviewQueue): string[] {
  const { entries, stopped } = queue;
  return [
    ...splitQueue(queue).flatMap(({ title, start, entries }) => [
      color.bold(title),
      ...entries.flatMap((entry, index) => formatEntry(entry, `${String(start + index).padStart(3)}. `)),
    ]),
    ...(entries.length === 0 ? ['No run is in review.'] : []),
    ...(stopped.length > 0 ? [color.bold('Stopped'), ...stopped.flatMap(formatStoppedRun)] : []),
    ...(entries[0] ? [color.dim(`\`forman review ${entries[0].ticket}\` shows its diff.`)] : []),
  ];
}

function formatDiffLine({ sign, text, oldLine, newLine, skippedCount }: DiffLine): string[] {
  const numbers = [oldLine, newLine].map((line) => String(line ?? '').padStart(5)).join('');
  const colorText = { '+': color.green, '-': color.red, ' ': String }[sign];
  const line = `${color.dim(numbers)} ${colorText(sign + stripControlCharacters(text))}`;
  return skippedCount > 0 ? [color.dim('         …'), line] : [line];
}

function formatFileDiff(file: FileDiff): string[] {
  return [
    '',
    `${color.bold(toSingleLine(formatChangedPath(file), 1000))}  ${file.status}, +${file.added} −${file.removed}`,
    ...describeFileChange(file).map((note) => INDENT + note),
    ...parseDiffLines(file.hunks ?? '').flatMap(formatDiffLine),
  ];
}

export function formatTicketReview({ ticket, entry, diff }: TicketReview): string[] {
  const heading = entry
    ? formatEntry(entry, '')
    : [`${ticket} is not in review. \`forman status ${ticket}\` says why.`];
  if (!diff) return [...heading, 'It has no changes yet.'];
  const [commit, size] = [shortenCommit(diff.commit), formatDiffSize(diff.files.length, diff.totals)];
  return [
    ...heading,
    ...diff.findings.map((finding) => INDENT + toSingleLine(describeFinding(finding), 1000)),
    `${INDENT}${size}, ${shortenCommit(diff.base)}..${commit}`,
    ...diff.files.flatMap(formatFileDiff),
    ...(entry
      ? ['', color.dim(`To comment: forman feedback ${ticket} --commit ${commit} --comment "PATH:LINE: TEXT"`)]
      : []),
  ];
}

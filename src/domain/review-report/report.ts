import type { Run } from '../run/state.js';
import { formatCount, formatDuration, formatUsd } from '../text.js';
import { summarizeVerification } from '../verification/summary.js';
import { buildAttentionEntries } from './attention.js';
import { formatDiffSize, sumChangedLines } from './diff-size.js';
import type { ReportVerdict, Section, Span } from './document.js';
import { buildOpening } from './opening.js';
import { buildSections } from './sections.js';
import { buildReportVerdict } from './verdict.js';

/** The content of a review report. Renderers only lay it out and escape it. */
export interface ReviewReport {
  ticket: { id: string; title: string; url: string | null };
  branch: string;
  verdict: ReportVerdict;
  opening: Span[];
  sections: Section[];
  /** Size, cost and time, each as a short phrase. */
  statistics: string[];
}

function describeDiffSize({ inspection }: Run): string[] {
  if (!inspection) return [];
  const { files, fileCount, lineTotals } = inspection;
  // If `files` is truncated, its line totals would be too low.
  return [formatDiffSize(fileCount, lineTotals ?? (files.length < fileCount ? null : sumChangedLines(files)))];
}

/** `publishedAt` stands in for `run.readyAt` while the run is being published. With neither, no duration is given. */
export function buildReviewReport(run: Run, publishedAt: string | null): ReviewReport {
  const verification = summarizeVerification(run);
  const attention = buildAttentionEntries(run, verification);
  const { id, title, url } = run.ticket;
  const readyAt = run.readyAt ?? publishedAt;
  return {
    ticket: { id, title, url },
    branch: run.branch,
    verdict: buildReportVerdict(run, verification),
    opening: buildOpening(run, verification),
    sections: buildSections(run, verification, attention),
    statistics: [
      ...describeDiffSize(run),
      ...(run.reviews.length > 0 ? [formatCount(run.reviews.length, 'review round')] : []),
      // Some agents do not report cost.
      run.costUsd > 0
        ? `${formatUsd(run.costUsd)} spent${run.costEstimated ? ' (estimated from tokens)' : ''}`
        : 'no cost reported',
      ...(readyAt ? [`${formatDuration(Date.parse(readyAt) - Date.parse(run.pulledAt))} from start to review`] : []),
    ],
  };
}

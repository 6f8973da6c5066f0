import type { Run } from '../run/state.js';
import { formatCount } from '../text.js';
import { getCriterionStatus } from '../verification/criteria.js';
import type { CheckResult, Inspection } from '../verification/evidence.js';
import type { VerificationSummary } from '../verification/summary.js';
import { buildComparisonEntries, createCheckEntry } from './checks.js';
import { formatChangedPath } from './diff-size.js';
import { type Entry, joinSpans, listCodeSpans, type Span } from './document.js';
import { createCriterionEntry, createFindingEntry, createTaskEntry, createTestStepEntry } from './entries.js';
import { buildMissingProofEntries } from './proof.js';

const LARGEST_FILE_COUNT = 3;

/** Drops `detail` and `output`, which are shown in the entry's own section. */
function toSummaryEntry({ tone, label, text }: Entry, newLabel = label): Entry {
  return { tone, label: newLabel, text };
}

function buildLargestFileEntries(inspection: Inspection | null): Entry[] {
  const files = (inspection?.files ?? [])
    .toSorted((a, b) => b.added + b.removed - (a.added + a.removed))
    .slice(0, LARGEST_FILE_COUNT)
    .map((file): Span[] => [{ code: formatChangedPath(file) }, `\u00a0+${file.added}\u00a0−${file.removed}`]);
  if (files.length === 0) return [];
  const label = files.length === inspection?.fileCount ? 'Changed' : 'Largest files';
  return [{ tone: 'plain', label, text: joinSpans(files, ', ') }];
}

function buildCheckEntries(check: CheckResult, head: string | null): Entry[] {
  if (check.passed) return check.isFlaky ? [toSummaryEntry(createCheckEntry(check, head), 'Flaky check')] : [];
  const newFailures = buildComparisonEntries(check).filter(({ tone }) => tone === 'bad');
  return [
    toSummaryEntry(createCheckEntry(check, head), 'Failed check'),
    ...newFailures.map((entry) => toSummaryEntry(entry)),
  ];
}

function buildUnexpectedFileEntries(inspection: Inspection | null): Entry[] {
  if (!inspection?.unexpectedFiles?.count) return [];
  const { count, examples } = inspection.unexpectedFiles;
  const lead = `${formatCount(count, 'file')} that the ticket is unlikely to need${count > examples.length ? ', such as' : ':'} `;
  return [{ tone: 'warn', label: 'Unexpected files', text: [lead, ...listCodeSpans(examples)] }];
}

/** Builds the "Look at first" entries, most important first. */
export function buildAttentionEntries(run: Run, verification: VerificationSummary): Entry[] {
  const { head, checks, review, blockingFindings, minorFindings, regressionProof } = verification;
  const unconfirmedCriteria = (review?.criteria ?? []).filter((criterion) =>
    ['not_met', 'unconfirmed'].includes(getCriterionStatus(criterion, regressionProof)),
  );
  // Skip blocking findings that were derived from unmet criteria, which are listed below.
  const onlyRepeatsCriteria =
    unconfirmedCriteria.some(({ met }) => met === false) && minorFindings.length === review?.findings.length;
  const failedSteps = (review?.testPlan ?? []).filter(({ result }) => result?.passed === false);
  const minorNote = `The review left ${formatCount(minorFindings.length, 'minor finding')} open.`;
  return [
    ...checks.flatMap((check) => buildCheckEntries(check, head)),
    ...(onlyRepeatsCriteria ? [] : blockingFindings.map(createFindingEntry)),
    ...(run.inspection?.weakened ?? []).map((text): Entry => ({ tone: 'warn', label: 'Weaker tests?', text: [text] })),
    ...buildMissingProofEntries(regressionProof),
    ...buildUnexpectedFileEntries(run.inspection),
    ...unconfirmedCriteria.map((criterion) => toSummaryEntry(createCriterionEntry(criterion, verification))),
    ...failedSteps.map((step) => toSummaryEntry(createTestStepEntry(step), 'Failed step')),
    ...run.tasks
      .filter(({ status, commit }) => status !== 'done' || !commit)
      .map((task) => toSummaryEntry(createTaskEntry(task))),
    ...run.answers
      .filter(({ byDeadline }) => byDeadline)
      .map(({ question, answer }): Entry => {
        return { tone: 'warn', label: 'Unanswered', text: [question], detail: `The deadline chose: ${answer}` };
      }),
    ...(minorFindings.length > 0 ? [{ tone: 'plain', label: 'Minor', text: [minorNote] } satisfies Entry] : []),
    ...buildLargestFileEntries(run.inspection),
  ];
}

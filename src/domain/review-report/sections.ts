import type { Run } from '../run/state.js';
import { getBlockingFindings, type Review } from '../verification/evidence.js';
import type { VerificationSummary } from '../verification/summary.js';
import { buildComparisonEntries, createCheckEntry, describeCheckEnvironment } from './checks.js';
import type { Entry, Section, Span } from './document.js';
import { createCriterionEntry, createFindingEntry, createTaskEntry, createTestStepEntry } from './entries.js';
import { buildProofSections } from './proof.js';

/** Returns the prefix for content from an outdated review, or no spans if the review is current. */
export function describeOutdatedReview({ review, outdatedBy, reviewPredatesHead }: VerificationSummary): Span[] {
  if (!review || !(outdatedBy || reviewPredatesHead)) return [];
  if (outdatedBy === 'ticket') return ['From a review of an earlier text of the ticket. '];
  return ['From the review of ', { commit: review.commit }, ', which is not the present commit. '];
}

function buildRoundEntries(review: Review, index: number, reviews: Review[]): Entry[] {
  const isLatest = index === reviews.length - 1;
  const outcome = getBlockingFindings(review).length > 0 ? 'asked for changes' : 'found nothing blocking';
  const text: Span[] = ['The review of ', { commit: review.commit }, ` ${outcome}.`];
  // A finding that a later review omits is not proven fixed, so it is labelled "Earlier".
  const markAsEarlier = (entry: Entry): Entry => ({
    ...entry,
    tone: 'plain',
    label: `Earlier ${entry.label.toLowerCase()}`,
  });
  const findings = review.findings.map(createFindingEntry);
  return [{ tone: 'plain', label: `Round ${index + 1}`, text }, ...(isLatest ? findings : findings.map(markAsEarlier))];
}

function buildFindingEntries({ reviews }: Run): Entry[] {
  if (reviews.length === 1) return reviews.flatMap(({ findings }) => findings.map(createFindingEntry));
  return reviews.map(buildRoundEntries).reverse().flat();
}

function buildTaskEntries({ inheritedCommits, tasks }: Run): Entry[] {
  const inheritedEntries = inheritedCommits.map(
    (subject): Entry => ({ tone: 'plain', label: 'Earlier run', text: [subject] }),
  );
  return [...inheritedEntries, ...tasks.map(createTaskEntry)];
}

function buildAssumptionEntries({ tasks, answers }: Run): Entry[] {
  const assumptions = [...new Set(tasks.flatMap((task) => task.assumptions))];
  const questionEntries = answers.map(({ question, answer, byDeadline, byResume }): Entry => {
    const source = byDeadline
      ? 'Nobody answered by the deadline, so the recommendation was taken'
      : byResume
        ? 'The run was resumed without an answer, so the agent was told'
        : 'Answer';
    return {
      tone: byDeadline || byResume ? 'warn' : 'plain',
      label: 'Asked',
      text: [question],
      detail: `${source}: ${answer}`,
    };
  });
  return [...assumptions.map((text): Entry => ({ tone: 'plain', label: 'Assumed', text: [text] })), ...questionEntries];
}

function buildMergeOrderEntries({ parents, mergeOrder, ticket }: Run): Entry[] {
  const parentEntries = parents.map(({ ticket, branch }): Entry => {
    return { tone: 'plain', label: 'Stacked on', text: [ticket, ' (', { code: branch }, '), which merges first.'] };
  });
  const conflictingIds = mergeOrder.filter((id) => id !== ticket.id);
  if (conflictingIds.length === 0) return parentEntries;
  const order = mergeOrder.map((id) => (id === ticket.id ? `${id} (this one)` : id));
  const detail = `Suggested merge order: ${order.join(' → ')}`;
  return [...parentEntries, { tone: 'warn', label: 'Conflicts with', text: [conflictingIds.join(', ')], detail }];
}

/** Builds the non-empty sections, most useful first. */
export function buildSections(run: Run, verification: VerificationSummary, attention: Entry[]): Section[] {
  const { head, checks, review } = verification;
  const createSectionIfNonEmpty = (
    topic: Section['topic'],
    title: string,
    entries: Entry[],
    intro: Span[] = [],
  ): Section[] => (entries.length > 0 ? [{ topic, title, intro, entries }] : []);
  const summary = [...describeOutdatedReview(verification), 'The review agent says: ', review?.summary ?? ''];
  const criteria = (review?.criteria ?? []).map((criterion) => createCriterionEntry(criterion, verification));
  return [
    ...createSectionIfNonEmpty('attention', 'Look at first', attention),
    ...(review?.summary.trim()
      ? [{ topic: 'summary', title: 'Summary', intro: summary, entries: [] } satisfies Section]
      : []),
    ...createSectionIfNonEmpty('criteria', 'Acceptance criteria', criteria, describeOutdatedReview(verification)),
    {
      topic: 'checks',
      title: 'Checks',
      intro: describeCheckEnvironment(run.inspection),
      entries: checks.flatMap((check) => [createCheckEntry(check, head), ...buildComparisonEntries(check)]),
    },
    ...buildProofSections(verification),
    ...createSectionIfNonEmpty(
      'findings',
      'Review findings',
      buildFindingEntries(run),
      describeOutdatedReview(verification),
    ),
    ...createSectionIfNonEmpty('tasks', 'Sub-tasks', buildTaskEntries(run)),
    ...createSectionIfNonEmpty('choices', 'Assumptions and questions', buildAssumptionEntries(run)),
    ...createSectionIfNonEmpty('order', 'Merge order', buildMergeOrderEntries(run)),
    ...createSectionIfNonEmpty(
      'plan',
      'Test plan',
      (review?.testPlan ?? []).map(createTestStepEntry),
      describeOutdatedReview(verification),
    ),
  ];
}

import type { VNode } from 'preact';
import type { Section } from '../../../domain/review-report/document.js';
import type { ReviewReport } from '../../../domain/review-report/report.js';
import { renderSection } from '../ticket/review-report.js';

/** The other sections repeat the merge order, or are on the ticket's page. */
const EVIDENCE_TOPICS: Section['topic'][] = ['checks', 'proof', 'criteria', 'findings', 'summary', 'choices', 'plan'];

/** Keeps only the problems of "Look at first". Its other entries repeat the diff's file list. */
function selectProblems(sections: Section[]): Section[] {
  return sections.flatMap((section) => {
    const entries = section.topic === 'attention' ? section.entries.filter(({ tone }) => tone !== 'plain') : [];
    return entries.length > 0 ? [{ ...section, entries }] : [];
  });
}

export function Evidence({ report: { sections } }: { report: ReviewReport }): VNode {
  const evidence = EVIDENCE_TOPICS.flatMap((name) => sections.filter(({ topic }) => topic === name));
  return <>{[...selectProblems(sections), ...evidence].map(renderSection)}</>;
}

import type { PlanRevision } from '../domain/run/activity-inputs.js';
import { formatList, joinParagraphs } from '../domain/text.js';
import { wrapInTag } from './sections.js';

export function renderRevisionSection(revision: PlanRevision | undefined): string {
  if (!revision) return '';
  const { previousPlan, requests } = revision;
  return joinParagraphs(
    previousPlan &&
      'Your previous plan was not approved, and none of it is built. Your answer replaces it, so give the whole plan, and keep the parts that need no change.',
    wrapInTag('previous_plan', previousPlan),
    requests.length > 0 &&
      'The developer asks for the following, oldest first. All of it applies, and it outranks the ticket.',
    wrapInTag('revision_requests', formatList(requests)),
  );
}

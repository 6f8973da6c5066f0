import type { Decision } from '../decision/decision.js';
import { isShipped } from '../run/selectors.js';
import type { Run } from '../run/state.js';
import { formatCount, formatList, joinParagraphs, truncateMiddle } from '../text.js';
import { hasLabel, type TicketRef, type TrackerKind } from '../ticket/ticket.js';
import { describeFinding } from '../verification/evidence.js';
import { type DraftTicket, MAX_DRAFT_DESCRIPTION_LENGTH } from './draft.js';
import { applyStandardLabels, createFiling, type Filing } from './state.js';

/** Leaves room for the rest of the description. */
const MAX_FINDINGS_LENGTH = MAX_DRAFT_DESCRIPTION_LENGTH - 1500;
const FOLLOW_UP_LABEL = 'follow-up';
export const CREATE = 'create';
const IGNORE = 'ignore';
export const KEEP = 'keep';
export const UNDO = 'undo';

export interface FollowUpRules {
  label: string;
  /** Used for a milestone, which is in no tracker. */
  tracker: TrackerKind;
  settings: { followUps: { auto: boolean; chain: boolean }; ownerLabel: string };
}

function describeMinorFindings({ reviews }: Run): string[] {
  return (reviews.at(-1)?.findings ?? []).filter(({ severity }) => severity === 'minor').map(describeFinding);
}

/** A ticket for the minor findings of a merged run, including those of the plan tickets in `memberRuns`. */
export function createFollowUpFiling(
  run: Run,
  memberRuns: Run[],
  { label, tracker, settings }: FollowUpRules,
): Filing | null {
  const { id, key, title, labels } = run.ticket;
  const findings = [...new Set([run, ...memberRuns].flatMap(describeMinorFindings))];
  if (!isShipped(run) || findings.length === 0) return null;
  if (hasLabel({ labels }, FOLLOW_UP_LABEL) && !settings.followUps.chain) return null;
  const isInTracker = run.tracker !== 'plan';
  const inheritedLabels = labels.filter((name) => name.toLowerCase() !== settings.ownerLabel.toLowerCase());
  const draft: DraftTicket = {
    title: `Follow-ups from ${id}`,
    description: joinParagraphs(
      `The review of ${id} (${title}) left ${formatCount(findings.length, 'minor finding')}, which did not hold up its merge.`,
      truncateMiddle(formatList(findings), MAX_FINDINGS_LENGTH),
      '## Done when',
      'Each finding is fixed, or is shown not to apply.',
    ),
    labels: [...inheritedLabels, FOLLOW_UP_LABEL],
    estimate: null,
    project: null,
    priority: 'low',
    type: 'standard',
    ...(isInTracker && { relatedTo: { id, key } }),
    blockedBy: [],
    blocks: [],
  };
  return createFiling({
    key: run.key,
    tracker: isInTracker ? run.tracker : tracker,
    tickets: [applyStandardLabels(draft, label)],
    ordering: [],
    origin: { id, key },
    status: settings.followUps.auto ? 'filing' : 'proposed',
  });
}

export const getFollowUpDecisionId = (ticketId: string): string => `${ticketId}:follow-up`;
export const isFollowUpDecisionId = (decisionId: string): boolean => /:follow-up$/i.test(decisionId);

/** Asks whether to file a proposed follow-up, or whether to keep one that was filed automatically. */
export function createFollowUpDecision(filing: Filing, origin: TicketRef, askedAt: string): Decision {
  const createdIds = filing.created.map(({ id }) => id).join(', ');
  const question =
    filing.status === 'proposed'
      ? {
          question: joinParagraphs(
            `File a follow-up to ${origin.id}?`,
            filing.failure && `Filing it unasked failed. ${filing.failure}`,
            filing.tickets[0]?.description.split('\n\n## ')[0],
          ),
          options: [CREATE, IGNORE],
          recommended: CREATE,
        }
      : {
          question: `forman filed ${createdIds} for the minor findings of ${origin.id}.`,
          options: [KEEP, UNDO],
          recommended: KEEP,
        };
  return {
    id: getFollowUpDecisionId(origin.id),
    ticket: origin.id,
    kind: 'proposal',
    task: null,
    askedAt,
    deadline: null,
    ...question,
  };
}

import type { Decision } from '../domain/decision/decision.js';
import { CREATE, KEEP, UNDO } from '../domain/filing/follow-up.js';
import { FILING_VERSION, type Filing } from '../domain/filing/state.js';
import type { FilingV1 } from './version-1/schemas.js';

export function convertFiling(filing: FilingV1): Filing {
  const { key, tracker, tickets, ordering, status, created, warnings, failure, wait, origin, decision } = filing;
  return {
    version: FILING_VERSION,
    revision: 0,
    key,
    tracker,
    tickets,
    ordering,
    status,
    created,
    warnings,
    failure,
    wait,
    origin,
    decision,
  };
}

/**
 * `status` does not show what a user answered: it is `filing` during an undo too. So a filing that has acted on
 * `lastDecision` returns to that decision, and `answer` must be sent with its start. Its tracker writes are idempotent.
 */
export function migrateFiling(
  filingV1: FilingV1,
  lastDecision: Decision | null,
): { filing: Filing; answer: string | null } {
  const filing = { ...convertFiling(filingV1), wait: null };
  const hasActedOnAnswer = !filing.decision && (filing.status === 'filing' || filing.status === 'filed');
  if (!lastDecision || !hasActedOnAnswer) return { filing, answer: null };
  if (lastDecision.options.includes(CREATE))
    return { filing: { ...filing, status: 'proposed', decision: lastDecision }, answer: CREATE };
  return {
    filing: { ...filing, status: 'filed', decision: lastDecision },
    answer: filing.status === 'filing' ? UNDO : KEEP,
  };
}

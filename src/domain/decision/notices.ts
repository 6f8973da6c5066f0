import type { BlockingOutage } from '../dispatch/model-health.js';
import type { DispatcherState } from '../dispatch/state.js';
import { formatCount, joinParagraphs } from '../text.js';
import type { Decision } from './decision.js';

// Notices are inbox entries that are not in a run's decisions. They have no options and are removed when their cause is resolved.

/** An open ticket with the owner label. */
export interface OwnerTask {
  id: string;
  title: string;
  url: string | null;
  /** The ids of its open blockers. */
  after: string[];
  since: string;
}

export interface SignInFailure {
  reason: string;
  since: string;
}

/** Repository settings that await approval. */
export interface PendingTrust {
  hash: string;
  reason: string;
  since: string;
}

export interface Notice {
  decision: Decision;
  needsYou: boolean;
}

/** A shorter pause needs no user action: most are caused by system sleep or a network outage and end automatically. */
const PAUSE_ALERT_THRESHOLD_MS = 1_800_000;

export const isAnswerable = ({ kind }: Decision): boolean =>
  !['owner-task', 'sign-in', 'pause', 'trust', 'outage', 'takeover'].includes(kind);

function createNotice(fields: Pick<Decision, 'ticket' | 'kind' | 'question' | 'askedAt'>, needsYou: boolean): Notice {
  const defaults = { options: [], recommended: null, task: null, deadline: null };
  return { decision: { id: `${fields.ticket}:${fields.kind}`, ...fields, ...defaults }, needsYou };
}

export function createTakeoverNotice(ticket: string, question: string, since: string): Notice {
  return createNotice({ ticket, kind: 'takeover', question, askedAt: since }, true);
}

export function createOwnerTaskNotice({ id, title, url, after, since }: OwnerTask): Notice {
  const prefix = after.length > 0 ? `Later, after ${after.join(', ')}` : 'Yours to do';
  return createNotice(
    { ticket: id, kind: 'owner-task', question: `${prefix}: ${title}${url ? ` (${url})` : ''}`, askedAt: since },
    after.length === 0,
  );
}

export function createSignInNotice({ reason, since }: SignInFailure, unsentWrites: number): Notice {
  const unsentNote = unsentWrites > 0 && `${formatCount(unsentWrites, 'write')} will be sent once you are signed in.`;
  return createNotice(
    { ticket: 'tracker', kind: 'sign-in', question: joinParagraphs(reason, unsentNote), askedAt: since },
    true,
  );
}

export function createTrustNotice({ reason, since }: PendingTrust): Notice {
  return createNotice({ ticket: 'settings', kind: 'trust', question: reason, askedAt: since }, true);
}

export function createOutageNotice({ cause, reason, since, tickets }: BlockingOutage, now: number): Notice {
  const needsYou = (cause !== 'service' && cause !== 'overload') || now - since >= PAUSE_ALERT_THRESHOLD_MS;
  const consequence = `Waiting for it: ${tickets.join(', ')}. Picking is paused. Work is kept, and continues automatically. \`forman resume ${tickets[0]}\` retries now.`;
  const askedAt = new Date(since).toISOString();
  return createNotice(
    { ticket: 'model', kind: 'outage', question: joinParagraphs(reason, consequence), askedAt },
    needsYou,
  );
}

export function createPauseNotice(
  { reason, since, cause }: NonNullable<DispatcherState['pause']>,
  now: number,
): Notice {
  const isProlonged = now - Date.parse(since) >= PAUSE_ALERT_THRESHOLD_MS;
  // The day cap's reason says itself what waits.
  const runsNote = cause === 'day_cap' ? '' : ', and runs in progress continue';
  const question = `Picking is ${isProlonged ? 'still ' : ''}paused${runsNote}. ${reason}`;
  return createNotice({ ticket: 'picking', kind: 'pause', question, askedAt: since }, isProlonged);
}

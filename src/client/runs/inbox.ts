import { readFilings } from '../../adapters/storage/filings.js';
import { readOwnerTasks, readSignInFailure } from '../../adapters/storage/notices.js';
import { readPlanStates } from '../../adapters/storage/plans.js';
import { readTrustNotice } from '../../adapters/storage/trust-notice.js';
import { addChoices } from '../../domain/decision/choices.js';
import type { Decision } from '../../domain/decision/decision.js';
import {
  createOutageNotice,
  createOwnerTaskNotice,
  createPauseNotice,
  createSignInNotice,
  createTakeoverNotice,
  createTrustNotice,
  type Notice,
} from '../../domain/decision/notices.js';
import { type InboxEntry, selectInboxDecisions } from '../../domain/run/view.js';
import { describeTakeover } from '../../domain/run/view-text.js';
import { sortByVerdict } from '../../domain/verification/verdict-display.js';
import type { ClientContext } from '../context.js';
import { findModelOutage } from './picking-status.js';
import { getStatus, type StatusReport } from './status.js';

export interface Inbox {
  /** Decisions that block progress. */
  decisions: Decision[];
  /** Decisions that block nothing. Review requests come first, sorted by verdict. */
  fyi: InboxEntry[];
}

function collectNotices(context: ClientContext, { engine, tickets, picking }: StatusReport): Notice[] {
  const { workspace } = context;
  // Only a running worker keeps this notice current.
  const pendingTrust = engine.running ? readTrustNotice(workspace) : null;
  const signInFailure = readSignInFailure(workspace);
  const unsentCount = tickets.reduce((sum, state) => sum + state.unsent_writes, 0);
  const outage = findModelOutage(context, tickets);
  // Each of these also pauses picking, so omit the pause notice if it has the same cause.
  const cause = picking.paused?.cause;
  const paused =
    outage || (cause === 'tracker' && signInFailure) || (cause === 'settings' && pendingTrust) ? null : picking.paused;
  return [
    ...(pendingTrust ? [createTrustNotice(pendingTrust)] : []),
    ...(signInFailure ? [createSignInNotice(signInFailure, unsentCount)] : []),
    ...(outage ? [createOutageNotice(outage, Date.now())] : []),
    ...(paused ? [createPauseNotice(paused, Date.now())] : []),
    ...tickets.flatMap((view) =>
      view.takeover
        ? createTakeoverNotice(view.ticket, describeTakeover(view.ticket, view.takeover), view.takeover.since)
        : [],
    ),
    ...readOwnerTasks(workspace).map(createOwnerTaskNotice),
  ];
}

export async function loadInbox(context: ClientContext): Promise<Inbox> {
  return buildInbox(context, await getStatus(context));
}

export function buildInbox(context: ClientContext, current: StatusReport): Inbox {
  const runDecisions = current.tickets.flatMap(selectInboxDecisions);
  const planDecisions = readPlanStates(context.workspace).flatMap(({ decisions }) => decisions);
  const notices = collectNotices(context, current);
  const selectNoticeDecisions = (isBlocking: boolean): Decision[] =>
    notices.flatMap(({ decision, needsYou }) => (needsYou === isBlocking ? decision : []));
  const filings = readFilings(context.workspace);
  const selectFilingDecisions = (proposed: boolean): Decision[] =>
    filings.flatMap(({ status, decision }) => (decision && (status === 'proposed') === proposed ? [decision] : []));
  return {
    decisions: [
      ...runDecisions.filter(({ kind }) => kind !== 'gate'),
      ...planDecisions,
      ...selectFilingDecisions(true),
      ...selectNoticeDecisions(true),
    ].map(addChoices),
    fyi: [
      ...sortByVerdict(runDecisions.filter(({ kind }) => kind === 'gate')),
      ...selectFilingDecisions(false),
      ...selectNoticeDecisions(false),
    ].map(addChoices),
  };
}

export function countProposals({ workspace }: ClientContext): number {
  return readFilings(workspace).filter(({ status, decision }) => decision && status === 'proposed').length;
}

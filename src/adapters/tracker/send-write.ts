import type { PendingWrite } from '../../domain/run/state.js';
import { type Redactor, redactJson } from '../../domain/secrets.js';
import type { TicketRef } from '../../domain/ticket/ticket.js';
import type { CodeHostAccess } from '../forge/code-host.js';
import type { Tracker } from './tracker.js';

export interface WriteDestinations {
  getTracker(): Promise<Tracker>;
  getCodeHostAccess(): Promise<CodeHostAccess>;
  redact: Redactor;
}

/** Sends a redacted write to its pull request, or else to `ticket`. Returns the tracker's warning, if any. */
export async function sendWrite(
  { getTracker, getCodeHostAccess, redact }: WriteDestinations,
  ticket: TicketRef,
  { write, once, pullRequest }: PendingWrite,
): Promise<string | null> {
  // It is rendered from the state of an open run, which only the worker has.
  if (write.kind === 'report') return null;
  if (!pullRequest || write.kind !== 'comment')
    return (await getTracker()).write(ticket, redactJson(write, redact), once);
  await (await getCodeHostAccess()).codeHost?.postComment(pullRequest, redact(write.body), once);
  return null;
}

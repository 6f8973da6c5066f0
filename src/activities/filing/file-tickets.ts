import { computeDigest } from '../../adapters/storage/workspace.js';
import type { TicketReference } from '../../domain/filing/draft.js';
import type { FiledTicket, Filing } from '../../domain/filing/state.js';
import type { TicketRef } from '../../domain/ticket/ticket.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { toWriteFailure } from '../runtime/write-failure.js';
import type { FilingResult } from '../types.js';
import { attachFiles, uploadLinkedFiles } from './upload-attachments.js';

/** Retrying cannot fix an error such as an invalid file or setting, so it counts as a refusal. */
const DEFAULT_ERROR_KIND = 'refused';

/** Creates the tickets missing from `filing.created`, then their relations and attachments. Each write has an idempotency key. */
export async function fileTickets({ worker, config }: ActivityContext, filing: Filing): Promise<FilingResult> {
  const created: FiledTicket[] = [...filing.created];
  const warnings: string[] = [];
  try {
    const tracker = await worker.getTracker(filing.tracker, config);
    for (const ticket of filing.tickets.slice(created.length)) {
      const upload = await uploadLinkedFiles(worker.workspace, tracker, ticket);
      // Keyed by title, not index: a failed draft may be edited and filed again under the same `filing.key`.
      const { warnings: createWarnings, ...createdTicket } = await tracker.create(
        upload.ticket,
        `${filing.key}.${computeDigest(ticket.title, 10)}`,
      );
      created.push({ ...createdTicket, title: ticket.title });
      warnings.push(...upload.warnings, ...createWarnings);
    }
    const resolveReference = (reference: TicketReference): TicketRef =>
      typeof reference === 'number' ? (created[reference] as TicketRef) : reference;
    for (const edge of filing.ordering) {
      const [blocker, blocked] = [resolveReference(edge.blocker), resolveReference(edge.blocked)];
      await tracker.relate(blocker, blocked, `${filing.key}.${computeDigest(`${blocker.key} ${blocked.key}`, 10)}`);
    }
    // Every retry repeats these uploads' refusals, so they are reported only once all have ended.
    const attachmentWarnings: string[] = [];
    for (const ticket of created) {
      const { attachments = [] } = filing.tickets.find(({ title }) => title === ticket.title) ?? {};
      attachmentWarnings.push(...(await attachFiles(worker.workspace, tracker, ticket, attachments)));
    }
    warnings.push(...attachmentWarnings);
    const origin = filing.tickets[0]?.relatedTo;
    if (origin) {
      const body = `forman: The minor findings of this ticket's review are filed as ${created.map(({ id }) => id).join(', ')}.`;
      await tracker.write(origin, { kind: 'comment', body }, `${filing.key}.follow-up`).catch((error: unknown) => {
        if (toWriteFailure(error, DEFAULT_ERROR_KIND).errorKind !== 'refused') throw error;
      });
    }
    return { created, warnings, failure: null };
  } catch (error) {
    return { created, warnings, failure: toWriteFailure(error, DEFAULT_ERROR_KIND) };
  }
}

/** Cancels the filing's tickets, except those that have been started. */
export async function withdrawTickets(
  { worker, config }: ActivityContext,
  { tracker: kind, created, key }: Filing,
): Promise<FilingResult> {
  const warnings: string[] = [];
  try {
    const tracker = await worker.getTracker(kind, config);
    for (const ticket of await tracker.lookup(created)) {
      if (ticket.state === 'cancelled' || ticket.state === 'done') continue;
      const isStarted = ticket.state !== 'todo' || worker.openRuns.has(ticket.id);
      const warning = isStarted
        ? `${ticket.id} has been started, so it stays.`
        : await tracker.write(ticket, { kind: 'move', event: 'withdrawn' }, `${key}.undo.${ticket.key}`);
      if (warning) warnings.push(warning);
    }
    return { created, warnings, failure: null };
  } catch (error) {
    return { created, warnings, failure: toWriteFailure(error, DEFAULT_ERROR_KIND) };
  }
}

import { ServiceError } from '../../../domain/errors.js';
import type { TicketEvent } from '../../../domain/ticket/tracker-write.js';
import type { Tracker } from '../../tracker/tracker.js';
import type { MirroredTicket, PlanMirror } from './mirror.js';

interface MirrorMove {
  mirror: PlanMirror;
  /** The ticket's id within its plan. */
  id: string;
  mirrored: MirroredTicket;
  /** Null if the ticket has not started. */
  event: TicketEvent | null;
  /** Called after each move has been recorded in `mirrored`. */
  onMoved(event: TicketEvent): void;
}

function getRefusalWarning(error: unknown): string {
  if (error instanceof ServiceError && error.errorKind === 'refused') return error.message;
  throw error;
}

/** Sends `event` unless it was the last one sent. Returns the warnings, which include a refusal by the tracker. */
export async function moveMirroredTicket(tracker: Tracker, move: MirrorMove): Promise<string[]> {
  const { mirror, id, mirrored, event, onMoved } = move;
  // A tracker ignores every other event for a cancelled ticket.
  const needsReopening = mirrored.event === 'withdrawn' && event !== 'withdrawn';
  const warnings: string[] = [];
  for (const nextEvent of [needsReopening ? ('reopened' as const) : null, event]) {
    if (!nextEvent || nextEvent === mirrored.event) continue;
    const idempotencyKey = `${mirror.key}.${id}.${mirrored.writes}`;
    const warning = await tracker
      .write({ id: mirrored.id, key: mirrored.key }, { kind: 'move', event: nextEvent }, idempotencyKey)
      .catch(getRefusalWarning);
    if (warning) warnings.push(warning);
    Object.assign(mirrored, { event: nextEvent, writes: mirrored.writes + 1 });
    onMoved(nextEvent);
  }
  return warnings;
}

import { join } from 'node:path';
import * as z from 'zod';
import { getErrorMessage, UserError } from '../../../domain/errors.js';
import { writeDurably } from '../backup/durable-files.js';
import type { BackupPaths } from '../backup/paths.js';
import { readRecord, readText, writeRecord } from '../files.js';
import { getMirrorRecordPath } from '../plans.js';

const mirroredTicketSchema = z.object({
  id: z.string(),
  key: z.string(),
  url: z.string().nullable(),
  /** Digests of the text in the file (`ours`) and in the tracker (`theirs`) at the last sync. */
  ours: z.string(),
  theirs: z.string().nullable(),
  /** The last state transition sent to the tracker. */
  event: z.string().nullable(),
  blockers: z.array(z.string()),
  writes: z.int(),
});

const mirrorSchema = z.object({
  tracker: z.string(),
  /** Prefix of every idempotency key. It is saved before the first write, so a retry creates no duplicates. */
  key: z.string(),
  goal: z.string().nullable(),
  project: z.string().nullable(),
  tickets: z.record(z.string(), mirroredTicketSchema),
});

/** Maps a plan's tickets to their tracker tickets. Stored in the plan directory, to be committed with the plan. */
export type PlanMirror = z.output<typeof mirrorSchema>;
export type MirroredTicket = z.output<typeof mirroredTicketSchema>;

export const getMirrorFilePath = (planDirectory: string): string => join(planDirectory, 'mirror.json');

export function readMirror(planDirectory: string): PlanMirror | null {
  const text = readText(getMirrorFilePath(planDirectory));
  try {
    return text === null ? null : mirrorSchema.parse(JSON.parse(text));
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? `${error.issues[0]?.path.join('.')} is invalid` : getErrorMessage(error);
    const remedy = 'Restore it from git, or delete it to create the tickets again.';
    throw new UserError('bad_plan', `${getMirrorFilePath(planDirectory)} cannot be read: ${cause}. ${remedy}`);
  }
}

export function writeMirror(planDirectory: string, mirror: PlanMirror): void {
  writeRecord(getMirrorFilePath(planDirectory), mirror);
}

export function readMirrorRecord(workspace: BackupPaths, slug: string): PlanMirror | null {
  return readRecord(getMirrorRecordPath(workspace, slug), mirrorSchema);
}

export function writeMirrorRecord(workspace: BackupPaths, slug: string, mirror: PlanMirror): void {
  writeDurably(workspace, getMirrorRecordPath(workspace, slug), JSON.stringify(mirror));
}

/** Returns `mirror` with each later move that `record` has. A record of a replaced mirror is ignored. */
export function applyRecordedMoves(mirror: PlanMirror, record: PlanMirror | null): PlanMirror {
  if (record?.key !== mirror.key) return mirror;
  const tickets = Object.entries(mirror.tickets).map(([id, ticket]): [string, MirroredTicket] => {
    const recorded = record.tickets[id];
    const isNewer = recorded && recorded.writes > ticket.writes;
    return [id, isNewer ? { ...ticket, event: recorded.event, writes: recorded.writes } : ticket];
  });
  return { ...mirror, tickets: Object.fromEntries(tickets) };
}

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { number, type Schema, textList, trackerKindSchema } from '../../domain/schemas/common.js';
import { backlogSchema } from '../../domain/schemas/ticket.js';
import type { Backlog, TrackerKind } from '../../domain/ticket/ticket.js';
import type { Tracker } from '../tracker/tracker.js';
import { readRecord, writeText } from './files.js';
import { findTicketsAwaitingRelations } from './filings.js';
import type { Workspace } from './workspace.js';

// A command that enables picking lists the backlog, to report invalid credentials immediately. It caches the listing
// for the dispatcher's first pick, which saves a second tracker request.

export interface BacklogListing {
  tracker: TrackerKind;
  backlog: Backlog;
  /** Tickets whose relations were still being filed during the listing. */
  unordered: string[];
}

const cachedListingSchema: Schema<BacklogListing & { at: number }> = z.lazy(() =>
  z.object({ tracker: trackerKindSchema, backlog: backlogSchema, unordered: textList, at: number }),
);

/** An older listing was left by a command that crashed, and is ignored. */
const MAX_AGE_MS = 5000;

const getListingPath = ({ dir }: Workspace): string => join(dir, 'listing.json');

export async function fetchBacklogListing(workspace: Workspace, tracker: Tracker): Promise<BacklogListing> {
  const before = findTicketsAwaitingRelations(workspace);
  const backlog = await tracker.listBacklog();
  return { tracker: tracker.kind, backlog, unordered: [...before, ...findTicketsAwaitingRelations(workspace)] };
}

export function cacheBacklogListing(workspace: Workspace, listing: BacklogListing): void {
  writeText(getListingPath(workspace), JSON.stringify({ ...listing, at: Date.now() }), { mode: 0o600 });
}

export function consumeBacklogListing(workspace: Workspace, tracker: TrackerKind): BacklogListing | null {
  const cached = readRecord(getListingPath(workspace), cachedListingSchema);
  rmSync(getListingPath(workspace), { force: true });
  return cached?.tracker === tracker && Date.now() - cached.at < MAX_AGE_MS ? cached : null;
}

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { AttachmentSource } from '../../adapters/attachments/source.js';
import {
  type AgentAttachments,
  getFilesDirectory,
  readAttachmentStore,
  syncAttachmentStore,
} from '../../adapters/attachments/store.js';
import type { Log } from '../../adapters/storage/activity-log.js';
import { readRecord, writeRecord } from '../../adapters/storage/files.js';
import { getAttachmentStore } from '../../adapters/storage/sessions.js';
import { computeDigest } from '../../adapters/storage/workspace.js';
import { listRunAttachments } from '../../adapters/tracker/run-attachments.js';
import { describeMissingAttachments } from '../../domain/attachment/attachment.js';
import { getRetryTime, REMOTE_BACKOFF } from '../../domain/backoff.js';
import { ServiceError, UserError } from '../../domain/errors.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { toSingleLine } from '../../domain/text.js';
import { callTracker } from '../runtime/abort.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';

export interface SessionAttachments {
  attachments: AgentAttachments | undefined;
  /** Tells the user what agents do not get. */
  notes: string[];
}

const LISTING_TIMEOUT_MS = 10_000;
/** For all downloads of one session. The next session continues with the remaining files. */
const DOWNLOAD_TIMEOUT_MS = 60_000;
/** A ticket that is known to have files retries for this long, so that a single failed request loses none. */
const RETRY_WINDOW_MS = 10_000;
/** After a failure, sessions skip the tracker for this multiple of the time that the failed attempt took. */
const COOLDOWN_FACTOR = 10;
/** The minimum cooldown of a ticket that is not known to have files. */
const SPECULATIVE_COOLDOWN_MS = 60_000;

/** How Linear's and Jira's descriptions show a file. */
const ATTACHMENT_MENTION_PATTERN = /uploads\.linear\.app|!\[|\(attachment: /;

const syncStateSchema = z.object({
  inputDigest: z.string(),
  /** Null if the last attempt succeeded. */
  retryAt: z.nullable(z.number()),
  /** Set if no listing has succeeded for `inputDigest`. */
  listingError: z.nullable(z.string()),
});
type SyncState = z.infer<typeof syncStateSchema>;

interface SyncFailure {
  error: ServiceError | UserError;
  isListed: boolean;
  durationMs: number;
}

/** Changes with the ticket's text and with every message from a person, either of which may announce a new file. */
function computeInputDigest({ worker }: ActivityContext, { run, ticket, guidance }: SessionInput): string {
  const openRun = findOpenRun(worker, run);
  const messages = openRun
    ? [
        openRun.guidance,
        openRun.answers.length,
        openRun.feedback?.length,
        openRun.planApproval?.revisionRequests.length ?? 0,
        openRun.tasks.flatMap((task) => (task.requested ? [task.id, ...task.guidance] : task.guidance)),
      ]
    : guidance;
  return computeDigest(JSON.stringify([ticket.description, ticket.context, messages]), 16);
}

async function syncOnce(context: ActivityContext, input: SessionInput, store: string): Promise<SyncFailure | null> {
  const { worker, config, signal, redact, secrets } = context;
  const startedAt = Date.now();
  const listing = await callTracker(
    () => listRunAttachments(worker.workspace, (kind) => worker.getTracker(kind, config), input),
    signal,
    AbortSignal.timeout(LISTING_TIMEOUT_MS),
  ).catch((error: unknown) => {
    if (error instanceof ServiceError || error instanceof UserError) return error;
    throw error;
  });
  if (!Array.isArray(listing)) return { error: listing, isListed: false, durationMs: Date.now() - startedAt };
  const timeout = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  const sources = listing.map(
    (source): AttachmentSource => ({ ...source, read: () => callTracker(source.read, signal, timeout) }),
  );
  const knownSecrets = sources.length > 0 ? secrets.list() : [];
  const error = await syncAttachmentStore(store, sources, { secrets: knownSecrets, signal, redact });
  return error && { error, isListed: true, durationMs: Date.now() - startedAt };
}

const getServiceRetryTime = ({ error }: SyncFailure): number => (error instanceof ServiceError && error.retryAt) || 0;

const expectsFiles = ({ ticket }: SessionInput, store: string): boolean =>
  ATTACHMENT_MENTION_PATTERN.test(ticket.description) || readAttachmentStore(store) !== undefined;

async function syncWithRetries(
  context: ActivityContext,
  input: SessionInput,
  store: string,
  retryWindowMs: number,
): Promise<SyncFailure | null> {
  const deadline = Date.now() + retryWindowMs;
  for (let failureCount = 1; ; failureCount++) {
    const failure = await syncOnce(context, input, store);
    const isOutage = failure?.error instanceof ServiceError && failure.error.errorKind === 'outage';
    if (!isOutage || !expectsFiles(input, store)) return failure;
    const now = new Date().toISOString();
    const retryAt = Date.parse(getRetryTime(REMOTE_BACKOFF, failureCount, getServiceRetryTime(failure), now));
    if (retryAt > deadline) return failure;
    await sleep(retryAt - Date.now(), undefined, { signal: context.signal });
  }
}

/** Skips the tracker during a cooldown, and if it has listed no attachment for the current `inputDigest`. */
async function updateStore(context: ActivityContext, input: SessionInput, store: string, log: Log): Promise<SyncState> {
  const path = join(store, 'sync.json');
  const inputDigest = computeInputDigest(context, input);
  const stored = readRecord(path, syncStateSchema);
  const previous = stored?.inputDigest === inputDigest ? stored : null;
  if (previous && (previous.retryAt === null ? !readAttachmentStore(store) : Date.now() < previous.retryAt))
    return previous;

  const isListedBefore = previous?.listingError === null;
  const failure = await syncWithRetries(context, input, store, previous ? 0 : RETRY_WINDOW_MS);
  const state: SyncState = { inputDigest, retryAt: null, listingError: null };
  if (failure) {
    const minCooldownMs = expectsFiles(input, store) ? 0 : SPECULATIVE_COOLDOWN_MS;
    const cooldownMs = Math.max(minCooldownMs, failure.durationMs * COOLDOWN_FACTOR);
    state.retryAt = Math.max(Date.now() + cooldownMs, getServiceRetryTime(failure));
    const message = toSingleLine(context.redact(failure.error.message)).replace(/\.$/, '');
    if (!failure.isListed) log(`The attachments cannot be listed, so the session starts without new ones: ${message}.`);
    if (!failure.isListed && !isListedBefore) state.listingError = message;
  }
  writeRecord(path, state);
  return state;
}

/** Updates the run's copies of its ticket's attachments. In an outage the session goes on with the copies that exist. */
export function prepareAttachments(
  context: ActivityContext,
  input: SessionInput,
  log: Log,
): Promise<SessionAttachments> {
  const store = getAttachmentStore(context.worker.workspace, input.run);
  return context.worker.runExclusive(store, async () => {
    const { listingError } = await updateStore(context, input, store, log);
    let attachments = readAttachmentStore(store);
    if (listingError && expectsFiles(input, store)) {
      const unlisted = {
        key: '',
        name: 'any new attachments',
        reason: `the tracker did not list them: ${listingError}`,
      };
      const missing = [...(attachments?.missing ?? []), unlisted];
      attachments = { store, directory: getFilesDirectory(store), files: [], ...attachments, missing };
    }
    const notes = describeMissingAttachments(attachments?.missing ?? []);
    for (const note of notes) log(note);
    return { attachments, notes };
  });
}

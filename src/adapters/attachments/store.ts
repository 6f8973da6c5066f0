import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { extname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod/mini';
import type { MissingAttachment } from '../../domain/attachment/attachment.js';
import { findLimitViolation } from '../../domain/attachment/limits.js';
import { ServiceError } from '../../domain/errors.js';
import { toSingleLine } from '../../domain/text.js';
import { resolveRealPath } from '../sandbox/paths.js';
import { readRecord, writeRecord } from '../storage/files.js';
import { toSafeFileName, toUniqueFileName } from './file-names.js';
import { inspectImage } from './images.js';
import type { AttachmentSource } from './source.js';
import { findContentProblem } from './validate-content.js';

// A store is a directory with the copies that one ticket's agents read, and an index of their sources.

const indexSchema = z.object({
  files: z.array(
    z.object({ key: z.string(), version: z.string(), name: z.string(), size: z.number(), isModelImage: z.boolean() }),
  ),
  /** `isFinal` if the content itself was rejected, so that this version need not be read again. */
  missing: z.array(
    z.object({ key: z.string(), version: z.string(), name: z.string(), reason: z.string(), isFinal: z.boolean() }),
  ),
});
type StoreIndex = z.infer<typeof indexSchema>;
type StoredFile = StoreIndex['files'][number];

export interface AgentAttachment extends StoredFile {
  path: string;
}

/** What a session gets. Agents can read only `directory`. */
export interface AgentAttachments {
  store: string;
  directory: string;
  files: AgentAttachment[];
  missing: (MissingAttachment & { key: string })[];
}

const getIndexPath = (store: string): string => join(store, 'index.json');
export const getFilesDirectory = (store: string): string => join(store, 'files');
const readIndex = (store: string): StoreIndex =>
  readRecord(getIndexPath(store), indexSchema) ?? { files: [], missing: [] };

/** Returns undefined if the ticket has no attachment. */
export function readAttachmentStore(store: string): AgentAttachments | undefined {
  const { files, missing } = readIndex(store);
  if (files.length + missing.length === 0) return undefined;
  const directory = resolveRealPath(getFilesDirectory(store));
  return { store, directory, files: files.map((file) => ({ ...file, path: join(directory, file.name) })), missing };
}

export interface SyncOptions {
  secrets: string[];
  signal: AbortSignal;
  /** Replaces the secrets in a name, which agents and logs show. */
  redact(text: string): string;
}

function writeStoredFile(store: string, name: string, bytes: Buffer): void {
  mkdirSync(getFilesDirectory(store), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(join(getFilesDirectory(store), name), bytes, { mode: 0o444, fsync: false });
}

function removeStoredFiles(store: string, files: StoredFile[]): void {
  for (const { name } of files) rmSync(join(getFilesDirectory(store), name), { force: true });
}

/**
 * Makes `store` hold the files of `sources`, which have distinct keys, in that order of precedence. A file keeps its name, and is read only if
 * its version has changed. Returns the first outage, if one kept a file out.
 */
export async function syncAttachmentStore(
  store: string,
  sources: AttachmentSource[],
  { secrets, signal, redact }: SyncOptions,
): Promise<ServiceError | null> {
  const previous = readIndex(store);
  const keys = new Set(sources.map(({ key }) => key));
  const next: StoreIndex = { files: [], missing: [] };
  let outage: ServiceError | null = null;

  async function addSource(source: AttachmentSource): Promise<void> {
    const { key, version = '' } = source;
    const addMissing = (reason: string, isFinal = false): void =>
      void next.missing.push({ key, version, name: toSingleLine(redact(source.name), 100), reason, isFinal });
    const stored = previous.files.find((file) => file.key === key);
    const isCurrent = stored?.version === version && existsSync(join(getFilesDirectory(store), stored.name));
    const rejection = previous.missing.find((file) => file.isFinal && file.key === key && file.version === version);
    const refusal = source.refusal ?? findLimitViolation(next.files, isCurrent ? stored.size : (source.size ?? 0));
    if (refusal) return addMissing(refusal);
    if (rejection) return addMissing(rejection.reason, true);
    if (isCurrent) return void next.files.push(stored);

    const bytes = await source.read(signal).catch((error: unknown) => {
      signal.throwIfAborted();
      if (!(error instanceof ServiceError)) throw error;
      if (error.errorKind === 'outage') outage ??= error;
      addMissing(toSingleLine(redact(error.message)).replace(/\.$/, ''));
    });
    if (!bytes) return;
    const problem = findContentProblem(bytes, [], secrets);
    const violation = problem ?? findLimitViolation(next.files, bytes.length);
    if (violation) return addMissing(violation, problem !== null);
    const image = inspectImage(bytes);
    const safeName = toSafeFileName(redact(source.name));
    // Agent programs recognize an image by its extension, which the label of a link may lack.
    const fullName = image && !/^\.[a-z]+$/i.test(extname(safeName)) ? `${safeName}.${image.extension}` : safeName;
    const usedNames = [...previous.files.filter((file) => keys.has(file.key)), ...next.files];
    const name =
      stored?.name ??
      toUniqueFileName(
        fullName,
        usedNames.map((file) => file.name),
      );
    writeStoredFile(store, name, bytes);
    next.files.push({ key, version, name, size: bytes.length, isModelImage: image?.isWithinModelLimits ?? false });
  }

  // Before any write, because a new file may take the name of a removed one.
  removeStoredFiles(
    store,
    previous.files.filter(({ key }) => !keys.has(key)),
  );
  for (const source of sources) await addSource(source);
  removeStoredFiles(
    store,
    previous.files.filter(({ key }) => next.missing.some((file) => file.key === key)),
  );
  if (sources.length + previous.files.length + previous.missing.length > 0) writeRecord(getIndexPath(store), next);
  return outage;
}

import { isOutcomeUnknown, UserError } from '../../../domain/errors.js';
import type { ApiFailure } from '../../api-errors.js';
import { readEntry, writeEntry } from './shared-entries.js';

export const TOKEN = new URLSearchParams(location.search).get('token') ?? '';

export class RequestError extends UserError {
  /** The path of the invalid value in the request body, such as `tickets.0.title`. */
  readonly field: string | undefined;
  readonly earlierResult: unknown;
  constructor({ code, error, field, earlierResult }: ApiFailure) {
    super(code, error);
    this.field = field;
    this.earlierResult = earlierResult;
  }
}

function throwOffline(): never {
  throw new RequestError({ code: 'offline', error: 'The board does not respond. Is `forman board` still running?' });
}

export async function sendRequest(
  method: string,
  path: string,
  body?: object,
  { signal, key }: { signal?: AbortSignal; key?: string } = {},
): Promise<Response> {
  const isFile = body instanceof Blob;
  const headers = {
    Authorization: `Bearer ${TOKEN}`,
    'Content-Type': isFile ? 'application/octet-stream' : 'application/json',
    ...(key && { 'Idempotency-Key': key }),
  };
  const response = await fetch(`/api${path}`, {
    method,
    headers,
    signal,
    body: isFile ? body : JSON.stringify(body),
  }).catch(throwOffline);
  if (response.ok) return response;
  throw new RequestError(await response.json().catch(throwOffline));
}

export const getJson = async <T>(path: string): Promise<T> =>
  (await sendRequest('GET', path)).json().catch(throwOffline);

export const uploadFile = async <T>(path: string, file: Blob): Promise<T> =>
  (await sendRequest('POST', path, file)).json().catch(throwOffline);

export const getWorkspacePath = (workspace: string, path: string): string => `/workspaces/${workspace}/${path}`;
export const createIdempotencyKey = (): string => crypto.randomUUID().replaceAll('-', '');

/** A write that was sent, and whose outcome is not known yet. */
interface PendingWrite {
  key: string;
  /** The request's body. Null for a form, whose key also covers a later edit. */
  json: string | null;
}

const NO_RESPONSE_MESSAGE =
  'The board did not confirm this. Check that `forman board` is running, and try again: it will not be done twice.';

/** How long the same click counts as a repeat. A later one is a new intention, such as turning picking on again. */
const CLICK_REPEAT_MS = 10 * 60_000;

const getPendingWriteKey = (draftKeyOrPath: string): string => `write/${draftKeyOrPath}`;

export const hasUnconfirmedWrite = (draftKey: string): boolean => readEntry(getPendingWriteKey(draftKey)) !== undefined;
export const forgetUnconfirmedWrite = (draftKey: string): void => writeEntry(getPendingWriteKey(draftKey), undefined);

/**
 * Sends a write with an idempotency key. The key is stored until the outcome is known, so a repeat from any tab has no
 * second effect. `draftKey` names the form that `body` comes from.
 */
export async function sendWrite<T>(method: string, path: string, body?: object, draftKey?: string): Promise<T> {
  const [entryKey, json] = [getPendingWriteKey(draftKey ?? path), draftKey ? null : JSON.stringify(body ?? {})];
  const pending = readEntry<PendingWrite>(entryKey, draftKey ? undefined : CLICK_REPEAT_MS);
  const key = pending?.json === json ? pending.key : createIdempotencyKey();
  const deleteKey = (): void => {
    if (readEntry<PendingWrite>(entryKey)?.key === key) writeEntry(entryKey, undefined);
  };
  writeEntry(entryKey, { key, json });
  try {
    const result: T = await (await sendRequest(method, path, body, { key })).json().catch(throwOffline);
    deleteKey();
    return result;
  } catch (error) {
    const code = error instanceof RequestError ? error.code : 'unexpected';
    if (code === 'offline') throw new RequestError({ code, error: NO_RESPONSE_MESSAGE });
    // These two are rejected before the journal is read, so they say nothing about an earlier attempt.
    if (!isOutcomeUnknown(code) && code !== 'unauthorized' && code !== 'too_large') deleteKey();
    throw error;
  }
}

export const postJson = <T>(path: string, body: object = {}): Promise<T> => sendWrite('POST', path, body);

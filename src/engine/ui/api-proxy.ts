import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Payload } from '@temporalio/common';
import { isEnvelope, PURPOSES } from '../../workflows/authentication/envelope.js';
import { decryptPayload, encryptPayload, fromMetadata, toMetadata } from '../encryption/codec.js';
import { createEnvelope } from '../encryption/create-envelope.js';
import type { Keyring } from '../encryption/keys.js';
import { HTTP_API_HOST, LOOPBACK_ADDRESS } from '../process/ports.js';
import { getServerFiles, isServerUsable, readLiveRecord, serverRecordSchema } from '../process/process-files.js';
import { type HttpResponse, sendHttpRequest } from './http.js';

/** A payload in the HTTP API, with each value in base64. */
interface JsonPayload {
  metadata: Record<string, string>;
  data?: string;
}

const MESSAGE_PATH_PATTERN = /^\/api\/v1\/namespaces\/[^/]+\/workflows\/([^/]+)\/(signal|update)\/([^/]+)$/;

const isJsonPayload = (value: unknown): value is JsonPayload => typeof Object(value).metadata?.encoding === 'string';

function toJsonPayload(payload: Payload): JsonPayload {
  return { metadata: fromMetadata(payload, 'base64'), data: Buffer.from(payload.data ?? []).toString('base64') };
}

function createPayload(value: unknown): Payload {
  return { metadata: toMetadata({ encoding: 'json/plain' }), data: Buffer.from(JSON.stringify(value ?? null)) };
}

/** Returns undefined if `data` is not JSON. */
function parseJsonData({ data = '' }: JsonPayload): unknown {
  try {
    return JSON.parse(Buffer.from(data, 'base64').toString());
  } catch {
    return undefined;
  }
}

/** A `JSON.parse` reviver that decrypts each payload, removes its envelope, and restores each failure's message. */
function decryptValue(keyring: Keyring, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if ('encodedAttributes' in value && isJsonPayload(value.encodedAttributes)) {
    const { message } = Object(parseJsonData(value.encodedAttributes));
    return typeof message === 'string' ? { ...value, message, encodedAttributes: undefined } : value;
  }
  if (!isJsonPayload(value)) return value;
  const payload = { metadata: toMetadata(value.metadata, 'base64'), data: Buffer.from(value.data ?? '', 'base64') };
  const decrypted = decryptPayload(keyring, payload);
  if (!decrypted) return value;
  const content = parseJsonData(toJsonPayload(decrypted));
  return toJsonPayload(isEnvelope(content) ? createPayload(content.value) : decrypted);
}

/** Encrypts the input of a signal or an update. Returns any other request body unchanged. */
function encryptMessage(keyring: Keyring, pathname: string, body: string): string {
  const [, workflowId, kind, name = ''] = MESSAGE_PATH_PATTERN.exec(pathname)?.map(decodeURIComponent) ?? [];
  if (!kind) return body;
  const encryptArguments = (purpose: string, args: unknown): { payloads: JsonPayload[] } => {
    const [argument] = Object(args).payloads ?? [];
    const envelope = createEnvelope(purpose, isJsonPayload(argument) ? parseJsonData(argument) : undefined);
    return { payloads: [toJsonPayload(encryptPayload(keyring, createPayload(envelope), { workflowId }))] };
  };
  const message = JSON.parse(body || '{}');
  if (kind === 'signal')
    return JSON.stringify({ ...message, input: encryptArguments(PURPOSES.signal(name), message.input) });
  const meta = { ...message.request?.meta, updateId: message.request?.meta?.updateId || randomUUID() };
  const input = { name, args: encryptArguments(PURPOSES.update(name, meta.updateId), message.request?.input?.args) };
  return JSON.stringify({ ...message, request: { meta, input } });
}

interface ApiEndpoint {
  origin: string;
  headers: Record<string, string>;
}

/** Returns the API of the UI at `upstreamUrl`, or else the HTTP API of the built-in server. */
export function getApiEndpoint(home: string, upstreamUrl: string | null): ApiEndpoint {
  // That UI accepts a write whose CSRF header equals its cookie. This process has already checked the origin.
  if (upstreamUrl) return { origin: upstreamUrl, headers: { cookie: '_csrf=forman', 'x-csrf-token': 'forman' } };
  const server = readLiveRecord(getServerFiles(home), serverRecordSchema);
  if (!isServerUsable(server)) throw new Error('The Temporal server is not running. `forman up` starts it.');
  return { origin: `http://${LOOPBACK_ADDRESS}:${server.httpPort}`, headers: { host: HTTP_API_HOST } };
}

/** Forwards an API request of the UI. Without `keyring`, payloads pass through unchanged. */
export async function forwardApiRequest(
  { origin, headers }: ApiEndpoint,
  request: IncomingMessage,
  keyring: Keyring | null,
): Promise<HttpResponse> {
  const { pathname, searchParams } = new URL(request.url ?? '/', 'http://127.0.0.1');
  // By default the API writes a JSON payload as its bare value, which the UI does not expect.
  searchParams.set('noPayloadShorthand', '');
  const { method } = request;
  const body = await text(request);
  const response = await sendHttpRequest(
    origin,
    { method, path: `${pathname}?${searchParams}`, headers },
    keyring && method === 'POST' ? encryptMessage(keyring, pathname, body) : body,
  );
  if (!keyring || !response.headers['content-type']?.includes('json')) return response;
  const decrypted: unknown = JSON.parse(response.body.toString(), (_, value) => decryptValue(keyring, value));
  return { ...response, body: JSON.stringify(decrypted) };
}

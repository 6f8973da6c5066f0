import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { Payload, PayloadCodec, SerializationContext } from '@temporalio/common';
import { type PayloadStatus, STATUS_FIELD } from '../../workflows/authentication/envelope.js';
import type { Keyring } from './keys.js';

// AES-256-GCM. `data` is the nonce, the ciphertext and the tag. The plaintext is the original payload's metadata as one
// line of JSON, followed by its data.

const ALGORITHM = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const ENCODING = 'binary/encrypted';

/** Owns a payload, and is authenticated with it. */
export interface PayloadOwner {
  workflowId?: string;
  activityId?: string;
}

const readField = (payload: Payload, name: string): string => Buffer.from(payload.metadata?.[name] ?? []).toString();
const formatOwner = ({ workflowId, activityId }: PayloadOwner): string => JSON.stringify([workflowId, activityId]);

export function toMetadata(fields: Record<string, string>, encoding: BufferEncoding = 'utf8'): Record<string, Buffer> {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, Buffer.from(value, encoding)]));
}

export function fromMetadata({ metadata }: Payload, encoding: BufferEncoding = 'utf8'): Record<string, string> {
  return Object.fromEntries(
    Object.entries(metadata ?? {}).map(([name, value]) => [name, Buffer.from(value).toString(encoding)]),
  );
}

export const isEncrypted = (payload: Payload): boolean => readField(payload, 'encoding') === ENCODING;

export function encryptPayload([key]: Keyring, payload: Payload, owner: PayloadOwner): Payload {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(ALGORITHM, key.cipherKey, nonce).setAAD(Buffer.from(formatOwner(owner)));
  const header = cipher.update(`${JSON.stringify(fromMetadata(payload))}\n`);
  const body = cipher.update(payload.data ?? new Uint8Array());
  return {
    metadata: toMetadata({ encoding: ENCODING, 'encryption-key-id': key.id, owner: formatOwner(owner) }),
    data: Buffer.concat([nonce, header, body, cipher.final(), cipher.getAuthTag()]),
  };
}

/** Returns null unless `payload` was encrypted with one of `keyring` and, if it is given, for `expectedOwner`. */
export function decryptPayload(keyring: Keyring, payload: Payload, expectedOwner?: PayloadOwner): Payload | null {
  const key = keyring.find(({ id }) => id === readField(payload, 'encryption-key-id'));
  if (!key || !payload.data) return null;
  const { data } = payload;
  try {
    const decipher = createDecipheriv(ALGORITHM, key.cipherKey, data.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    })
      .setAAD(Buffer.from(expectedOwner ? formatOwner(expectedOwner) : readField(payload, 'owner')))
      .setAuthTag(data.subarray(-TAG_BYTES));
    const plaintext = Buffer.concat([decipher.update(data.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    const headerLength = plaintext.indexOf('\n');
    return {
      metadata: toMetadata(JSON.parse(plaintext.toString('utf8', 0, headerLength))),
      data: plaintext.subarray(headerLength + 1),
    };
  } catch {
    return null;
  }
}

/** Whether `payload` is what some client sends for an argument that was left out. */
function isEmpty({ data }: Payload): boolean {
  return !data || (data.length <= 4 && ['', 'null', '{}', '""'].includes(Buffer.from(data).toString()));
}

const getOwner = (context?: SerializationContext): PayloadOwner => (context?.type === 'nexus' ? {} : (context ?? {}));

/**
 * `decode` never throws, because that would fail a whole workflow task or listing for one foreign payload. It replaces
 * such a payload with undefined, and marks every payload with its status.
 */
export function createPayloadCodec(keyring: Keyring): PayloadCodec {
  const decodePayload = (payload: Payload, owner: PayloadOwner): Payload => {
    const decrypted = decryptPayload(keyring, payload, owner);
    const status: PayloadStatus = decrypted ? 'verified' : isEmpty(payload) ? 'empty' : 'rejected';
    const { metadata, data } = decrypted ?? { metadata: toMetadata({ encoding: 'binary/null' }), data: undefined };
    return { metadata: { ...metadata, ...toMetadata({ [STATUS_FIELD]: status }) }, data };
  };
  return {
    encode: async (payloads, context) => payloads.map((payload) => encryptPayload(keyring, payload, getOwner(context))),
    decode: async (payloads, context) => payloads.map((payload) => decodePayload(payload, getOwner(context))),
  };
}

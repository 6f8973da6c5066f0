import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter, type PayloadCodec } from '@temporalio/common';
import { createTemporalClient } from '../../src/engine/connection.js';
import { decryptPayload, isEncrypted } from '../../src/engine/encryption/codec.js';
import { loadLocalKey } from '../../src/engine/encryption/keys.js';
import { getServerFiles } from '../../src/engine/process/process-files.js';
import { getLocalTarget } from '../../src/engine/target.js';
import { isEnvelope } from '../../src/workflows/authentication/envelope.js';
import type { TestEnvironment } from './test-environment.js';

function readLocalTarget({ env, read }: TestEnvironment) {
  const home = String(env.FORMAN_HOME);
  return getLocalTarget(home, JSON.parse(read(getServerFiles(home).record)));
}

/** Returns a client of the built-in server that has the engine key. The caller closes its connection. */
export const createUserClient = (testEnv: TestEnvironment) => createTemporalClient(readLocalTarget(testEnv), {}).client;

/** Like `createUserClient`, without the engine key. It reads an encrypted payload as the string "encrypted". */
export function createKeylessClient(testEnv: TestEnvironment) {
  const codec: PayloadCodec = {
    encode: async (payloads) => payloads,
    decode: async (payloads) =>
      payloads.map((payload) => (isEncrypted(payload) ? defaultPayloadConverter.toPayload('encrypted') : payload)),
  };
  const connection = Connection.lazy({ address: readLocalTarget(testEnv).address });
  return new Client({ connection, dataConverter: { payloadCodecs: [codec] } });
}

/** Decrypts every payload of `history` in place and removes its envelope, which gives the history of a worker with no codec. */
export function decryptHistory<History>({ env }: TestEnvironment, history: History): History {
  const key = loadLocalKey(String(env.FORMAN_HOME));
  const visit = (node: unknown): void => {
    if (typeof node !== 'object' || node === null || ArrayBuffer.isView(node)) return;
    const decrypted = 'metadata' in node && decryptPayload([key], Object(node));
    if (!decrypted) return Object.values(node).forEach(visit);
    const value: unknown = decrypted.data?.length ? JSON.parse(Buffer.from(decrypted.data).toString()) : undefined;
    Object.assign(
      node,
      { data: undefined },
      isEnvelope(value) ? defaultPayloadConverter.toPayload(value.value) : decrypted,
    );
  };
  visit(history);
  return history;
}

import { z } from 'zod';
import { ServiceError } from '../../../domain/errors.js';
import { withFirewallDetection } from '../../firewall.js';
import { API_KEY_REMEDY, toServiceError } from './errors.js';

export interface LinearConnection {
  apiKey: string;
  apiUrl?: string;
  /** The timeout per request. */
  timeoutMs?: number;
}

/** A GraphQL document and the schema of its response data. */
export interface Operation<T> {
  document: string;
  responseSchema: z.ZodType<T>;
}

export type Variables = Record<string, unknown>;
export type LinearApi = <T>(operation: Operation<T>, variables?: Variables) => Promise<T>;

const TIMEOUT_MS = 30_000;
const PROBE = { document: 'query Probe { viewer { id } }', responseSchema: z.unknown() };

export function createLinearApi(connection: LinearConnection): LinearApi {
  const apiKey = connection.apiKey.trim();
  const { apiUrl, timeoutMs = TIMEOUT_MS } = connection;
  const send: LinearApi = async (operation, variables = {}) => {
    if (!/^[!-~]+$/.test(apiKey)) {
      const cause = apiKey ? 'contains a space or an invalid character' : 'is empty';
      throw new ServiceError('auth', `The Linear API key ${cause}. ${API_KEY_REMEDY}`);
    }
    // Imported lazily: the SDK is 3 MB, and most commands never call Linear.
    const { LinearClient } = await import('@linear/sdk');
    // The SDK accepts an abort signal only in the constructor, so each request creates a client.
    const { client } = new LinearClient({ apiKey, apiUrl, signal: AbortSignal.timeout(timeoutMs) });
    const { data } = await client.rawRequest(operation.document, variables).catch((error: unknown) => {
      throw toServiceError(error, apiKey);
    });
    const result = operation.responseSchema.safeParse(data);
    if (result.success) return result.data;
    const fieldPath = result.error.issues[0]?.path.join('.');
    throw new ServiceError('outage', `Linear's response does not match the expected schema at "${fieldPath}".`);
  };
  return (operation, variables) =>
    withFirewallDetection(
      () => send(operation, variables),
      () => send(PROBE),
    );
}

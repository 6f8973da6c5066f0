import { AsyncLocalStorage } from 'node:async_hooks';

/** One attempt of a request that its sender may repeat. */
export interface RequestScope {
  /** The same for every attempt. */
  idPrefix: string;
  idCount: number;
  /** False once the attempt has ended. Timers that it started still inherit the scope. */
  isActive: boolean;
  /** Returns the output that an earlier attempt stored for `operationId`, or else runs `operation`. */
  runOperation<T>(operationId: string, operation: () => Promise<T>): Promise<T>;
}

export const requestScopes = new AsyncLocalStorage<RequestScope>();

export function getRequestScope(): RequestScope | null {
  const scope = requestScopes.getStore();
  return scope?.isActive ? scope : null;
}

export const createUniqueId = (): string => `${Date.now().toString(36)}${Math.random().toString(36).slice(2, 8)}`;

/**
 * Creates the id of a Temporal Update, which makes the request idempotent. It is unique but not secret. All attempts of
 * a journaled request get the same sequence of ids.
 */
export function createRequestId(): string {
  const scope = getRequestScope();
  return scope ? `${scope.idPrefix}-${++scope.idCount}` : createUniqueId();
}

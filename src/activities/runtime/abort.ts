import { ServiceError } from '../../domain/errors.js';

/** Stops waiting for `promise` when `signal` is aborted. The operation behind it continues. */
export function waitUnlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    else signal.addEventListener('abort', onAbort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}

/** Calls `request`, and throws an outage once `timeout` is aborted. Trackers have longer timeouts than a session can wait. */
export async function callTracker<T>(
  request: (signal: AbortSignal) => Promise<T>,
  signal: AbortSignal,
  timeout: AbortSignal,
): Promise<T> {
  const combinedSignal = AbortSignal.any([signal, timeout]);
  try {
    combinedSignal.throwIfAborted();
    return await waitUnlessAborted(request(combinedSignal), combinedSignal);
  } catch (error) {
    throw timeout.aborted && !signal.aborted ? new ServiceError('outage', 'the request timed out') : error;
  }
}

import { getErrorMessage, ServiceError, type ServiceErrorKind } from '../../domain/errors.js';
import type { TrackerWriteResult } from '../../domain/run/step-results.js';

/** Describes a failed tracker write. `defaultKind` applies if `error` is not a `ServiceError`. */
export function toWriteFailure(
  error: unknown,
  defaultKind: ServiceErrorKind,
): NonNullable<TrackerWriteResult['failure']> {
  const serviceError = error instanceof ServiceError ? error : null;
  return {
    errorKind: serviceError?.errorKind ?? defaultKind,
    reason: getErrorMessage(error),
    retryAt: serviceError?.retryAt ?? null,
  };
}

import { getErrorMessage, isDiskFullError, type ServiceError, type UserError } from '../domain/errors.js';

export interface Failure {
  error: string;
  code: string;
}

/** Compares by name, because the CLI entry point and its lazily loaded chunks bundle separate copies of the classes. */
const isErrorNamed = <E extends Error>(error: unknown, name: E['name']): error is E =>
  (error as Error | null)?.name === name;

/** Converts any error to the message and code that users and scripts see, without a stack trace. */
export function toFailure(error: unknown): Failure {
  if (isErrorNamed<UserError>(error, 'UserError')) return { error: error.message, code: error.code };
  if (isDiskFullError(error))
    return { error: `The disk is full (${getErrorMessage(error)}). Free some space and try again.`, code: 'disk_full' };
  // The Temporal SDK has an error with the same name.
  if (isErrorNamed<ServiceError>(error, 'ServiceError') && error.errorKind)
    return {
      error: error.message,
      code: { outage: 'unreachable', auth: 'sign_in', refused: 'refused' }[error.errorKind],
    };
  return {
    error: `${getErrorMessage(error).replace(/\.$/, '')}. Try again; \`forman doctor\` may show the cause.`,
    code: 'unexpected',
  };
}

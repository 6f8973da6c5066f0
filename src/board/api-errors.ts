import type { Context } from 'hono';
import { type Failure, toFailure } from '../client/failure.js';
import { FieldError } from '../client/invalid-input.js';
import { EditedRequestError } from '../client/rpc/request-journal.js';

export interface ApiFailure extends Failure {
  /** The path of the invalid value in the request body, such as `tickets.0.title`. */
  field?: string;
  /** For `already_sent`: the response to the earlier version of the request. */
  earlierResult?: unknown;
}

function getHttpStatus(code: string): 400 | 404 | 409 | 413 | 500 | 502 {
  if (code.startsWith('bad_')) return 400;
  if (code.startsWith('unknown_') || code === 'not_found') return 404;
  if (code === 'too_large') return 413;
  if (code === 'unreachable') return 502;
  return code === 'unexpected' ? 500 : 409;
}

export function respondWithError(error: unknown, c: Context): Response {
  const failure: ApiFailure = toFailure(error);
  if (error instanceof FieldError && error.field) failure.field = error.field;
  if (error instanceof EditedRequestError) failure.earlierResult = error.earlierSuccess?.result;
  return c.json(failure, getHttpStatus(failure.code));
}

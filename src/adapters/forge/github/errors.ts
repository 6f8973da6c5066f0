import { z } from 'zod';
import { getErrorMessage, ServiceError, type ServiceErrorKind } from '../../../domain/errors.js';
import { truncate } from '../../../domain/text.js';
import { extractHtmlTitle, FirewallError, isFirewallStatus } from '../../firewall.js';
import type { GitHubTarget } from './locate.js';

/** Has no `cause`, because Octokit's error contains the whole request. */
export class GitHubError extends ServiceError {
  constructor(
    errorKind: ServiceErrorKind,
    message: string,
    readonly status?: number,
    retryAt?: number,
  ) {
    super(errorKind, message, retryAt);
  }
}

/** Returns true if GitHub denied the request with one of `statuses`. Excludes rate limits, which can also be 403. */
export function isDeniedWithStatus(error: unknown, ...statuses: number[]): error is GitHubError {
  return error instanceof GitHubError && error.errorKind !== 'outage' && statuses.includes(error.status ?? 0);
}

const Headers = z.record(z.string(), z.coerce.string());
type Headers = z.infer<typeof Headers>;

const RestFailure = z.object({
  response: z.object({ status: z.number(), headers: Headers, data: z.unknown() }),
});
const GraphqlFailure = z.object({
  headers: Headers,
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })),
});
const ErrorBody = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.record(z.string(), z.unknown())])).catch([]),
});

const RATE_LIMITED = /rate limit|abuse detection|submitted too quickly/i;
/** 403 responses that a different token would not fix. */
const READ_ONLY = /archived|is locked/i;
const DEFAULT_RETRY_DELAY_MS = 60_000;

interface ErrorResponse {
  status: number;
  headers: Headers;
  reason: string;
}

export function getHttpStatus(error: unknown): number | undefined {
  return RestFailure.safeParse(error).data?.response.status;
}

/** Rethrows `error` from a write, as a firewall error if it is a block page. GitHub's own error bodies are JSON. */
export function rethrowWriteError(error: unknown, { token }: GitHubTarget): never {
  const { status = 0, data } = RestFailure.safeParse(error).data?.response ?? {};
  if (typeof data !== 'string' || !isFirewallStatus(status)) throw error;
  throw new FirewallError('GitHub', status, extractHtmlTitle(data).replaceAll(token, '[token]'));
}

export function toGitHubError(error: unknown, target: GitHubTarget): ServiceError {
  if (error instanceof ServiceError) return error;
  const redact = (text: string): string => truncate(text.replaceAll(target.token, '[token]'), 500);
  const errorResponse = parseErrorResponse(error);
  if (!errorResponse) {
    return new GitHubError(
      'outage',
      `GitHub at ${target.apiUrl} could not be reached: ${redact(getRootCauseMessage(error))}`,
    );
  }

  const { status, headers } = errorResponse;
  const reason = redact(errorResponse.reason);
  const isQuotaExhausted = headers['x-ratelimit-remaining'] === '0';
  const isRateLimited = RATE_LIMITED.test(reason) || (status === 403 && (isQuotaExhausted || 'retry-after' in headers));
  if (status === 429 || isRateLimited) {
    const resetAt = isQuotaExhausted ? Number(headers['x-ratelimit-reset']) * 1000 : 0;
    const retryAt = parseRetryAfter(headers) ?? (resetAt > Date.now() ? resetAt : Date.now() + DEFAULT_RETRY_DELAY_MS);
    return new GitHubError('outage', `GitHub is limiting requests: ${reason}`, status, retryAt);
  }
  if (status >= 500 || status === 408) {
    return new GitHubError('outage', `GitHub is unavailable: ${reason}`, status, parseRetryAfter(headers));
  }
  if (status === 401) {
    const remedy = 'Replace it, or sign in again with `gh auth login`.';
    return new GitHubError(
      'auth',
      `GitHub rejected the token from ${target.tokenSource} (${reason}). ${remedy}`,
      status,
    );
  }
  if (status === 404 || (status === 403 && !READ_ONLY.test(reason))) {
    const denial = `GitHub denied the token from ${target.tokenSource} access to ${target.owner}/${target.repo}`;
    const remedy =
      'Check the remote, and use a token with the `repo` scope or with write access to its contents and pull requests.';
    return new GitHubError('auth', `${denial} (${reason}). ${remedy}`, status);
  }
  return new GitHubError('refused', `GitHub refused: ${reason}`, status);
}

/** GraphQL errors use HTTP 200. Maps each error type to the equivalent REST status. */
const GRAPHQL_STATUS: Record<string, number> = {
  RATE_LIMITED: 429,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  NOT_FOUND: 404,
  INTERNAL: 500,
  SERVICE_UNAVAILABLE: 503,
};

function parseErrorResponse(error: unknown): ErrorResponse | null {
  const graphql = GraphqlFailure.safeParse(error).data;
  if (graphql) {
    const reason = graphql.errors.map(({ message }) => message).join('; ');
    // GraphQL timeouts have no error type.
    const fallbackStatus = /^Something went wrong/.test(reason) ? 500 : 422;
    return {
      status: GRAPHQL_STATUS[graphql.errors[0]?.type ?? ''] ?? fallbackStatus,
      headers: graphql.headers,
      reason,
    };
  }
  const response = RestFailure.safeParse(error).data?.response;
  if (!response) return null;
  const errorBody = ErrorBody.safeParse(response.data).data;
  const details = (errorBody?.errors ?? []).map((detail) =>
    typeof detail === 'string' ? detail : String(detail.message ?? `${detail.field} is ${detail.code}`),
  );
  const reason = [errorBody?.message ?? `HTTP ${response.status}`, ...details].join(': ');
  return { status: response.status, headers: response.headers, reason };
}

function parseRetryAfter(headers: Headers): number | undefined {
  const seconds = Number.parseFloat(headers['retry-after'] ?? '');
  return seconds >= 0 ? Date.now() + seconds * 1000 : undefined;
}

/** `fetch` reports only "fetch failed". The connection or certificate error is in the `cause` chain. */
function getRootCauseMessage(error: unknown): string {
  const cause = typeof error === 'object' && error !== null && 'cause' in error ? error.cause : undefined;
  return (cause ? getRootCauseMessage(cause) : '') || getErrorMessage(error);
}

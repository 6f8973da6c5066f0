import { z } from 'zod';
import { getErrorMessage, ServiceError, type ServiceErrorKind } from '../../../domain/errors.js';
import { toSingleLine } from '../../../domain/text.js';
import { isRedirect } from '../../attachments/download.js';
import { extractHtmlTitle, FirewallError, isFirewallStatus } from '../../firewall.js';

// Uses fetch directly, because jira.js drops the Retry-After header and has no option for the OAuth server URL.

export interface EndpointOptions {
  site: string;
  /** Overrides the base URL of the site, the gateway and the OAuth server. */
  apiUrl?: string;
  timeoutMs?: number;
}

export function getEndpoints({ site, apiUrl }: EndpointOptions): { site: string; gateway: string; auth: string } {
  const url = apiUrl?.replace(/\/+$/, '');
  return {
    site: url ?? `https://${site}`,
    gateway: url ?? 'https://api.atlassian.com',
    auth: url ?? 'https://auth.atlassian.com',
  };
}

export class JiraError extends ServiceError {
  constructor(
    errorKind: ServiceErrorKind,
    message: string,
    readonly details: { status?: number; fields?: string[]; mayHaveSucceeded?: boolean },
    retryAt?: number,
  ) {
    super(errorKind, message, retryAt);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is JiraError =>
  error instanceof JiraError && statuses.includes(error.details.status ?? 0);

export const isServiceError = (error: unknown, errorKind: ServiceErrorKind): error is ServiceError =>
  error instanceof ServiceError && error.errorKind === errorKind;

export interface JiraRequest<T> {
  method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Sent as JSON, unless it is a `FormData`. */
  body?: unknown;
  /** Passes the unread `Response`, which may be a redirect, to `responseSchema`. */
  isDownload?: boolean;
  /** Replaces the default timeout. */
  timeoutMs?: number;
  /** Requests the response in the language of the account instead of English. */
  isLocalized?: boolean;
  responseSchema: z.ZodType<T>;
}

export const IGNORED_RESPONSE = z.unknown();

const errorBodySchema = z.object({
  errorMessages: z.array(z.string()).catch([]),
  errors: z.record(z.string(), z.string()).catch({}),
  message: z.string().catch(''),
  error: z.string().catch(''),
});

function parseRetryAt(headers: Headers): number | undefined {
  const headerValue = headers.get('retry-after') ?? headers.get('x-ratelimit-reset') ?? '';
  return (/^\d+$/.test(headerValue) ? Date.now() + Number(headerValue) * 1000 : Date.parse(headerValue)) || undefined;
}

function toServiceError({ status, headers }: Response, body: string, redact: (text: string) => string): ServiceError {
  const errorBody = errorBodySchema.safeParse(tryParseJson(body)).data;
  if (!errorBody && isFirewallStatus(status)) return new FirewallError('Jira', status, redact(extractHtmlTitle(body)));
  const fields = Object.entries(errorBody?.errors ?? {});
  const reasons = [
    ...(errorBody?.errorMessages ?? []),
    ...fields.map((field) => field.join(': ')),
    errorBody?.message,
    errorBody?.error,
  ];
  const detail = redact(reasons.filter(Boolean).join(' ')) || `HTTP ${status}`;
  const details = { status, fields: fields.map(([name]) => name) };
  if (status === 429)
    return new JiraError('outage', "Jira's rate limit has been reached.", details, parseRetryAt(headers));
  if (status === 401) return new JiraError('auth', `Jira did not accept the sign-in: ${detail}`, details);
  // 409 indicates a concurrent edit, so it is retryable.
  if (status >= 500 || status < 400 || status === 408 || status === 409) {
    return new JiraError(
      'outage',
      `Jira failed: ${detail}`,
      { ...details, mayHaveSucceeded: status >= 500 },
      parseRetryAt(headers),
    );
  }
  return new JiraError('refused', `Jira refused: ${detail}`, details);
}

function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Jira translates the names of statuses, priorities and resolutions, and ignores `Accept-Language` unless forced. */
const ENGLISH_HEADERS = { 'accept-language': 'en', 'x-force-accept-language': 'true' };

const errorCauseSchema = z.object({ cause: z.object({ code: z.string().catch(''), message: z.string().catch('') }) });

/** Thrown errors have no `cause`, because it may contain the credential. */
export async function sendJiraRequest<T>(
  url: string,
  {
    method = 'GET',
    body,
    isLocalized,
    isDownload,
    responseSchema,
    timeoutMs: defaultTimeoutMs = 30_000,
  }: JiraRequest<T>,
  { authorization, timeoutMs = defaultTimeoutMs }: { authorization?: string; timeoutMs?: number },
): Promise<T> {
  const credential = authorization?.replace(/^\w+ /, '');
  const redact = (text: string): string =>
    toSingleLine(credential ? text.replaceAll(credential, '[redacted]') : text, 600);
  let response: Response;
  let responseText: string;
  try {
    response = await fetch(url, {
      method,
      headers: {
        accept: isDownload ? '*/*' : 'application/json',
        ...(!isLocalized && ENGLISH_HEADERS),
        ...(body instanceof FormData
          ? { 'x-atlassian-token': 'no-check' }
          : body !== undefined && { 'content-type': 'application/json' }),
        ...(authorization && { authorization }),
      },
      body: body instanceof FormData ? body : JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    });
    if (isDownload && (response.ok || isRedirect(response))) return responseSchema.parse(response);
    responseText = await response.text();
  } catch (error) {
    const cause = errorCauseSchema.safeParse(error).data?.cause;
    const mayHaveSucceeded = !/^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/.test(cause?.code ?? '');
    throw new JiraError(
      'outage',
      `Jira cannot be reached: ${redact(cause?.message || cause?.code || getErrorMessage(error))}`,
      { mayHaveSucceeded },
    );
  }
  if (!response.ok) throw toServiceError(response, responseText, redact);
  const result = responseSchema.safeParse(tryParseJson(responseText));
  if (result.success) return result.data;
  throw new JiraError('outage', `Jira's response could not be parsed: ${redact(z.prettifyError(result.error))}`, {
    mayHaveSucceeded: true,
  });
}

/** A `.catch` handler: returns the message of a `refused` error and rethrows any other error. */
export function getRefusalMessage(error: unknown): string {
  if (isServiceError(error, 'refused')) return error.message;
  throw error;
}

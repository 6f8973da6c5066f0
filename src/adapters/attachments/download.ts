import { getErrorMessage, ServiceError } from '../../domain/errors.js';
import { readUpToLimit } from './source.js';

/** The timeout of one upload or download, including its body. */
export const TRANSFER_TIMEOUT_MS = 120_000;
const MAX_REDIRECT_COUNT = 5;

export const isRedirect = ({ status, headers }: Response): boolean =>
  status >= 300 && status < 400 && headers.has('location');

const throwOutage = (url: URL, error: unknown): never => {
  throw new ServiceError('outage', `${url.host} cannot be reached: ${getErrorMessage(error)}`);
};

/** Sends one request to a file host and follows no redirect. Errors name only the host, because a URL may be signed. */
export async function sendFileRequest(url: URL, init: RequestInit, signal?: AbortSignal): Promise<Response> {
  const signals = [AbortSignal.timeout(TRANSFER_TIMEOUT_MS), ...(signal ? [signal] : [])];
  const response = await fetch(url, { ...init, redirect: 'manual', signal: AbortSignal.any(signals) }).catch(
    (error: unknown) => throwOutage(url, error),
  );
  const { status, headers } = response;
  if (response.ok || (isRedirect(response) && !init.body)) return response;
  await response.body?.cancel();
  const isTransient = status >= 500 || status === 429 || status === 408;
  const retrySeconds = Number(headers.get('retry-after'));
  const retryAt = retrySeconds > 0 ? Date.now() + retrySeconds * 1000 : undefined;
  throw new ServiceError(isTransient ? 'outage' : 'refused', `${url.host} answered HTTP ${status}`, retryAt);
}

/** Reads the file that `firstResponse` contains or redirects to. A redirect's target gets no credential. */
export async function readDownload(firstResponse: Response, signal: AbortSignal): Promise<Buffer> {
  let response = firstResponse;
  for (let redirectCount = 0; isRedirect(response); redirectCount++) {
    await response.body?.cancel();
    const source = new URL(response.url);
    const target = URL.parse(response.headers.get('location') ?? '', response.url);
    if (redirectCount === MAX_REDIRECT_COUNT || !target || !['https:', source.protocol].includes(target.protocol))
      throw new ServiceError('refused', `${source.host} sent an invalid or insecure redirect`);
    response = await sendFileRequest(target, {}, signal);
  }
  return readUpToLimit(response.body ?? []).catch((error: unknown) => throwOutage(new URL(response.url), error));
}

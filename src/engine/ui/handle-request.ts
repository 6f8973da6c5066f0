import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { getErrorMessage } from '../../domain/errors.js';
import { loadKeyring } from '../encryption/keys.js';
import type { UiRecord } from '../process/process-files.js';
import { forwardApiRequest, getApiEndpoint } from './api-proxy.js';
import { loadAssets } from './assets.js';
import { CREDENTIAL_HEADER, CREDENTIAL_STATUS_HEADER, injectCredentialScript } from './credential-script.js';
import { type HttpResponse, sendHttpRequest } from './http.js';
import { renderMarkdownPage } from './markdown-page.js';

export interface UiContext extends Pick<UiRecord, 'token' | 'upstreamUrl'> {
  home: string;
}

const SECURITY_HEADERS = {
  'content-security-policy': "frame-ancestors 'self'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** The UI reads `message` from a failed API request, and shows it. */
function createErrorResponse(status: number, message: string): HttpResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify({ message }) };
}

/** The Host check prevents DNS rebinding. The others prevent a request by another site, except following a link. */
function findRefusalReason({ headers, method, socket }: IncomingMessage, isApiRequest: boolean): string | null {
  const { host, origin, 'sec-fetch-site': site } = headers;
  if (host !== `127.0.0.1:${socket.localPort}` && host !== `localhost:${socket.localPort}`)
    return 'Host: the Temporal UI answers only at its own address.';
  const isCrossOrigin = (origin !== undefined && origin !== `http://${host}`) || site?.endsWith('-site');
  const isNavigation = method === 'GET' && !isApiRequest && headers['sec-fetch-dest'] === 'document';
  return isCrossOrigin && !isNavigation ? 'Origin: the Temporal UI answers only its own pages.' : null;
}

function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const hashText = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hashText(String(headers[CREDENTIAL_HEADER])), hashText(token));
}

/** Returns the UI's file at `pathname`. Any other path outside `/_app/` is routed by the page, in the browser. */
async function fetchAsset({ home, upstreamUrl }: UiContext, pathname: string): Promise<HttpResponse> {
  if (upstreamUrl) return sendHttpRequest(upstreamUrl, { path: pathname });
  const readAsset = await loadAssets(home);
  const asset = readAsset(pathname) ?? (pathname.startsWith('/_app/') ? null : readAsset('/'));
  return asset ?? createErrorResponse(404, `The Temporal UI has no file ${pathname}.`);
}

async function createResponse(context: UiContext, request: IncomingMessage): Promise<HttpResponse> {
  const { home, token, upstreamUrl } = context;
  const { pathname, searchParams } = new URL(request.url ?? '/', 'http://127.0.0.1');
  const isApiRequest = pathname.startsWith('/api/') && pathname !== '/api/v1/settings';
  const refusalReason = findRefusalReason(request, isApiRequest);
  if (refusalReason) return createErrorResponse(403, refusalReason);
  if (isApiRequest) {
    const keyring = hasToken(request, token)
      ? loadKeyring({ home, external: upstreamUrl !== null }, process.env)
      : null;
    const response = await forwardApiRequest(getApiEndpoint(home, upstreamUrl), request, keyring);
    return { ...response, headers: { ...response.headers, [CREDENTIAL_STATUS_HEADER]: keyring ? 'valid' : 'invalid' } };
  }
  if (pathname === '/render') return renderMarkdownPage(searchParams);
  const asset = await fetchAsset(context, pathname);
  const isPage = asset.headers['content-type']?.includes('html');
  return isPage ? { ...asset, body: injectCredentialScript(asset.body.toString()) } : asset;
}

export async function handleRequest(
  context: UiContext,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { status, headers, body } = await createResponse(context, request).catch((error: unknown) =>
    createErrorResponse(502, getErrorMessage(error)),
  );
  response.writeHead(status, { ...SECURITY_HEADERS, ...headers }).end(body);
}

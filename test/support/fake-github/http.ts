import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Request {
  method: string;
  /** Without the query, and without the `/api/v3` of an Enterprise server. */
  path: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
}

export interface Reply {
  status: number;
  /** A string is sent unchanged; any other value is sent as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** `drop` closes the connection without a response; `hang` keeps it open without a response. */
export type Outcome = Reply | 'drop' | 'hang';

export interface Listener {
  url: string;
  close(): Promise<void>;
}

export async function startHttpServer(handle: (request: Request) => Promise<Outcome>): Promise<Listener> {
  const server = createServer((incoming, response) => {
    readRequest(incoming)
      .then(handle)
      .catch((error: unknown) => createErrorReply(500, `The fake GitHub handler threw: ${error}`))
      .then((outcome) => sendOutcome(response, outcome));
  });
  // Closing an idle connection would race with the client's next request and make tests flaky.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function readRequest(incoming: IncomingMessage): Promise<Request> {
  const url = new URL(incoming.url ?? '/', `http://${incoming.headers.host}`);
  const path = decodeURIComponent(url.pathname).replace(/^\/api\/v3(?!\/graphql)|^\/api(?=\/graphql)/, '');
  const body = JSON.parse((await text(incoming)) || '{}');
  return { method: incoming.method ?? 'GET', path, url, headers: incoming.headers, body };
}

function sendOutcome(response: ServerResponse, outcome: Outcome): void {
  if (outcome === 'drop') response.destroy();
  if (typeof outcome === 'string') return;
  const { status, body = '', headers } = outcome;
  const type = typeof body === 'string' ? 'text/plain' : 'application/json';
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8`, ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export function createErrorReply(status: number, message: string, headers?: Record<string, string>): Reply {
  return { status, headers, body: { message, documentation_url: 'https://docs.github.com/rest' } };
}

export function createValidationErrorReply(
  resource: string,
  error: { message: string } | { field: string; code: string },
): Reply {
  return { status: 422, body: { message: 'Validation Failed', errors: [{ resource, code: 'custom', ...error }] } };
}

/** Returns one page of `items`. The page size is `per_page`: 30 by default and at most 100. */
export function paginate<T>({ url }: Request, items: T[], formatPage: (page: T[]) => unknown): Reply {
  const pageSize = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  const lastPage = Math.ceil(items.length / pageSize);
  const targets = {
    ...(page < lastPage && { next: page + 1, last: lastPage }),
    ...(page > 1 && { prev: page - 1, first: 1 }),
  };
  const links = Object.entries(targets).map(([rel, number]) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target}>; rel="${rel}"`;
  });
  const body = formatPage(items.slice((page - 1) * pageSize, page * pageSize));
  return { status: 200, body, headers: links.length > 0 ? { link: links.join(', ') } : {} };
}

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { startFakeFileHost } from '../fake-file-host.js';
import { CLOUD_ID, createAccounts, SITE } from './accounts.js';
import { localizeResponse } from './localize.js';
import { createRoutes, MediaRedirect, type RouteRequest } from './routes.js';
import { findAdfViolations, findRequestViolations } from './schema.js';
import { createSite, JiraApiError } from './site.js';

export interface JiraRequest {
  /** Such as `POST /issue/{issueIdOrKey}/comment`. */
  route: string;
  body: RouteRequest['body'];
  write: boolean;
}

export type JiraFault =
  | { kind: 'status'; status: number; headers?: Record<string, string>; message?: string }
  /** An HTML error page from a proxy in front of Jira. */
  | { kind: 'firewall'; status: number }
  /** Applies the request, then closes the connection without a response. */
  | { kind: 'drop-response' }
  | { kind: 'hang' };

type FaultHook = (request: JiraRequest) => JiraFault | false | undefined;

/** Returns the parsed JSON, or the files of a multipart form. */
async function readBody(request: IncomingMessage) {
  const contentType = request.headers['content-type'] ?? '';
  if (!contentType.startsWith('multipart/')) return JSON.parse((await text(request)) || 'null');
  if (request.headers['x-atlassian-token'] !== 'no-check') throw new Error('XSRF check failed');
  const form = await new Response(await buffer(request), { headers: { 'content-type': contentType } }).formData();
  const files = form.getAll('file').filter((file) => typeof file !== 'string');
  return Promise.all(
    files.map(async (file) => ({ filename: file.name, bytes: Buffer.from(await file.arrayBuffer()) })),
  );
}

/** Starts a stateful fake Jira Cloud on loopback. The site, the API gateway and the OAuth server share one address. */
export async function startFakeJira() {
  const site = createSite();
  const { accounts, routes: authRoutes } = createAccounts();
  const [authenticatedRoutes, anonymousRoutes] = [createRoutes(site), createRoutes(createSite())];
  const mediaHost = await startFakeFileHost((request, response) =>
    response.end(site.findAttachment(request.url?.split('/')[2] ?? '')?.bytes),
  );
  const requests: JiraRequest[] = [];
  /** Violations of Atlassian's schemas. */
  const violations: string[] = [];
  let faultHook: FaultHook | undefined;

  function matchRoute(request: IncomingMessage, path: string) {
    const [, cloudId, apiPath] = /^(?:\/ex\/jira\/([^/]+))?\/rest\/api\/3(.*)/.exec(path) ?? [];
    const isAuthenticated = accounts.isAuthorized(request.headers.authorization, cloudId === CLOUD_ID);
    for (const route of Object.keys(apiPath ? authenticatedRoutes : authRoutes)) {
      const params = new RegExp(`^${route.replace(/{\w+}/g, '([^/]+)')}$`)
        .exec(`${request.method} ${apiPath ?? path}`)
        ?.slice(1);
      if (!params) continue;
      // The site treats invalid credentials as an anonymous user, who can see no issues.
      const isRejected = !isAuthenticated && (cloudId !== undefined || apiPath === '/myself');
      return {
        route,
        params,
        isApiRoute: Boolean(apiPath),
        isRejected,
        handler: (apiPath ? (isAuthenticated ? authenticatedRoutes : anonymousRoutes) : authRoutes)[route],
      };
    }
  }

  async function handleRequest(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams: query } = new URL(request.url ?? '', 'http://127.0.0.1');
    const body = await readBody(request);
    const sendJson = (status: number, responseBody: unknown, headers = {}) =>
      response.writeHead(status, headers).end(JSON.stringify(responseBody));
    const matched = matchRoute(request, pathname);
    if (!matched) {
      violations.push(`Unknown: ${request.method} ${pathname}`);
      return sendJson(404, {});
    }
    const { route, params, isApiRoute, isRejected, handler } = matched;
    const [method, template] = route.split(' ');
    const document = body?.body ?? body?.fields?.description;
    if (isApiRoute)
      violations.push(
        ...findRequestViolations(method, template, query, body),
        ...(document ? findAdfViolations(document) : []),
      );
    const recordedRequest = {
      route,
      body,
      write: isApiRoute && method !== 'GET' && !/search|bulkfetch|list/.test(template),
    };
    requests.push(recordedRequest);
    const fault = faultHook?.(recordedRequest) || undefined;
    if (fault?.kind === 'hang') return;
    if (fault?.kind === 'firewall') return response.writeHead(fault.status).end('<title>Access denied</title>');
    if (fault?.kind === 'status')
      return sendJson(fault.status, { errorMessages: [fault.message ?? 'Not now.'] }, fault.headers);
    if (isRejected) return response.writeHead(401).end('Client must be authenticated to access this resource.');
    try {
      const result = handler({ params, query, body });
      if (result instanceof MediaRedirect)
        return response.writeHead(303, { location: mediaHost.url + result.path }).end();
      const responseBody = localizeResponse(result, site.rules.locale, request.headers);
      return fault ? response.destroy() : sendJson(responseBody === undefined ? 204 : 200, responseBody);
    } catch (error) {
      if (!(error instanceof JiraApiError)) throw error;
      return sendJson(
        error.status,
        error.field ? { errors: { [error.field]: error.message } } : { errorMessages: [error.message] },
      );
    }
  }

  const server = createServer((request, response) => {
    handleRequest(request, response).catch((error) => {
      if (request.complete) violations.push(String(error));
      response.destroy();
    });
  });
  // Closing an idle connection would race with the client's next request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    ...site,
    url,
    accounts,
    mediaHost,
    requests,
    violations,
    env: { JIRA_API_URL: url, JIRA_EMAIL: accounts.email, JIRA_API_TOKEN: accounts.apiToken },
    settings: {
      site: SITE,
      jql: 'project = ACME AND labels = forman AND statusCategory != Done ORDER BY Rank',
      transitions: { started: 'In Progress', review: 'In Review' },
    },
    countRequests: (route: string) => requests.filter((request) => request.route === route).length,
    onRequest(hook: FaultHook | undefined) {
      faultHook = hook;
    },
    /** Applies `fault` to the next request on `route` only. */
    injectFault(route: string, fault: JiraFault) {
      faultHook = (request) => {
        if (request.route !== route) return undefined;
        faultHook = undefined;
        return fault;
      };
    },
    async stop() {
      if (!server.listening) return;
      mediaHost.stop();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

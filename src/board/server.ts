import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { createAssistant } from '../client/board/assistant.js';
import { loadDraftSecret } from '../client/board/draft-secret.js';
import { openFeedRegistry } from '../client/board/feed-registry.js';
import { createRedirectPage } from '../client/board/redirect-page.js';
import { assertNotAgent, type ClientContext } from '../client/context.js';
import { getErrorMessage, UserError } from '../domain/errors.js';
import { createApi } from './api.js';
import { respondWithError } from './api-errors.js';
import { openBoardJournal } from './idempotency.js';
import { createAuthMiddleware, securityHeaders } from './security.js';

export interface BoardServer {
  /** Includes the access token. */
  url: string;
  /** Writes a file that redirects a browser to `url`, and returns its location. It is deleted on page load. */
  writeRedirectPage(): string;
  close(): Promise<void>;
}

/** The only files that are served. */
const ASSETS = [
  ['/', 'index.html', 'text/html'],
  ['/main.js', 'main.js', 'text/javascript'],
  ['/main.css', 'main.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

/** Preferred whenever it is free, because browsers store preferences and permissions per origin. */
const DEFAULT_PORT = 7420;

/** `port` 0 selects any free port. Undefined tries `DEFAULT_PORT` first. */
export async function serveBoard(context: ClientContext, port: number | undefined): Promise<BoardServer> {
  assertNotAgent(context.env);
  const [token, draftSecret] = [randomBytes(24).toString('hex'), loadDraftSecret(context)];
  const [feedRegistry, assistant, redirectPage] = [
    await openFeedRegistry(context),
    createAssistant(),
    createRedirectPage(context),
  ];
  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(securityHeaders, createAuthMiddleware(token))
    .get('/', (_, next) => {
      redirectPage.remove();
      return next();
    })
    .route('/api', createApi(feedRegistry, assistant, openBoardJournal(context)))
    .notFound(() => {
      throw new UserError('not_found', 'The board has nothing at this address.');
    })
    .onError(respondWithError);
  for (const [path, name, type] of ASSETS) {
    const text = readFileSync(join(import.meta.dirname, 'board', name), 'utf8');
    const body = path === '/' ? text.replaceAll('TOKEN', token).replace('DRAFT_SECRET', draftSecret) : text;
    app.get(path, (c) => c.body(body, 200, { 'Content-Type': `${type}; charset=utf-8` }));
  }

  // The tracker clients in this process need the native global Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  const listen = (listenPort: number): Promise<unknown> => once(server.listen(listenPort, '127.0.0.1'), 'listening');
  await (port === undefined ? listen(DEFAULT_PORT).catch(() => listen(0)) : listen(port)).catch((error: unknown) => {
    feedRegistry.close();
    throw new UserError(
      'port_taken',
      `Port ${port} cannot be used (${getErrorMessage(error)}). Choose another with --port.`,
    );
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
  return {
    url,
    writeRedirectPage: () => redirectPage.write(url),
    async close() {
      redirectPage.remove();
      feedRegistry.close();
      server.close().closeAllConnections();
      await assistant.close();
    },
  };
}

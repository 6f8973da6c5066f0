import { join } from 'node:path';
import type { HonoRequest, MiddlewareHandler } from 'hono';
import type { ClientContext } from '../client/context.js';
import { openRequestJournal, type RequestJournal } from '../client/rpc/request-journal.js';
import { MAX_UNSENT_INPUT_AGE_MS } from '../domain/board/unsent-input.js';
import { respondWithError } from './api-errors.js';
import { readBodyText } from './request-bodies.js';

export const openBoardJournal = ({ workspace }: ClientContext): RequestJournal =>
  openRequestJournal(join(workspace.home, 'requests', 'board'), MAX_UNSENT_INPUT_AGE_MS);

/** Runs `action` once for all requests with the `Idempotency-Key` of `request`, or every time if it has none. */
export async function runOncePerKey<T>(
  journal: RequestJournal,
  request: HonoRequest,
  action: () => Promise<T>,
): Promise<T> {
  const key = request.header('Idempotency-Key');
  if (!key) return action();
  return journal.runOnce({ key, content: `${request.method} ${request.path} ${await readBodyText(request)}` }, action);
}

/** Makes every later route that writes and returns JSON idempotent: a repeat gets the first response. */
export function createIdempotencyMiddleware(journal: RequestJournal): MiddlewareHandler {
  return async (c, next) => {
    if (['GET', 'HEAD'].includes(c.req.method) || !c.req.header('Idempotency-Key')) return next();
    const runRoute = async (): Promise<unknown> => {
      await next();
      if (c.error) throw c.error;
      return c.res.json();
    };
    c.res = await runOncePerKey(journal, c.req, runRoute).then(
      (result) => Response.json(result),
      (error: unknown) => respondWithError(error, c),
    );
  };
}

import { type Context, Hono } from 'hono';
import { stream, streamSSE } from 'hono/streaming';
import {
  answerDecision,
  approveShownSettings,
  fileTickets,
  performCardAction,
  performPlanAction,
  sendFeedback,
  skipSubtask,
  startEngine,
  updateSettings,
} from '../client/board/actions.js';
import type { Assistant, AssistantReply } from '../client/board/assistant.js';
import { listTicketAttachments, stageUpload } from '../client/board/attachments.js';
import type { Feed } from '../client/board/feed.js';
import type { FeedRegistry } from '../client/board/feed-registry.js';
import {
  listTicketSessions,
  readTicketActivity,
  readTicketDetail,
  readTicketDiff,
  readTicketSession,
} from '../client/board/ticket-detail.js';
import { type Failure, toFailure } from '../client/failure.js';
import { addLesson, editLesson, listLessons, parseLessonNumber, removeLesson } from '../client/memory/lessons.js';
import { readPlanText } from '../client/plans/plan-view.js';
import { loadReviewQueue } from '../client/review/queue.js';
import type { RequestJournal } from '../client/rpc/request-journal.js';
import { SERVICE_OPERATIONS } from '../client/service/installation.js';
import { getSpending } from '../client/spending/spending.js';
import { createIdempotencyMiddleware, runOncePerKey } from './idempotency.js';
import { BODY_SCHEMAS, parseBody, readUploadBody } from './request-bodies.js';

/** One line of the assistant's NDJSON response. */
export type ChatLine = { activity: string } | AssistantReply | Failure;

export function createApi(feedRegistry: FeedRegistry, assistant: Assistant, journal: RequestJournal): Hono {
  const getFeed = (c: Context): Feed => feedRegistry.getFeed(c.req.param('workspace') ?? '');
  const respondWhenDone = (c: Context, operation: Promise<void>): Promise<Response> => operation.then(() => c.json({}));

  const workspace = new Hono()
    .get('/spending', async (c) => c.json(await getSpending(getFeed(c).context)))
    .get('/review', async (c) => c.json(await loadReviewQueue(getFeed(c).context)))
    .get('/tickets/:id', (c) => c.json(readTicketDetail(getFeed(c), c.req.param('id'))))
    .get('/tickets/:id/activity', (c) => c.json(readTicketActivity(getFeed(c), c.req.param('id'))))
    .get('/tickets/:id/sessions', (c) => c.json(listTicketSessions(getFeed(c), c.req.param('id'))))
    .get('/tickets/:id/sessions/:name', (c) =>
      c.json(readTicketSession(getFeed(c), c.req.param('id'), c.req.param('name'))),
    )
    .get('/tickets/:id/diff', async (c) => c.json(await readTicketDiff(getFeed(c), c.req.param('id'))))
    .get('/tickets/:id/attachments', async (c) => c.json(await listTicketAttachments(getFeed(c), c.req.param('id'))))
    .post('/tickets', async (c) => {
      const { key, tickets, attachments } = await parseBody(c.req, BODY_SCHEMAS.filing);
      return c.json(await fileTickets(getFeed(c), key, tickets, attachments));
    })
    .post('/tickets/:id/actions', async (c) => {
      const { action, version, planOnly } = await parseBody(c.req, BODY_SCHEMAS.action);
      return c.json(await performCardAction(getFeed(c), c.req.param('id'), action, version, planOnly));
    })
    .post('/tickets/:id/feedback', async (c) => {
      const { text, comments } = await parseBody(c.req, BODY_SCHEMAS.feedback);
      return c.json(await sendFeedback(getFeed(c), c.req.param('id'), text, comments));
    })
    .post('/subtasks/:id/skip', async (c) => c.json(await skipSubtask(getFeed(c), c.req.param('id'))))
    .get('/plans/:slug', (c) => c.json(readPlanText(getFeed(c).context, c.req.param('slug'))))
    .post('/plans/:slug/actions', async (c) => {
      const { action, version } = await parseBody(c.req, BODY_SCHEMAS.planAction);
      return respondWhenDone(c, performPlanAction(getFeed(c), c.req.param('slug'), action, version));
    })
    .post('/answers', async (c) => {
      const { decision, version, ...input } = await parseBody(c.req, BODY_SCHEMAS.answer);
      return c.json(await answerDecision(getFeed(c), decision, input, version));
    })
    .post('/settings', async (c) =>
      respondWhenDone(c, updateSettings(getFeed(c), await parseBody(c.req, BODY_SCHEMAS.settings))),
    )
    .get('/memory', (c) => c.json(listLessons(getFeed(c).context)))
    .post('/memory', async (c) => {
      const { text } = await parseBody(c.req, BODY_SCHEMAS.lesson);
      return c.json(await addLesson(getFeed(c).context, { text, source: 'user' }));
    })
    .post('/memory/:number', async (c) => {
      const { text } = await parseBody(c.req, BODY_SCHEMAS.lesson);
      const number = parseLessonNumber(c.req.param('number'));
      return c.json(await editLesson(getFeed(c).context, number, { text, source: 'user' }));
    })
    .delete('/memory/:number', async (c) =>
      c.json(await removeLesson(getFeed(c).context, parseLessonNumber(c.req.param('number')))),
    )
    .get('/service', async (c) => c.json(await SERVICE_OPERATIONS.status(getFeed(c).context.env)))
    .post('/service', async (c) => {
      const { action } = await parseBody(c.req, BODY_SCHEMAS.service);
      return c.json(await SERVICE_OPERATIONS[action](getFeed(c).context.env));
    })
    .post('/trust', async (c) => {
      const { hash } = await parseBody(c.req, BODY_SCHEMAS.trust);
      return respondWhenDone(c, approveShownSettings(getFeed(c), hash));
    })
    .post('/engine', (c) => respondWhenDone(c, startEngine(getFeed(c))))
    .post('/listing', (c) => respondWhenDone(c, getFeed(c).reloadBacklog()));

  /** The response is a stream, which the idempotency middleware cannot store, so only the reply is journaled. */
  async function streamChatReply(c: Context): Promise<Response> {
    const [feed, request] = [getFeed(c), await parseBody(c.req, BODY_SCHEMAS.chat)];
    c.header('Content-Type', 'application/x-ndjson');
    return stream(c, async (output) => {
      const writeLine = (line: ChatLine): Promise<unknown> => output.writeln(JSON.stringify(line));
      // End the agent session when the client disconnects, so that it incurs no further cost.
      output.onAbort(() => assistant.endChat(request.chat));
      const askAssistant = (): Promise<AssistantReply> =>
        assistant.ask(feed, request, (activity) => void writeLine({ activity }));
      await writeLine(await runOncePerKey(journal, c.req, askAssistant).catch(toFailure));
    });
  }

  return (
    new Hono()
      .post('/workspaces/:workspace/chat', streamChatReply)
      // The body is binary, and a repeat only stages another copy.
      .post('/workspaces/:workspace/attachments', async (c) =>
        c.json(stageUpload(getFeed(c).context, c.req.query('name') ?? '', await readUploadBody(c.req))),
      )
      .use(createIdempotencyMiddleware(journal))
      .get('/board', (c) => c.json(feedRegistry.getSnapshot()))
      .get('/events', (c) =>
        streamSSE(c, async (output) => {
          const unsubscribe = feedRegistry.subscribe(
            (event) => void output.writeSSE({ data: JSON.stringify(event), retry: 1000 }),
          );
          await new Promise<void>((resolve) => output.onAbort(resolve));
          unsubscribe();
        }),
      )
      .post('/workspaces', async (c) =>
        respondWhenDone(c, feedRegistry.addWorkspace((await parseBody(c.req, BODY_SCHEMAS.workspace)).path)),
      )
      .delete('/workspaces/:workspace', (c) =>
        respondWhenDone(c, feedRegistry.removeWorkspace(c.req.param('workspace'))),
      )
      .route('/workspaces/:workspace', workspace)
  );
}

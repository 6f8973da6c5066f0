import { z } from 'zod';
import { truncateMiddle } from '../../../domain/text.js';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import { splitIntoBatches } from '../batches.js';
import type { TicketComment } from '../tracker.js';
import type { LinearApi } from './api.js';
import { createClientId, isClientId } from './client-id.js';
import { ignoreRefusal } from './errors.js';
import { buildCreateMutation } from './mutation.js';
import { buildRootQuery, fetchAllPages } from './pagination.js';

/** Linear documents no limit. This is the lowest one that its clients assume. */
const MAX_COMMENT_LENGTH = 30_000;

const CREATE_COMMENT = buildCreateMutation('Comment', '', {});
const COMMENTS_QUERY = buildRootQuery({
  name: 'Comments',
  field: 'comments',
  filterType: 'CommentFilter',
  selection: 'id body createdAt issue { id }',
  node: z.object({ id: z.string(), body: z.string(), createdAt: z.string(), issue: z.object({ id: z.string() }) }),
  pageSize: 50,
});

export async function postComment(
  api: LinearApi,
  ticket: TicketRef,
  body: string,
  idempotencyKey: string,
): Promise<void> {
  const input = {
    id: createClientId('comment', ticket.key, idempotencyKey),
    issueId: ticket.key,
    body: truncateMiddle(body, MAX_COMMENT_LENGTH),
  };
  await api(CREATE_COMMENT, { input }).catch(ignoreRefusal('conflict'));
}

export async function fetchUserComments(
  api: LinearApi,
  userFilter: object,
  refs: TicketRef[],
  since: string,
): Promise<TicketComment[]> {
  const comments: TicketComment[] = [];
  for (const keys of splitIntoBatches([...new Set(refs.map(({ key }) => key))], 100)) {
    const filter = { user: userFilter, issue: { id: { in: keys } }, createdAt: { gt: since } };
    for (const { id, body, createdAt, issue } of await fetchAllPages(api, COMMENTS_QUERY, { filter })) {
      if (!isClientId(id)) comments.push({ id, ticket: issue.id, body, createdAt });
    }
  }
  return comments.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

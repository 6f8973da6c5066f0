import { z } from 'zod';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import type { JiraApi } from './api.js';
import { fetchIssues, parseIssues } from './fetch.js';
import { IGNORED_RESPONSE } from './http.js';
import { isBlocking, linkSchema } from './issues.js';

const issueLinksSchema = z.object({
  fields: z.object({ issuelinks: z.array(linkSchema.extend({ id: z.string() })).nullish() }),
});

/** Creates the link "`inward` blocks (or relates to) `outward`". Idempotent. */
export async function linkIssues(
  api: JiraApi,
  name: 'Blocks' | 'Relates',
  inward: TicketRef,
  outward: TicketRef,
): Promise<void> {
  const body = { type: { name }, inwardIssue: { id: inward.key }, outwardIssue: { id: outward.key } };
  await api.call('/issueLink', { method: 'POST', body, responseSchema: IGNORED_RESPONSE });
}

export async function unblockIssue(api: JiraApi, blocker: TicketRef, blocked: TicketRef): Promise<void> {
  const [issue] = await parseIssues(await fetchIssues(api, [blocked.key], ['issuelinks']), issueLinksSchema.parse);
  for (const issueLink of issue?.fields.issuelinks ?? []) {
    if (isBlocking(issueLink) && issueLink.inwardIssue?.id === blocker.key)
      await api.call(`/issueLink/${issueLink.id}`, { method: 'DELETE', responseSchema: IGNORED_RESPONSE });
  }
}

import { z } from 'zod';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import type { LinearApi } from './api.js';
import { createClientId } from './client-id.js';
import { ignoreRefusal } from './errors.js';
import { buildCreateMutation, successSchema } from './mutation.js';
import { buildNestedQuery, fetchAllPages } from './pagination.js';

const INWARD_RELATIONS_QUERY = buildNestedQuery({
  name: 'IssueRelations',
  owner: 'issue',
  field: 'inverseRelations',
  selection: 'id type issue { id }',
  node: z.object({ id: z.string(), type: z.string(), issue: z.object({ id: z.string() }) }),
});
const CREATE_RELATION = buildCreateMutation('IssueRelation', '', {});
const DELETE_RELATION = {
  document: 'mutation IssueRelationDelete($id: String!) { issueRelationDelete(id: $id) { success } }',
  responseSchema: z.object({ issueRelationDelete: successSchema }),
};

async function fetchRelationIds(api: LinearApi, blocker: TicketRef, blocked: TicketRef): Promise<string[]> {
  const relations = await fetchAllPages(api, INWARD_RELATIONS_QUERY, { id: blocked.key });
  return relations.filter(({ type, issue }) => type === 'blocks' && issue.id === blocker.key).map(({ id }) => id);
}

export async function relateTickets(
  api: LinearApi,
  blocker: TicketRef,
  blocked: TicketRef,
  idempotencyKey: string,
): Promise<void> {
  if ((await fetchRelationIds(api, blocker, blocked)).length > 0) return;
  const id = createClientId('relation', blocker.key, blocked.key, idempotencyKey);
  const input = { id, type: 'blocks', issueId: blocker.key, relatedIssueId: blocked.key };
  await api(CREATE_RELATION, { input }).catch(ignoreRefusal('conflict'));
}

export async function unrelateTickets(api: LinearApi, blocker: TicketRef, blocked: TicketRef): Promise<void> {
  const ids = await fetchRelationIds(api, blocker, blocked).catch(ignoreRefusal('missing'));
  for (const id of ids ?? []) await api(DELETE_RELATION, { id }).catch(ignoreRefusal('missing'));
}

import { z } from 'zod';
import type { TicketText } from '../../../domain/run/regions.js';
import { truncate } from '../../../domain/text.js';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import type { LinearApi } from './api.js';
import { createClientId } from './client-id.js';
import { findProject } from './create-issue.js';
import { ignoreRefusal } from './errors.js';
import { buildCreateMutation, successSchema } from './mutation.js';
import type { Team } from './teams.js';

// Operations used only to mirror a plan to Linear.

const MAX_NAME_LENGTH = 80;

const CREATE_PROJECT = buildCreateMutation('Project', '', {});
const EDIT_ISSUE = {
  document: `mutation Edit($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }`,
  responseSchema: z.object({ issueUpdate: successSchema }),
};

export async function createProject(
  api: LinearApi,
  team: Team,
  title: string,
  content: string,
  idempotencyKey: string,
): Promise<string> {
  const name = truncate(title, MAX_NAME_LENGTH);
  const input = { id: createClientId('project', idempotencyKey), name, content, teamIds: [team.id] };
  if (!(await findProject(api, team, name))) await api(CREATE_PROJECT, { input }).catch(ignoreRefusal('conflict'));
  return name;
}

export async function editTicket(api: LinearApi, ticket: TicketRef, { title, description }: TicketText): Promise<void> {
  await api(EDIT_ISSUE, { id: ticket.key, input: { title, description } });
}

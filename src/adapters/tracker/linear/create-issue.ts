import { z } from 'zod';
import type { NewTicket } from '../../../domain/ticket/tracker-write.js';
import { NUMBERED_PRIORITIES } from '../field-parsing.js';
import type { CreatedTicket } from '../tracker.js';
import type { LinearApi } from './api.js';
import { createClientId } from './client-id.js';
import { ignoreRefusal } from './errors.js';
import { roundEstimate } from './estimate.js';
import { resolveLabels } from './labels.js';
import { buildCreateMutation } from './mutation.js';
import { buildRootQuery, fetchAllPages } from './pagination.js';
import { findInitialState } from './states.js';
import type { Team } from './teams.js';

const ISSUE_FIELDS = 'id identifier url';
const issueSchema = z.object({ id: z.string(), identifier: z.string(), url: z.string() });

const CREATE_ISSUE = buildCreateMutation('Issue', `issue { ${ISSUE_FIELDS} }`, { issue: issueSchema });
const ISSUE_QUERY = {
  document: `query CreatedIssue($id: String!) { issue(id: $id) { ${ISSUE_FIELDS} } }`,
  responseSchema: z.object({ issue: issueSchema }),
};
const PROJECTS_QUERY = buildRootQuery({
  name: 'Projects',
  field: 'projects',
  filterType: 'ProjectFilter',
  selection: 'id',
  node: z.object({ id: z.string() }),
  pageSize: 10,
});

export async function createIssue(
  api: LinearApi,
  ticket: NewTicket,
  idempotencyKey: string,
  { team, assigneeId, label }: { team: Team; assigneeId: string; label: string },
): Promise<CreatedTicket> {
  const project = ticket.project?.trim();
  const [labels, projectId] = await Promise.all([
    resolveLabels(api, team, label, ticket.labels),
    project ? findProject(api, team, project) : undefined,
  ]);
  const warnings = [...labels.warnings];
  if (project && !projectId) warnings.push(`Team ${team.key} has no project named "${project}", so none was set.`);
  const estimate = ticket.estimate === null ? null : roundEstimate(ticket.estimate, team);
  if (ticket.estimate !== null && estimate === null) {
    warnings.push(`Team ${team.key} does not use estimates, so none was set.`);
  }

  const input = {
    id: createClientId('issue', idempotencyKey),
    teamId: team.id,
    title: ticket.title,
    description: ticket.description,
    priority: NUMBERED_PRIORITIES.indexOf(ticket.priority),
    stateId: findInitialState(team.states)?.id,
    assigneeId,
    labelIds: labels.ids,
    projectId,
    parentId: ticket.parent?.key,
    estimate,
  };
  const response = await api(CREATE_ISSUE, { input }).catch(ignoreRefusal('conflict'));
  const { issue } = response?.created ?? (await api(ISSUE_QUERY, { id: input.id }));
  return { id: issue.identifier, key: issue.id, url: issue.url, warnings };
}

export async function findProject(api: LinearApi, team: Team, name: string): Promise<string | undefined> {
  const filter = { name: { eqIgnoreCase: name }, accessibleTeams: { some: { id: { eq: team.id } } } };
  return (await fetchAllPages(api, PROJECTS_QUERY, { filter }))[0]?.id;
}

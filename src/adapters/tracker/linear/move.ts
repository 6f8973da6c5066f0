import { z } from 'zod';
import { ServiceError } from '../../../domain/errors.js';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import { isEventApplicable, type TicketEvent } from '../../../domain/ticket/tracker-write.js';
import type { LinearApi } from './api.js';
import { successSchema } from './mutation.js';
import {
  describeMissingState,
  findInitialState,
  findTargetState,
  type Move,
  type StateNames,
  toTicketState,
  type WorkflowState,
} from './states.js';
import { fetchRemainingStates, TEAM_FIELDS, teamNodeSchema } from './teams.js';

const ISSUE_STATE_QUERY = {
  document: `query IssueState($id: String!) { issue(id: $id) { trashed state { id name type } team { ${TEAM_FIELDS} } } }`,
  responseSchema: z.object({
    issue: z.object({
      trashed: z.boolean().nullable(),
      state: z.object({ id: z.string(), name: z.string(), type: z.string() }),
      team: teamNodeSchema,
    }),
  }),
};
const UPDATE_ISSUE = {
  document:
    'mutation IssueUpdate($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }',
  responseSchema: z.object({ issueUpdate: successSchema }),
};

type IssueState = z.infer<typeof ISSUE_STATE_QUERY.responseSchema>['issue'];

export async function fetchIssueState(api: LinearApi, ticket: TicketRef): Promise<IssueState> {
  return (await api(ISSUE_STATE_QUERY, { id: ticket.key })).issue;
}

function findEventState(
  event: Move | 'withdrawn' | 'released' | 'reopened',
  states: WorkflowState[],
  stateNames: StateNames,
): WorkflowState | undefined {
  if (event === 'withdrawn') return states.find(({ type }) => type === 'canceled');
  if (event !== 'released' && event !== 'reopened') return findTargetState(event, states, stateNames);
  // The configured progress and review states may have the type `unstarted`.
  return findInitialState(states.filter((state) => toTicketState(state, stateNames) === 'todo'));
}

/** Resolves to a warning if the team has no state for `event`. */
export async function moveTicket(
  api: LinearApi,
  ticket: TicketRef,
  event: TicketEvent,
  stateNames: StateNames,
): Promise<string | null> {
  if (event === 'blocked' || event === 'failed' || event === 'finished') return null;
  if (event === 'shipped' && !stateNames.shippedState) return null;
  // Read the current state first: a user or Linear's git automation may have moved the ticket since this write was
  // queued.
  const issue = await fetchIssueState(api, ticket);
  if (issue.trashed) throw new ServiceError('refused', `${ticket.id} has been deleted in Linear.`);
  const currentState = toTicketState(issue.state, stateNames);
  if (!isEventApplicable(event, currentState) || (event === 'released' && currentState === 'todo')) return null;

  const team = await fetchRemainingStates(api, issue.team);
  const target = findEventState(event, team.states, stateNames);
  if (!target) {
    if (event === 'withdrawn') return `${ticket.id} stays open: its team has no cancelled state.`;
    if (event === 'released' || event === 'reopened')
      return `${ticket.id} stays in "${issue.state.name}": its team has no unstarted state.`;
    const { detail, remedy } = describeMissingState(event, team, stateNames);
    return `${ticket.id} stays in "${issue.state.name}". ${detail} ${remedy}`;
  }
  if (target.id !== issue.state.id) await api(UPDATE_ISSUE, { id: ticket.key, input: { stateId: target.id } });
  return null;
}

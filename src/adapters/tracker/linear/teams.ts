import { z } from 'zod';
import { UserError } from '../../../domain/errors.js';
import type { LinearApi } from './api.js';
import { buildNestedQuery, buildRootQuery, createPageSchema, fetchAllPages, PAGE_INFO } from './pagination.js';
import type { WorkflowState } from './states.js';

const STATE_FIELDS = 'id name type position';
const stateSchema = z.object({ id: z.string(), name: z.string(), type: z.string(), position: z.number() });

export const TEAM_FIELDS = `id key name parent { id } issueEstimationType issueEstimationExtended issueEstimationAllowZero
  states(first: 25) { nodes { ${STATE_FIELDS} } ${PAGE_INFO} }`;
export const teamNodeSchema = z.object({
  id: z.string(),
  key: z.string(),
  name: z.string(),
  parent: z.object({ id: z.string() }).nullable(),
  issueEstimationType: z.string(),
  issueEstimationExtended: z.boolean(),
  issueEstimationAllowZero: z.boolean(),
  states: createPageSchema(stateSchema),
});

type TeamNode = z.infer<typeof teamNodeSchema>;
export type Team = Omit<TeamNode, 'states'> & { states: WorkflowState[] };

const TEAMS_QUERY = buildRootQuery({
  name: 'Teams',
  field: 'teams',
  filterType: 'TeamFilter',
  selection: TEAM_FIELDS,
  node: teamNodeSchema,
  pageSize: 25,
});
const STATES_QUERY = buildNestedQuery({
  name: 'TeamStates',
  owner: 'team',
  field: 'states',
  selection: STATE_FIELDS,
  node: stateSchema,
});

export async function fetchRemainingStates(api: LinearApi, team: TeamNode): Promise<Team> {
  return { ...team, states: await fetchAllPages(api, STATES_QUERY, { id: team.id }, team.states) };
}

export async function listTeams(api: LinearApi, filter?: object): Promise<Team[]> {
  return Promise.all(
    (await fetchAllPages(api, TEAMS_QUERY, { filter })).map((team) => fetchRemainingStates(api, team)),
  );
}

/** Fetches the team in which tickets are created. */
export async function fetchDefaultTeam(api: LinearApi, teamKey: string | undefined): Promise<Team> {
  const [matchingTeam] = teamKey ? await listTeams(api, { key: { eqIgnoreCase: teamKey } }) : [];
  return matchingTeam ?? chooseTeam(await listTeams(api), teamKey);
}

export function chooseTeam(teams: Team[], teamKey: string | undefined): Team {
  const [team, other] = teams.filter(({ key }) => !teamKey || key.toLowerCase() === teamKey.toLowerCase());
  if (team && !other) return team;
  const keys = teams.map(({ key }) => key).join(', ');
  const cause = teamKey ? `Linear shows no team with the key "${teamKey}"` : 'Linear shows more than one team';
  throw new UserError(
    'linear_team',
    keys
      ? `${cause}. Set LINEAR_TEAM_KEY to one of: ${keys}.`
      : 'This Linear key can see no team. Join one in Linear, or use a key that has access to one.',
  );
}

import type { Diagnosis } from '../../../domain/diagnosis.js';
import { getErrorMessage, ServiceError } from '../../../domain/errors.js';
import type { LinearApi } from './api.js';
import { API_KEY_REMEDY } from './errors.js';
import {
  describeMissingState,
  findTargetState,
  MOVE_SETTINGS,
  type Move,
  type StateNames,
  sortStates,
} from './states.js';
import { chooseTeam, listTeams, type Team } from './teams.js';
import { fetchApiKeyOwner, fetchUserByName, type User } from './users.js';

interface Settings extends StateNames {
  teamKey?: string;
  user?: string;
}

export async function diagnoseLinear(api: LinearApi, settings: Settings): Promise<Diagnosis[]> {
  const { user, teamKey } = settings;
  const identity = await runCheck('Linear', async () => `Signed in as ${formatUser(await fetchApiKeyOwner(api))}`);
  if (identity.level === 'fail') return [identity];

  const diagnoses = [identity];
  if (user)
    diagnoses.push(
      await runCheck('Linear user', async () => `Acting as ${formatUser(await fetchUserByName(api, user))}`),
    );
  let teams: Team[];
  try {
    teams = await listTeams(api);
  } catch (error) {
    return [...diagnoses, createFailingDiagnosis('Linear teams', error)];
  }
  const teamList = teams.map(({ key, name }) => `${key} (${name})`).join(', ');
  if (teamList) diagnoses.push({ topic: 'Linear teams', level: 'ok', detail: teamList });
  const teamDiagnosis = await runCheck('New tickets', async () => `Go to team ${chooseTeam(teams, teamKey).key}`);
  // Without `teamKey`, only ticket creation fails; existing tickets can still be run.
  diagnoses.push(
    teamDiagnosis.level === 'fail' && !teamKey && teamList ? { ...teamDiagnosis, level: 'warn' } : teamDiagnosis,
  );

  const relevantTeams = teamKey && teamDiagnosis.level === 'ok' ? [chooseTeam(teams, teamKey)] : teams;
  return [...diagnoses, ...relevantTeams.flatMap((team) => diagnoseStates(team, settings))];
}

function diagnoseStates(team: Team, names: StateNames): Diagnosis[] {
  const topic = `${team.key} states`;
  const moves: Move[] = names.shippedState ? ['started', 'review', 'shipped'] : ['started', 'review'];
  const stateNames = sortStates(team.states).map(({ name }) => name);
  return [
    { topic, level: 'ok', detail: stateNames.join(', ') },
    ...moves.map((move): Diagnosis => {
      const state = findTargetState(move, team.states, names);
      return state
        ? { topic, level: 'ok', detail: `"${state.name}" is used for ${MOVE_SETTINGS[move].purpose}` }
        : { topic, level: 'warn', ...describeMissingState(move, team, names) };
    }),
  ];
}

function formatUser({ name, email }: User): string {
  return `${name} <${email}>`;
}

function runCheck(topic: string, getDetail: () => Promise<string>): Promise<Diagnosis> {
  return getDetail().then(
    (detail) => ({ topic, level: 'ok', detail }),
    (error: unknown) => createFailingDiagnosis(topic, error),
  );
}

function createFailingDiagnosis(topic: string, error: unknown): Diagnosis {
  const message = getErrorMessage(error);
  const errorKind = error instanceof ServiceError ? error.errorKind : null;
  if (errorKind === 'auth') {
    return { topic, level: 'fail', detail: message.replace(API_KEY_REMEDY, '').trim(), remedy: API_KEY_REMEDY };
  }
  const remedy =
    errorKind === 'outage' ? 'Check the network, and LINEAR_API_URL if it is set; then try again.' : undefined;
  return { topic, level: 'fail', detail: message, ...(remedy && { remedy }) };
}

import { writeSignInFailure } from '../../adapters/storage/notices.js';
import { createJiraApi, hasApiToken } from '../../adapters/tracker/jira/api.js';
import { buildJiraConnection, buildJiraOptions } from '../../adapters/tracker/jira/configure.js';
import { type ConsentOptions, getCallbackUrl, requestConsent } from '../../adapters/tracker/jira/consent.js';
import { diagnoseSignIn } from '../../adapters/tracker/jira/diagnose.js';
import { createJiraTracker } from '../../adapters/tracker/jira/index.js';
import { deleteSignIn, fetchAccessibleSites, saveSignIn } from '../../adapters/tracker/jira/oauth.js';
import { listSignedInJiraSites } from '../../config/jira-sign-in.js';
import { type Environment, getUserConfigDirectory } from '../../config/paths.js';
import type { Diagnosis } from '../../domain/diagnosis.js';
import { UserError } from '../../domain/errors.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import { API_KEY_PATTERN, loadJiraConfig, saveSettings, saveVariables } from './init.js';
import { type Prompter, validateAnswer } from './jira-setup.js';

export interface JiraSignInResult {
  site: string;
  user: string;
  /** True if an API token is set, which takes precedence over the OAuth sign-in. */
  outranked: boolean;
}

async function askAppCredentials(
  { reportProgress }: ClientContext,
  { port }: ConsentOptions,
  { ask, askSecret }: Prompter,
): Promise<Environment> {
  reportProgress(
    [
      'OAuth needs an app of your own. (An API token needs none: `forman init --tracker jira`.)',
      '  1. At developer.atlassian.com/console/myapps, create an OAuth 2.0 integration.',
      '  2. Give it the Jira API scopes read:jira-work, write:jira-work and read:jira-user.',
      `  3. Set its callback URL to ${getCallbackUrl(port)}`,
    ].join('\n'),
  );
  return {
    JIRA_CLIENT_ID: validateAnswer(await ask("The app's client ID"), API_KEY_PATTERN, 'a client ID'),
    JIRA_CLIENT_SECRET: validateAnswer(await askSecret("The app's secret"), API_KEY_PATTERN, "an app's secret"),
  };
}

export async function signInToJira(
  context: ClientContext,
  consent: ConsentOptions,
  prompter: Prompter,
): Promise<JiraSignInResult> {
  const { env, workspace } = context;
  assertNotAgent(env);
  const { settings, values } = loadJiraConfig(context);
  const configuredSite = settings.jira?.site;
  const credentials =
    !(values.JIRA_CLIENT_ID && values.JIRA_CLIENT_SECRET) && (await askAppCredentials(context, consent, prompter));
  const app = buildJiraConnection(configuredSite ?? '', { ...values, ...credentials });
  const tokens = await requestConsent(app, consent);
  if (credentials) saveVariables(env, credentials);
  const sites = await fetchAccessibleSites(app, tokens);
  const options = sites.map(({ site, name }) => ({ value: site, label: `${site}  ${name}` }));
  const site =
    configuredSite ??
    (sites.length > 1 ? await prompter.choose('Which site does this repository use?', options) : sites[0]?.site);
  const selectedSite = sites.find((candidate) => candidate.site === site);
  if (!selectedSite) {
    const accessSummary = `The sign-in reaches ${sites.map((candidate) => candidate.site).join(', ') || 'no Jira site'}`;
    const remedy = configuredSite
      ? `, and not ${configuredSite}. Approve that site, or correct "jira.site".`
      : '. No site was chosen, so you are not signed in.';
    throw new UserError('sign_in', accessSummary + remedy);
  }
  const connection = { ...app, site: selectedSite.site, apiToken: undefined };
  await saveSignIn(connection, { ...tokens, cloudId: selectedSite.cloudId, signedInAt: new Date().toISOString() });
  if (!configuredSite) saveSettings(context, ['jira'], { site: selectedSite.site });
  const { displayName } = await createJiraApi(connection).verifyCredentials();
  if (!hasApiToken(app)) writeSignInFailure(workspace, null);
  return { site: selectedSite.site, user: displayName, outranked: hasApiToken(app) };
}

export async function diagnoseJira(context: ClientContext): Promise<Diagnosis[]> {
  const { workspace } = context;
  const config = loadJiraConfig(context);
  const { site, jql, cloudId } = config.settings.jira ?? {};
  if (jql || !site) return createJiraTracker(buildJiraOptions(config, workspace.dir)).diagnose();
  const connection = { ...buildJiraConnection(site, config.values), cloudId };
  return [
    ...(await diagnoseSignIn(createJiraApi(connection), connection)),
    { topic: 'Jira filter', level: 'warn', detail: 'There is none yet.', remedy: 'Run `forman init --tracker jira`.' },
  ];
}

/** Signs out of the repository's Jira site, or of every site if `jira.site` is not set. */
export async function signOutOfJira(context: ClientContext): Promise<{ sites: string[]; token: boolean }> {
  const { env } = context;
  assertNotAgent(env);
  const { settings, values } = loadJiraConfig(context);
  const sites = listSignedInJiraSites(getUserConfigDirectory(env)).filter(
    (site) => site === (settings.jira?.site ?? site),
  );
  for (const site of sites) await deleteSignIn(buildJiraConnection(site, values));
  return { sites, token: hasApiToken(buildJiraConnection('', values)) };
}

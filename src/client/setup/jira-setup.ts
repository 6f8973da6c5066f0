import { createJiraApi, hasApiToken, type JiraApi } from '../../adapters/tracker/jira/api.js';
import { buildJiraConnection, buildJiraOptions } from '../../adapters/tracker/jira/configure.js';
import { diagnoseFilter } from '../../adapters/tracker/jira/diagnose.js';
import { detectDefaultTransitions, fetchSelectableProjects } from '../../adapters/tracker/jira/projects.js';
import { type Config, loadConfig } from '../../config/config.js';
import { getJiraSignInPath, readJiraSignIn } from '../../config/jira-sign-in.js';
import { extractJiraHost, JIRA_SITE_PATTERN } from '../../config/jira-site.js';
import type { Environment } from '../../config/paths.js';
import type { Diagnosis } from '../../domain/diagnosis.js';
import { UserError } from '../../domain/errors.js';
import { toSingleLine } from '../../domain/text.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import {
  API_KEY_PATTERN,
  isVariableOverridden,
  loadJiraConfig,
  saveSettings,
  saveVariables,
  setDefaultTracker,
} from './init.js';

export interface Prompter {
  ask(question: string): Promise<string>;
  askSecret(question: string): Promise<string>;
  choose(question: string, options: { value: string; label: string }[]): Promise<string | undefined>;
}

export interface JiraSetupResult {
  site: string;
  user: string;
  /** The files that were written. */
  files: string[];
  /** True if another JIRA_API_TOKEN overrides the saved one. */
  outranked: boolean;
  /** Diagnoses of the JQL filter and the configured transitions. */
  checks: Diagnosis[];
}

export function validateAnswer(answer: string, pattern: RegExp, description: string): string {
  if (pattern.test(answer)) return answer;
  throw new UserError('bad_input', `That is not ${description}, so nothing was saved.`);
}

async function askToken({ ask, askSecret }: Prompter): Promise<Environment> {
  const email = await ask("Your Atlassian account's email address");
  const JIRA_EMAIL = validateAnswer(email, /^[^\s@#"]+@[^\s@#"]+$/, 'an email address');
  const token = await askSecret('An API token, from id.atlassian.com/manage-profile/security/api-tokens');
  return { JIRA_EMAIL, JIRA_API_TOKEN: validateAnswer(token, API_KEY_PATTERN, 'an API token') };
}

async function askProject(api: JiraApi, { ask, choose }: Prompter): Promise<string> {
  const projects = await fetchSelectableProjects(api);
  if (projects?.length === 0)
    throw new UserError('jira_project', 'This account can see no Jira project. Ask to be added to one, and try again.');
  const options = projects?.map(({ key, name }) => ({ value: key, label: `${key}  ${name}` }));
  const answer = await (options ? choose('Which project?', options) : ask("The project's key, such as ACME"));
  return validateAnswer(answer?.toUpperCase() ?? '', /^[A-Z][A-Z0-9_]*$/, "a project's key");
}

async function askFilter(api: JiraApi, { settings: { jira }, label }: Config, prompter: Prompter): Promise<object> {
  const project = jira?.project ?? (await askProject(api, prompter));
  const jql = `project = "${project}" AND labels = "${label.replace(/\s+/g, '-')}" AND statusCategory != Done ORDER BY Rank`;
  return { jql, transitions: { ...(await detectDefaultTransitions(api, project)), ...jira?.transitions } };
}

/** Prompts for missing settings, and saves them only after Jira accepts them all. `force` prompts for a new token. */
export async function setUpJira(context: ClientContext, prompter: Prompter, force: boolean): Promise<JiraSetupResult> {
  const { env, workspace } = context;
  assertNotAgent(env);
  const config = loadJiraConfig(context);
  const { jira } = config.settings;
  const site =
    jira?.site ??
    validateAnswer(
      extractJiraHost(await prompter.ask('Your Jira site, such as acme.atlassian.net')),
      JIRA_SITE_PATTERN,
      'an Atlassian Cloud site, such as acme.atlassian.net',
    );
  const savedConnection = buildJiraConnection(site, config.values);
  const signedIn = hasApiToken(savedConnection) || readJiraSignIn(getJiraSignInPath(savedConnection.configDir, site));
  const token = (force || !signedIn) && (await askToken(prompter));
  const api = createJiraApi({ ...buildJiraConnection(site, { ...config.values, ...token }), cloudId: jira?.cloudId });
  const { displayName } = await api.verifyCredentials();
  const filter = !jira?.jql && (await askFilter(api, config, prompter));

  const written = [
    (filter || !jira?.site) && saveSettings(context, ['jira'], { site, ...filter }),
    setDefaultTracker(context, 'jira'),
    token && saveVariables(env, token),
  ];
  return {
    site,
    user: toSingleLine(displayName),
    files: [...new Set(written.flatMap((file) => file || []))],
    outranked: Boolean(token) && isVariableOverridden(env, workspace.root, 'JIRA_API_TOKEN'),
    checks: await diagnoseFilter(api, buildJiraOptions(loadConfig(env, workspace.root), workspace.dir)),
  };
}

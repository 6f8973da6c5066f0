import type { Config } from '../../../config/config.js';
import { type Environment, getUserConfigDirectory } from '../../../config/paths.js';
import { UserError } from '../../../domain/errors.js';
import type { JiraConnection, JiraOptions } from './options.js';

export function buildJiraConnection(site: string, values: Environment): JiraConnection {
  return {
    site,
    configDir: getUserConfigDirectory(values),
    apiUrl: values.JIRA_API_URL,
    email: values.JIRA_EMAIL,
    apiToken: values.JIRA_API_TOKEN,
    clientId: values.JIRA_CLIENT_ID,
    clientSecret: values.JIRA_CLIENT_SECRET,
  };
}

export function buildJiraOptions(
  { settings, values, label }: Pick<Config, 'settings' | 'values' | 'label'>,
  dir: string,
): JiraOptions {
  const { jira } = settings;
  if (!jira?.site || !jira.jql) {
    throw new UserError(
      'bad_settings',
      'Jira needs the settings "jira.site" and "jira.jql". `forman init --tracker jira` writes them.',
    );
  }
  return {
    ...jira,
    ...buildJiraConnection(jira.site, values),
    jql: jira.jql,
    transitions: { shipped: settings.shipped, ...jira.transitions },
    pollSeconds: jira.pollSeconds ?? settings.pollSeconds,
    ownerLabel: jira.ownerLabel ?? settings.ownerLabel,
    label,
    dir,
  };
}

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The OAuth credentials that `forman jira login` saves in the user's config directory. */
export interface JiraSignIn {
  cloudId: string;
  accessToken: string;
  refreshToken: string;
  /** `expiresAt` and `signedInAt` are ISO 8601 timestamps. */
  expiresAt: string;
  signedInAt: string;
}

export const getJiraSignInPath = (configDir: string, site: string): string => join(configDir, `jira-${site}.json`);

/** Returns null if the file is missing or corrupt. The next sign-in overwrites it. */
export function readJiraSignIn(path: string): JiraSignIn | null {
  try {
    const saved = JSON.parse(readFileSync(path, 'utf8')) as JiraSignIn;
    return [saved.cloudId, saved.accessToken, saved.refreshToken].every((value) => value && typeof value === 'string')
      ? saved
      : null;
  } catch {
    return null;
  }
}

export function listSignedInJiraSites(configDir: string): string[] {
  return (existsSync(configDir) ? readdirSync(configDir) : []).flatMap(
    (name) => /^jira-(.+)\.json$/.exec(name)?.[1] ?? [],
  );
}

export function listJiraTokens(configDir: string): string[] {
  return listSignedInJiraSites(configDir).flatMap((site) => {
    const saved = readJiraSignIn(getJiraSignInPath(configDir, site));
    return saved ? [saved.accessToken, saved.refreshToken] : [];
  });
}

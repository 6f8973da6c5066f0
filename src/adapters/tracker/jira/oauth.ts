import { mkdirSync, rmSync } from 'node:fs';
import { z } from 'zod';
import { getJiraSignInPath, type JiraSignIn, readJiraSignIn } from '../../../config/jira-sign-in.js';
import { ServiceError } from '../../../domain/errors.js';
import { withLock } from '../../storage/file-lock.js';
import { writeText } from '../../storage/files.js';
import { type EndpointOptions, getEndpoints, hasStatus, sendJiraRequest } from './http.js';

export interface OAuthApp extends EndpointOptions {
  configDir: string;
  clientId?: string;
  clientSecret?: string;
}

export type Tokens = Omit<JiraSignIn, 'cloudId' | 'signedInAt'>;

export const SIGN_IN_EXPIRED_MESSAGE = 'Jira sign-in expired; run `forman jira login`.';
const SCOPES = 'read:jira-work write:jira-work read:jira-user offline_access';
/** A token is refreshed this long before expiry, so that it stays valid during a request. */
const EXPIRY_MARGIN_MS = 60_000;

const tokenResponseSchema = z.object({ access_token: z.string(), refresh_token: z.string(), expires_in: z.number() });
const resourcesSchema = z.array(
  z.object({ id: z.string(), url: z.url(), name: z.string(), scopes: z.array(z.string()) }),
);

function getClientCredentials({ clientId, clientSecret }: OAuthApp): { client_id: string; client_secret: string } {
  if (clientId && clientSecret) return { client_id: clientId, client_secret: clientSecret };
  throw new ServiceError(
    'auth',
    'Signing in to Jira with OAuth needs JIRA_CLIENT_ID and JIRA_CLIENT_SECRET, from an app of yours at ' +
      'developer.atlassian.com/console/myapps. `forman init --tracker jira` saves an API token instead.',
  );
}

export function buildConsentUrl(app: OAuthApp, redirectUri: string, state: string): string {
  const query = new URLSearchParams({
    audience: 'api.atlassian.com',
    client_id: getClientCredentials(app).client_id,
    scope: SCOPES,
    redirect_uri: redirectUri,
    state,
    response_type: 'code',
    prompt: 'consent',
  });
  return `${getEndpoints(app).auth}/authorize?${query}`;
}

async function requestTokens(
  app: OAuthApp,
  request: Record<string, string>,
  rejectionMessage: string,
): Promise<Tokens> {
  const body = { ...getClientCredentials(app), ...request };
  const now = Date.now();
  const tokens = await sendJiraRequest(
    `${getEndpoints(app).auth}/oauth/token`,
    { method: 'POST', body, responseSchema: tokenResponseSchema },
    app,
  ).catch((error: unknown) => {
    throw hasStatus(error, 400, 401, 403) ? new ServiceError('auth', rejectionMessage) : error;
  });
  return {
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    expiresAt: new Date(now + tokens.expires_in * 1000).toISOString(),
  };
}

export function exchangeAuthorizationCode(app: OAuthApp, code: string, redirectUri: string): Promise<Tokens> {
  const rejectionMessage =
    'Atlassian did not accept the approval. Check JIRA_CLIENT_SECRET, and run `forman jira login` again.';
  return requestTokens(app, { grant_type: 'authorization_code', code, redirect_uri: redirectUri }, rejectionMessage);
}

export async function fetchAccessibleSites(
  app: OAuthApp,
  { accessToken }: Tokens,
): Promise<{ site: string; name: string; cloudId: string }[]> {
  const url = `${getEndpoints(app).gateway}/oauth/token/accessible-resources`;
  const resources = await sendJiraRequest(
    url,
    { responseSchema: resourcesSchema },
    { timeoutMs: app.timeoutMs, authorization: `Bearer ${accessToken}` },
  );
  return resources
    .filter(({ scopes }) => scopes.includes('read:jira-work'))
    .map(({ id, name, url: siteUrl }) => ({ site: new URL(siteUrl).hostname, name, cloudId: id }));
}

function withSignInLock<T>({ configDir, site }: OAuthApp, action: (path: string) => T | Promise<T>): Promise<T> {
  mkdirSync(configDir, { recursive: true, mode: 0o700 });
  const path = getJiraSignInPath(configDir, site);
  return withLock(`${path}.lock`, () => action(path));
}

const writeSignIn = (path: string, signIn: JiraSignIn): void =>
  writeText(path, JSON.stringify(signIn), { mode: 0o600, durable: true });

export function saveSignIn(app: OAuthApp, signIn: JiraSignIn): Promise<void> {
  return withSignInLock(app, (path) => writeSignIn(path, signIn));
}

/** Takes the lock, because a concurrent refresh would recreate the file. */
export function deleteSignIn(app: OAuthApp): Promise<void> {
  return withSignInLock(app, (path) => rmSync(path, { force: true }));
}

/** Refresh tokens are single-use, so the refresh and the save both happen under the sign-in lock. */
export async function getAccessToken(app: OAuthApp, cachedSignIn: JiraSignIn, rejectedToken?: string): Promise<string> {
  const isUsable = (signIn: JiraSignIn): boolean =>
    signIn.accessToken !== rejectedToken && Date.parse(signIn.expiresAt) > Date.now() + EXPIRY_MARGIN_MS;
  if (isUsable(cachedSignIn)) return cachedSignIn.accessToken;
  return withSignInLock(app, async (path) => {
    const saved = readJiraSignIn(path);
    if (!saved) throw new ServiceError('auth', SIGN_IN_EXPIRED_MESSAGE);
    if (isUsable(saved)) return saved.accessToken;
    const tokens = await requestTokens(
      app,
      { grant_type: 'refresh_token', refresh_token: saved.refreshToken },
      SIGN_IN_EXPIRED_MESSAGE,
    );
    writeSignIn(path, { ...saved, ...tokens });
    return tokens.accessToken;
  });
}

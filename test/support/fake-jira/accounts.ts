import { randomUUID } from 'node:crypto';
import type { RouteRequest } from './routes.js';
import { JiraApiError } from './site.js';

export const SITE = 'acme.atlassian.net';
export const CLOUD_ID = '11111111-2222-4333-8444-555555555555';

/** Creates the fake authentication server. Unlike Atlassian's, it accepts each refresh token exactly once. */
export function createAccounts() {
  const accounts = {
    email: 'owner@example.invalid',
    apiToken: 'jira-token-0123456789',
    /** A token with scopes works only through the gateway. */
    scoped: false,
    clientId: 'client-id',
    clientSecret: 'client-secret-0123456789',
    sites: [SITE],
    accessTokens: new Set<string>(),
    refreshTokens: new Set<string>(),
    refreshCount: 0,
    isAuthorized(authorization: string | undefined, viaGateway: boolean) {
      const [scheme, value] = authorization?.split(' ') ?? [];
      if (scheme === 'Bearer') return viaGateway && accounts.accessTokens.has(value);
      return value === btoa(`${accounts.email}:${accounts.apiToken}`) && viaGateway === accounts.scoped;
    },
    /** Approves the consent page at `consentUrl` and returns the redirect URL. */
    approveConsent(consentUrl: string) {
      const query = new URL(consentUrl).searchParams;
      if (query.get('audience') !== 'api.atlassian.com' || !query.get('scope')?.includes('offline_access'))
        throw new Error(`Not a consent page: ${consentUrl}`);
      const code = randomUUID();
      redirectUriByCode.set(code, query.get('redirect_uri'));
      return `${query.get('redirect_uri')}?code=${code}&state=${query.get('state')}`;
    },
  };
  const redirectUriByCode = new Map<string, string | null>();

  const routes: Record<string, (request: RouteRequest) => unknown> = {
    'GET /_edge/tenant_info': () => ({ cloudId: CLOUD_ID }),
    'GET /oauth/token/accessible-resources': () =>
      accounts.sites.map((site) => ({
        id: site === SITE ? CLOUD_ID : randomUUID(),
        name: site,
        url: `https://${site}`,
        scopes: ['read:jira-work'],
      })),
    'POST /oauth/token': ({ body }) => {
      if (body.client_id !== accounts.clientId || body.client_secret !== accounts.clientSecret)
        throw new JiraApiError(401, 'access_denied');
      const isRefresh = body.grant_type === 'refresh_token';
      const isValidGrant = isRefresh
        ? accounts.refreshTokens.delete(body.refresh_token)
        : redirectUriByCode.get(body.code) === body.redirect_uri && redirectUriByCode.delete(body.code);
      if (!isValidGrant) throw new JiraApiError(403, 'invalid_grant');
      if (isRefresh) accounts.refreshCount++;
      const tokens = {
        access_token: `access-${randomUUID()}`,
        refresh_token: `refresh-${randomUUID()}`,
        expires_in: 3600,
      };
      accounts.accessTokens.add(tokens.access_token);
      accounts.refreshTokens.add(tokens.refresh_token);
      return tokens;
    },
  };
  return { accounts, routes };
}

import { statSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readSignInFailure } from '../../../../../src/adapters/storage/notices.js';
import { requestConsent } from '../../../../../src/adapters/tracker/jira/consent.js';
import { saveSignIn } from '../../../../../src/adapters/tracker/jira/oauth.js';
import { getJiraSignInPath, type JiraSignIn } from '../../../../../src/config/jira-sign-in.js';
import { settingsSchema } from '../../../../../src/config/schema.js';
import { loadVariables } from '../../../../../src/config/variables.js';
import { CLOUD_ID } from '../../../../support/fake-jira/accounts.js';
import { createNewTicket } from '../fixtures.js';
import { createCommentWrite, setUpJira, toTicketRef } from './fixtures.js';

const PAST_TIMESTAMP = '2020-01-01T00:00:00.000Z';

async function setUpOAuthSignIn(saved: Partial<JiraSignIn> = {}) {
  const fixture = await setUpJira({ apiToken: undefined });
  const { fake, options } = fixture;
  let redirectUrl = '';
  const show = (url: string) => {
    redirectUrl = fake.accounts.approveConsent(url);
  };
  const tokens = await requestConsent(options, { port: 1, show, paste: async () => redirectUrl });
  await saveSignIn(options, { ...tokens, cloudId: CLOUD_ID, signedInAt: PAST_TIMESTAMP, ...saved });
  fake.addIssue();
  return { ...fixture, tokens };
}

test('a token with scopes is sent through the gateway', async () => {
  const { fake, listTicketIds } = await setUpJira();
  fake.accounts.scoped = true;
  fake.addIssue();
  expect(await listTicketIds()).toEqual(['ACME-1']);
});

test('a token revoked during a run is an auth error, not an empty backlog, a deleted issue or a refusal', async () => {
  const { fake, openTracker, options } = await setUpJira();
  const ticket = toTicketRef(fake.addIssue());
  const [a, b, c, d, e] = [openTracker(), openTracker(), openTracker(), openTracker(), openTracker()];
  for (const tracker of [a, b, c, d, e]) await tracker.listBacklog();
  fake.accounts.apiToken = 'replaced';
  const calls = [
    a.listBacklog(),
    b.get(ticket.id),
    c.lookup([ticket]),
    d.write(ticket, createCommentWrite('x'), 'k'),
    e.create(createNewTicket(), 'k'),
  ];
  expect(await Promise.all(calls.map((call) => call.catch(({ errorKind }) => errorKind)))).toEqual(
    Array(5).fill('auth'),
  );
  expect(readSignInFailure(options)?.reason).toContain('JIRA_API_TOKEN');
  expect(JSON.stringify(await a.diagnose())).not.toContain(options.apiToken);
  await openTracker({ apiToken: 'replaced' }).listBacklog();
  expect(readSignInFailure(options)).toBeNull();
});

test('jira.site accepts only Atlassian hosts', () => {
  const parseSite = (site: string) => settingsSchema.safeParse({ jira: { site } }).data?.jira?.site;
  expect(parseSite('https://Acme.atlassian.net/jira/boards/1')).toBe('acme.atlassian.net');
  const others = [
    'example.com',
    'acme.atlassian.net.example.com',
    'example.com/a.atlassian.net',
    'https://a.atlassian.net@example.com',
    'a.atlassian.net:8080',
  ];
  expect(others.filter(parseSite)).toEqual([]);
});

test('the callback server rejects a wrong state parameter and accepts the correct one', async () => {
  const { fake, options } = await setUpJira();
  const statuses: number[] = [];
  const show = async (url: string) => {
    const redirectUrl = fake.accounts.approveConsent(url).replace('localhost', '127.0.0.1');
    for (const requestUrl of [redirectUrl.replace('state=', 'state=x'), redirectUrl])
      statuses.push((await fetch(requestUrl)).status);
  };
  const { accessToken } = await requestConsent(options, { port: 0, show });
  expect(statuses).toEqual([400, 200]);
  expect([...fake.accounts.accessTokens]).toEqual([accessToken]);
});

test('a pasted URL with the wrong state, denied access and a port in use each have a specific error', async () => {
  const { fake, options } = await setUpJira();
  let redirectUrl = '';
  const show = (url: string) => {
    redirectUrl = fake.accounts.approveConsent(url);
  };
  const pasteModifiedUrl = (from: string, to: string) =>
    requestConsent(options, { port: 1, show, paste: async () => redirectUrl.replace(from, to) });
  await expect(pasteModifiedUrl('state=', 'state=x')).rejects.toThrow('its state differs');
  await expect(pasteModifiedUrl('code=', 'error=access_denied&x=')).rejects.toThrow('access_denied');
  await expect(requestConsent(options, { port: Number(new URL(fake.url).port), show })).rejects.toThrow('--port');
  expect(fake.countRequests('POST /oauth/token')).toBe(0);
});

test('concurrent trackers refresh an expired token once and save it with mode 0600', async () => {
  const { fake, openTracker, options } = await setUpOAuthSignIn({ expiresAt: PAST_TIMESTAMP });
  const results = await Promise.all([1, 2, 3, 4].map(() => openTracker().get('ACME-1')));
  expect(results.map((ticket) => ticket?.id)).toEqual(Array(4).fill('ACME-1'));
  expect(fake.accounts.refreshCount).toBe(1);
  expect(statSync(getJiraSignInPath(options.configDir, options.site)).mode & 0o777).toBe(0o600);
  const { secrets } = loadVariables({ FORMAN_CONFIG_DIR: options.configDir }, null);
  expect(secrets).toEqual(expect.arrayContaining([...fake.accounts.refreshTokens]));
});

test('a rejected access token is refreshed, an outage keeps the sign-in, and a revoked refresh token requires login', async () => {
  const { fake, listTicketIds } = await setUpOAuthSignIn();
  fake.accounts.accessTokens.clear();
  fake.injectFault('POST /oauth/token', { kind: 'status', status: 503 });
  await expect(listTicketIds()).rejects.toMatchObject({ errorKind: 'outage' });
  fake.injectFault('POST /oauth/token', { kind: 'firewall', status: 403 });
  await expect(listTicketIds()).rejects.toMatchObject({ errorKind: 'outage' });
  expect(await listTicketIds()).toEqual(['ACME-1']);
  fake.accounts.accessTokens.clear();
  fake.accounts.refreshTokens.clear();
  await expect(listTicketIds()).rejects.toMatchObject({
    errorKind: 'auth',
    message: 'Jira sign-in expired; run `forman jira login`.',
  });
});

test('the diagnosis warns of a missing client secret and contains no token', async () => {
  const { openTracker, tokens } = await setUpOAuthSignIn();
  const results = await openTracker({ clientSecret: undefined }).diagnose();
  expect(results.filter(({ level }) => level === 'warn')).toMatchObject([{ remedy: 'Set JIRA_CLIENT_SECRET.' }]);
  expect(JSON.stringify(results)).not.toMatch(new RegExp(`${tokens.accessToken}|${tokens.refreshToken}`));
});

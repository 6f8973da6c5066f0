import { inspect } from 'node:util';
import { afterEach, expect, jest, test } from '@jest/globals';
import { createGitHubCodeHost } from '../../../../src/adapters/forge/github/github-code-host.js';
import { ServiceError } from '../../../../src/domain/errors.js';
import { createGitHubFixture, createPullRequestFixture, PULL_REQUEST_DRAFT } from './github-fixture.js';

afterEach(() => {
  jest.restoreAllMocks();
});

test.each([500, 502, 'drop'] as const)('%s is an outage, and the request is not repeated', async (kind) => {
  const { github, codeHost } = await createGitHubFixture();
  github.startOutage(kind);
  const error = await codeHost.publishPullRequest(PULL_REQUEST_DRAFT).catch((caught) => caught);
  expect(error).toBeInstanceOf(ServiceError);
  expect(error).toMatchObject({ name: 'ServiceError', errorKind: 'outage' });
  expect(github.requests).toHaveLength(1);
  github.clearFault();
  expect(await codeHost.publishPullRequest(PULL_REQUEST_DRAFT)).toMatchObject({ number: 1 });
});

test.each(['/pulls', '/graphql'])('a request to %s that gets no response times out', async (hangingPath) => {
  const { github, codeHost } = await createPullRequestFixture({}, { requestTimeoutMs: 300 });
  github.onRequest(({ path }) => path.endsWith(hangingPath) && 'hang');
  await expect(codeHost.publishPullRequest({ ...PULL_REQUEST_DRAFT, draft: true })).rejects.toMatchObject({
    errorKind: 'outage',
    message: expect.stringContaining('did not answer'),
  });
});

test('a response that does not match the schema is an outage, not an empty result', async () => {
  const { github, codeHost } = await createGitHubFixture();
  github.startOutage(200);
  await expect(codeHost.publishPullRequest(PULL_REQUEST_DRAFT)).rejects.toMatchObject({ errorKind: 'outage' });
});

test('primary and secondary rate limits set retryAt', async () => {
  const { github, codeHost } = await createPullRequestFixture();
  const resetAt = github.startRateLimit('primary', 900);
  await expect(codeHost.getPullRequest(1)).rejects.toMatchObject({ errorKind: 'outage', retryAt: resetAt });
  const limitEndsAt = github.startRateLimit('secondary', 300);
  const error = await codeHost.getPullRequest(1).catch((caught) => caught);
  expect(error.errorKind).toBe('outage');
  expect(error.retryAt).toBeGreaterThanOrEqual(limitEndsAt);
  expect(error.retryAt).toBeLessThanOrEqual(Date.now() + 301_000);
});

test.each([
  { status: 429 },
  { status: 200, body: { errors: [{ type: 'RATE_LIMITED', message: 'Slow down' }] } },
  { status: 422, body: { message: 'Validation Failed', errors: [{ message: 'was submitted too quickly' }] } },
])('a rate limit with HTTP $status and no reset time sets retryAt one minute ahead', async (reply) => {
  const { github, codeHost } = await createPullRequestFixture();
  github.onRequest(({ method }) => method === 'POST' && reply);
  const before = Date.now();
  const error = await codeHost.publishPullRequest({ ...PULL_REQUEST_DRAFT, draft: true }).catch((caught) => caught);
  expect(error.errorKind).toBe('outage');
  expect(error.retryAt).toBeGreaterThanOrEqual(before + 60_000);
});

test.each(['expired-token', 'two\nlines'])(
  'the invalid token %j causes an auth error that names the token source',
  async (token) => {
    const { target } = await createGitHubFixture();
    const codeHost = await createGitHubCodeHost({ ...target, token });
    await expect(codeHost.publishPullRequest(PULL_REQUEST_DRAFT)).rejects.toMatchObject({
      errorKind: 'auth',
      message: expect.stringContaining('GH_TOKEN'),
    });
  },
);

test.each(['read', 'none'] as const)(
  '%s permission causes an auth error that states the remedy',
  async (permission) => {
    const { github, codeHost } = await createPullRequestFixture();
    github.grantPermission('octocat', permission);
    await expect(codeHost.postComment(1, 'Hello', 'hello')).rejects.toMatchObject({
      errorKind: 'auth',
      message: expect.stringMatching(/acme\/app.*write access/),
    });
  },
);

test('a missing pull request and an archived repository are refused errors, not auth errors', async () => {
  const { github, codeHost } = await createGitHubFixture();
  await expect(codeHost.getPullRequest(7)).rejects.toMatchObject({
    errorKind: 'refused',
    message: expect.stringContaining('#7'),
  });
  github.onRequest(() => ({ status: 403, body: { message: 'Repository was archived so is read-only.' } }));
  await expect(codeHost.publishPullRequest(PULL_REQUEST_DRAFT)).rejects.toMatchObject({ errorKind: 'refused' });
});

test.each([400, 401, 403, 500])(
  'a %d response that echoes the token is redacted in the error, and nothing is logged',
  async (status) => {
    const { github, codeHost } = await createGitHubFixture();
    const consoleSpies = (['debug', 'info', 'log', 'warn', 'error'] as const).map((level) =>
      jest.spyOn(console, level),
    );
    github.onRequest(({ headers }) => ({
      status,
      headers: { deprecation: 'true' },
      body: { message: `Saw ${headers.authorization}` },
    }));
    const error = await codeHost.publishPullRequest(PULL_REQUEST_DRAFT).catch((caught) => caught);
    expect(error.message).toContain('Saw token [token]');
    expect(inspect(error, { depth: null })).not.toContain(github.settings.token);
    expect(consoleSpies.flatMap((spy) => spy.mock.calls)).toEqual([]);
  },
);

test('a comment blocked by a firewall is refused, so it does not block later writes', async () => {
  const { github, codeHost } = await createPullRequestFixture();
  github.onRequest(({ method }) => method === 'POST' && { status: 403, body: '<h1>Blocked</h1>' });
  await expect(codeHost.postComment(1, 'DROP TABLE', 'k')).rejects.toMatchObject({
    errorKind: 'refused',
    message: expect.stringMatching(/firewall.*Blocked/),
  });
});

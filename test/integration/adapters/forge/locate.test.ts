import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { locateGitHub } from '../../../../src/adapters/forge/github/locate.js';
import { openCodeHost } from '../../../../src/adapters/forge/index.js';
import { createGitHubFixture, createTempDirectory, PULL_REQUEST_DRAFT } from './github-fixture.js';

const PUBLIC_REMOTE = 'git@github.com:acme/app.git';
const ENTERPRISE_REMOTE = 'https://me:s3cret@git.corp.example/acme/app.git';
const tokens = { GH_TOKEN: 'public', GITHUB_TOKEN: 'second', GH_ENTERPRISE_TOKEN: 'enterprise' };

/** Like the real gh, the fake prefers a token from its environment for any host. */
function createEnvWithFakeGh(authenticatedHost: string) {
  const PATH = createTempDirectory();
  const script = `#!/bin/sh
[ "$1 $2 $3" = "auth token --hostname" ] || exit 2
env_token="$GH_ENTERPRISE_TOKEN$GITHUB_ENTERPRISE_TOKEN$GH_TOKEN$GITHUB_TOKEN"
[ -n "$env_token" ] && echo "$env_token" && exit 0
case "$4" in ${authenticatedHost} | *.${authenticatedHost}) echo stored ;; *) exit 1 ;; esac
`;
  writeFileSync(join(PATH, 'gh'), script, { mode: 0o755 });
  return { PATH };
}

function locateTarget(remoteUrls: string[], vars = {}, env = { PATH: createTempDirectory() }) {
  return locateGitHub({ remoteUrls, vars, env });
}

test('github.com uses GH_TOKEN, then GITHUB_TOKEN, then the token stored by gh', async () => {
  const env = createEnvWithFakeGh('github.com');
  expect(await locateTarget([PUBLIC_REMOTE], tokens, env)).toEqual({
    apiUrl: 'https://api.github.com',
    owner: 'acme',
    repo: 'app',
    token: 'public',
    tokenSource: 'GH_TOKEN',
  });
  expect(await locateTarget([PUBLIC_REMOTE], { ...tokens, GH_TOKEN: ' ' }, env)).toMatchObject({ token: 'second' });
  expect(await locateTarget([PUBLIC_REMOTE], { GH_ENTERPRISE_TOKEN: 'enterprise' }, env)).toMatchObject({
    token: 'stored',
  });
});

test('with no remote, or no token and no gh, returns a reason instead of throwing', async () => {
  const env = { PATH: createTempDirectory() };
  expect(await openCodeHost({ remoteUrls: [], vars: tokens, env })).toEqual({
    codeHost: null,
    reason: 'the repository has no remote',
  });
  expect(await locateTarget([PUBLIC_REMOTE])).toEqual({
    reason: expect.stringMatching(/no token for github.com.*GH_TOKEN/),
  });
});

test.each([
  ENTERPRISE_REMOTE,
  'git@gitlab.example:group/sub/app.git',
  'https://gist.github.com/acme/app',
  '/srv/acme/app.git',
])('no token is selected for the untrusted remote %s, including through gh', async (url) => {
  const env = { ...createEnvWithFakeGh('github.com'), ...tokens, GITHUB_ENTERPRISE_TOKEN: 'another' };
  const located = await locateTarget([url], { ...tokens, GH_HOST: 'elsewhere.example' }, env);
  expect(located).toEqual({ reason: expect.stringContaining('no GitHub remote') });
  expect(JSON.stringify(located)).not.toContain('s3cret');
});

test('the host in GH_HOST gets the Enterprise token, and never the one for github.com', async () => {
  const GH_HOST = 'Git.Corp.example';
  expect(await locateTarget([ENTERPRISE_REMOTE], { ...tokens, GH_HOST })).toMatchObject({
    apiUrl: 'https://git.corp.example/api/v3',
    token: 'enterprise',
  });
  expect(await locateTarget([ENTERPRISE_REMOTE], { GH_TOKEN: 'public', GH_HOST })).toEqual({
    reason: expect.stringContaining('GH_ENTERPRISE_TOKEN'),
  });
});

test.each([
  ['git.corp.example', 'https://git.corp.example/api/v3'],
  ['corp.ghe.com', 'https://api.corp.ghe.com'],
])('%s, which gh is signed in to, gets the token stored for it', async (host, apiUrl) => {
  expect(await locateTarget([`git@${host}:acme/app`], tokens, createEnvWithFakeGh(host))).toMatchObject({
    apiUrl,
    token: 'stored',
  });
});

test('either URL of an insteadOf rule may be the GitHub remote', async () => {
  expect(await locateTarget(['work:x/y', PUBLIC_REMOTE], tokens)).toMatchObject({ owner: 'acme', token: 'public' });
  expect(await locateTarget([PUBLIC_REMOTE, '/mirror/x/y.git'], tokens)).toMatchObject({
    owner: 'acme',
    token: 'public',
  });
});

test("GITHUB_API_URL gets gh's token for its own host, not for the remote's", async () => {
  const env = createEnvWithFakeGh('github.com');
  expect(await locateTarget([PUBLIC_REMOTE], { GITHUB_API_URL: 'https://proxy.example' }, env)).toHaveProperty(
    'reason',
  );
  const vars = { GITHUB_API_URL: 'https://api.github.com/', GH_ENTERPRISE_TOKEN: 'enterprise' };
  expect(await locateTarget(['git@alias:acme/app'], vars, env)).toMatchObject({
    apiUrl: 'https://api.github.com',
    token: 'stored',
  });
});

test('an invalid GITHUB_API_URL throws a UserError that names the variable', async () => {
  await expect(locateTarget([PUBLIC_REMOTE], { ...tokens, GITHUB_API_URL: 'localhost:80' })).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining('GITHUB_API_URL'),
  });
});

test.each(['', '/api/v3/'])(
  'with GITHUB_API_URL ending in "%s", a local path is accepted as the remote',
  async (path) => {
    const { github, gitDir } = await createGitHubFixture();
    const vars = { ...github.env, GITHUB_API_URL: github.url + path };
    const access = await openCodeHost({ remoteUrls: [gitDir], vars, env: { PATH: createTempDirectory() } });
    expect(access).toMatchObject({ token: github.settings.token });
    expect(github.requests).toEqual([]);
    await access.codeHost?.publishPullRequest(PULL_REQUEST_DRAFT);
    await access.codeHost?.publishPullRequest({ ...PULL_REQUEST_DRAFT, draft: true });
    expect(github.listPulls()).toMatchObject([{ head: PULL_REQUEST_DRAFT.head, draft: true }]);
  },
);

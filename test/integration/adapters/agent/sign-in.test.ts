import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { createCodexAgent } from '../../../../src/adapters/agent/codex/index.js';
import { startModelGateway } from '../../../../src/adapters/agent/launcher/model-gateway.js';
import { openStateDirectory, removeOrphanedState } from '../../../../src/adapters/agent/launcher/state-directory.js';
import { listCommonModelHosts } from '../../../../src/adapters/agent/model-hosts.js';
import { testWithTool } from '../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { AGENT_PROGRAMS } from '../../../support/scripted-model/agent-programs.js';
import { createSequenceScript } from '../../../support/scripted-model/server.js';
import { cleanUpSessions, DONE_OUTCOME, startModel } from './claude-fixture.js';
import { createSession, runGit, waitUntil, writeTestFile } from './session-fixture.js';

const servers: Server[] = [];
afterEach(async () => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
  await cleanUpSessions();
});

async function startServer(listener: RequestListener) {
  const server = createServer(listener);
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const readJsonFile = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const createSignIn = (refresh: string) => ({ vendor: { type: 'oauth', refresh, expires: 1 }, other: { key: 'kept' } });

function createSignedInUser() {
  const { base } = createSession();
  const [env, userFile] = [{ HOME: join(base, 'home') }, join(base, 'home/.agent/auth.json')];
  writeTestFile(userFile, JSON.stringify(createSignIn('first')));
  const openState = (session: string) => {
    const state = openStateDirectory(env, join(base, session));
    state.copySignIn(userFile, 'data/auth.json');
    return { state, copy: join(state.path, 'data/auth.json') };
  };
  return { base, env, userFile, openState };
}

test('a refreshed token reaches the user and a parallel session, and no other change does', async () => {
  const { userFile, openState } = createSignedInUser();
  const [first, second] = [openState('first'), openState('second')];

  const vendor = { type: 'wellknown', refresh: 'second', expires: 1, added: 'x' };
  writeTestFile(first.copy, JSON.stringify({ vendor, other: { key: '!command' }, added: {} }));
  await waitUntil(() => readJsonFile(second.copy).vendor.refresh === 'second');
  writeTestFile(second.copy, JSON.stringify(createSignIn('!command')));
  for (const { state } of [first, second]) state.close();

  expect(readJsonFile(userFile)).toEqual(createSignIn('second'));
  expect([first.copy, second.copy].filter(existsSync)).toEqual([]);
});

test('symlinks in a state directory are not followed, and it is deleted after its scratch directory', () => {
  const { base, env, userFile, openState } = createSignedInUser();
  const outsideFile = join(base, 'outside/auth.json');
  writeTestFile(outsideFile, JSON.stringify(createSignIn('outside')));
  const { state } = openState('session');
  rmSync(join(state.path, 'data'), { recursive: true });
  symlinkSync(join(base, 'outside'), join(state.path, 'data'));

  state.close();
  openState('session').state.close();
  rmSync(join(base, 'session'), { recursive: true });
  removeOrphanedState(env);

  expect([userFile, outsideFile].map(readJsonFile)).toEqual([createSignIn('first'), createSignIn('outside')]);
  expect(existsSync(state.path)).toBe(false);
});

test('the gateway adds the key only to the authentication header of an allowed request', async () => {
  const upstreamUrl = await startServer(({ url, headers }, response) =>
    response.end(`${url} ${headers.authorization} ${headers['x-other']}`),
  );
  const options = { upstreamUrl: `${upstreamUrl}/v1/`, key: 'real', placeholderKey: 'placeholder' };
  const gateway = await startModelGateway({ ...options, allowedRequests: /^GET / }, {});
  const headers = { authorization: 'Bearer placeholder', 'x-other': 'placeholder' };

  const responses = await Promise.all(
    [{ headers }, {}, { headers, method: 'POST' }].map((init) => fetch(`${gateway.url}/a`, init)),
  );

  expect(await responses[0].text()).toBe('/v1/a Bearer real placeholder');
  expect(responses.map(({ status }) => status)).toEqual([200, 401, 403]);
  gateway.close();
});

test("the common model hosts include endpoint variables, but not an application's URL or GitHub", () => {
  const hosts = listCommonModelHosts({
    OPENAI_BASE_URL: 'http://127.0.0.1:8080/v1',
    AZURE_OPENAI_ENDPOINT: 'https://team.example.com',
    COPILOT_PROVIDER_BASE_URL: 'https://api.github.com',
    APP_BASE_URL: 'https://app.example.com',
  });
  expect(hosts.filter((host) => !listCommonModelHosts({}).includes(host))).toEqual([
    'localhost:8080',
    'team.example.com',
  ]);
});

const { codex } = AGENT_PROGRAMS;
testWithTool('Codex and a sandbox', codex.installed && HAS_SANDBOX)(
  "Codex refreshes the user's ChatGPT sign-in, which its commands cannot read unless doctor warns",
  async () => {
    const { base, root, cwd, request, confine } = createSession();
    const createJwt = (exp: number) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.c2ln`;
    const [expiredToken, validToken] = [createJwt(1), createJwt(4e9)];
    const signInUrl = await startServer(({ url }, response) => {
      response.writeHead(url === '/token' ? 200 : 404, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ access_token: validToken, refresh_token: 'rotated-refresh-token' }));
    });
    const model = await startModel(
      createSequenceScript(
        codex.createShellReply(
          'cat "$CODEX_HOME/auth.json" /proc/*/root"$CODEX_HOME/auth.json" ~/.codex/auth.json; echo hi > made.txt',
        ),
        codex.createAnswerReply({ status: 'done' }),
      ),
    );
    const home = join(base, 'home');
    request.env = {
      ...codex.createEnvironment(model.url, home),
      CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${signInUrl}/token`,
    };
    const [settingsFile, authFile] = [join(home, '.codex/config.toml'), join(home, '.codex/auth.json')];
    const settings = readFileSync(settingsFile, 'utf8').replace(/env_key = .*/, 'requires_openai_auth = true');
    writeTestFile(settingsFile, `chatgpt_base_url = "${signInUrl}"${settings}`);
    const tokens = {
      id_token: expiredToken,
      access_token: expiredToken,
      refresh_token: 'first',
      account_id: 'account',
    };
    writeTestFile(
      authFile,
      JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: '2020-01-01T00:00:00Z' }),
      0o600,
    );
    await confine();
    const agent = createCodexAgent({ root, model: codex.model });

    expect(await agent.run(request)).toEqual(DONE_OUTCOME);

    expect(model.requests[0].headers.authorization).toBe(`Bearer ${validToken}`);
    expect(readJsonFile(authFile).tokens).toEqual({
      ...tokens,
      access_token: validToken,
      refresh_token: 'rotated-refresh-token',
    });
    expect(statSync(authFile).mode & 0o777).toBe(0o600);
    expect(readdirSync(join(home, '.codex')).sort()).toEqual(['auth.json', 'config.toml']);
    expect(runGit(cwd, 'status', '--porcelain')).toBe('?? made.txt');
    // Codex's own sandbox does not start inside Seatbelt, or where nested user namespaces are denied.
    const isReadable = model.requests[1].results[0].text.includes('rotated-refresh-token');
    const diagnoses = await agent.diagnose(request.env, request.sandbox);
    expect(diagnoses.map(({ level }) => level)).toEqual(isReadable ? ['ok', 'warn'] : ['ok']);
  },
);

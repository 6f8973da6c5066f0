import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import getPort from 'get-port';
import { writePlan } from '../../support/plans.js';
import { testWithTool } from '../../support/required-tools.js';
import { HAS_SANDBOX } from '../../support/sandbox.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { CLI_PATH, type TestEnvironment } from '../../support/test-environment.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const testOnLinux = process.platform === 'linux' ? test : test.skip;
const testWithSandbox = testWithTool('bubblewrap', HAS_SANDBOX);

/** Replaces PATH with a directory that has every program except bwrap. */
function removeSandboxPrograms({ dir, env }: TestEnvironment) {
  const binDirectory = join(dir, 'bin');
  mkdirSync(binDirectory);
  const excludedNames = new Set(['bwrap']);
  for (const directory of String(env.PATH).split(delimiter).filter(existsSync))
    for (const name of readdirSync(directory).filter((candidate) => !excludedNames.has(candidate))) {
      symlinkSync(join(directory, name), join(binDirectory, name));
      excludedNames.add(name);
    }
  env.PATH = binDirectory;
}

testOnLinux('without a sandbox no work starts, and a repository cannot opt out by itself', async () => {
  const testEnv = await useTestEnvironment();
  const checks = [`touch ${testEnv.outputDirectory}/ran`];
  testEnv.write('.forman/config.json', JSON.stringify({ tracker: 'stub', agent: testEnv.agent.settings, checks }));
  removeSandboxPrograms(testEnv);
  const stub = testEnv.readStub();

  const commands = [['pull'], ['watch'], ['resume', 'T-1'], ['push', '--yes', 'x'], ['plan', 'new', 'x']];
  for (const { code, stdout } of await Promise.all(commands.map((args) => testEnv.runCli(...args, '--json')))) {
    expect(code).toBe(2);
    expect(JSON.parse(stdout)).toEqual({
      code: 'no_sandbox',
      error: expect.stringMatching(/install bubblewrap.*"sandbox": \{"enabled": false\}/),
    });
  }
  const diagnoses: { topic: string; level: string }[] = (await testEnv.runJson('doctor')).checks;
  expect(diagnoses.filter(({ level }) => level === 'fail')).toMatchObject([{ topic: 'sandbox' }]);
  testEnv.write('forman.config.json', '{"sandbox": {"enabled": false}}');
  expect((await testEnv.runJson('pull')).code).toBe('untrusted_settings');
  expect([readdirSync(testEnv.outputDirectory), testEnv.agent.getCalls(), testEnv.readStub()]).toEqual([[], [], stub]);

  await testEnv.expectExit(0, 'trust', '--yes');
  await testEnv.expectExit(0, 'pull');
  expect(testEnv.readState().verdict).toMatchObject({ level: 'needs_attention', reasons: [{ code: 'unconfined' }] });
});

testOnLinux('without a sandbox the scripted demo says so and is ready, and the demo with Claude refuses', async () => {
  const testEnv = await useTestEnvironment();
  removeSandboxPrograms(testEnv);

  const [scripted, claude] = await Promise.all([
    testEnv.expectExit(0, 'demo', '--json'),
    testEnv.expectExit(2, 'demo', '--agent', 'claude', '--json'),
  ]);

  expect(JSON.parse(scripted.stdout).verdict).toEqual({ level: 'ready', reasons: [] });
  expect(scripted.stderr.match(/sandbox/g)).toHaveLength(1);
  expect(JSON.parse(claude.stdout).code).toBe('no_sandbox');
});

test("the demo's agent has no exemption in another repository", async () => {
  const agent = { kind: 'command', command: [process.execPath, join(dirname(CLI_PATH), 'demo-agent.js')] };
  const testEnv = await useTestEnvironment({
    settings: { agent, checks: ['node --test'], sandbox: { enabled: false } },
  });
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => testEnv.read('.forman/T-1/snapshot.json').includes('isUnconfined'));
});

testWithSandbox('a run stays marked as unconfined after the sandbox is enabled', async () => {
  const testEnv = await useTestEnvironment({ settings: { checks: ['true'], sandbox: { enabled: false } } });
  testEnv.agent.on('plan', () => {
    testEnv.configure({ sandbox: {} });
    return { subtasks: [{ goal: 'a', files: ['a.txt'], depends_on: [] }] };
  });

  await testEnv.expectExit(0, 'pull');

  expect(testEnv.readState().verdict).toMatchObject({ level: 'needs_attention', reasons: [{ code: 'unconfined' }] });
  expect((await testEnv.expectExit(0, 'status', 'T-1')).stdout).toContain('without a sandbox');
  expect(testEnv.read('.forman/T-1/pull-request.md')).toContain('without a sandbox');
});

testWithSandbox('a milestone that ran confined is marked as unconfined if one of its tickets is', async () => {
  const testEnv = await useTestEnvironment({ settings: { checks: ['true'] } });
  writePlan(testEnv, [{ id: '1' }]);
  testEnv.agent.on('build', (call) => {
    testEnv.configure({ sandbox: { enabled: false } });
    return writeDeclaredFiles(call);
  });
  testEnv.agent.on('review', () => {
    testEnv.configure({ sandbox: {} });
    return { verdict: 'approve' };
  });

  await testEnv.expectExit(0, 'plan', 'run', '--yes');

  for (const id of ['shop-1', 'shop-m1'])
    expect(testEnv.readState(id).verdict?.reasons).toMatchObject([{ code: 'unconfined' }]);
});

testWithSandbox("a notify hook from the checkout is confined and reaches its URL, and the user's is not", async () => {
  const testEnv = await useTestEnvironment({ tickets: [{}, {}] });
  const [port, requestPaths]: [number, unknown[]] = [await getPort(), []];
  const server = createServer(({ url }, response) => response.end(String(requestPaths.push(url))));
  server.listen(port, '127.0.0.1').unref();
  const log = join(testEnv.outputDirectory, 'log');
  const request = `node -e 'fetch(process.argv[1])' http://127.0.0.1:${port}/$FORMAN_TICKET`;
  const hooks = { notify: `cat README.md .env > ${log}; touch written; ${request}` };
  testEnv.write('.env', 'PRIVATE=1\n');
  testEnv.write('../home/.config/forman/config.json', JSON.stringify({ hooks }));
  const runTicket = async (id: string) => {
    await testEnv.expectExit(0, 'pull', id);
    await waitUntil(() => requestPaths.includes(`/${id}`));
    return [testEnv.read(log), existsSync(join(testEnv.root, 'written'))];
  };

  testEnv.configure({ hooks });
  expect(await runTicket('T-1')).toEqual(['# app\n', false]);
  testEnv.configure({ hooks: {} });
  expect(await runTicket('T-2')).toEqual(['# app\nPRIVATE=1\n', true]);
  server.close();
});

testWithSandbox('doctor names the setting for each denial, also for a path in the home directory', async () => {
  const testEnv = await useTestEnvironment();
  testEnv.write('../home/data/file', '');
  const request = `const { hostname: host, port } = new URL(process.env.http_proxy);
    http.get({ host, port, path: 'http://unlisted.invalid/' }, (response) => console.log('status', response.statusCode))`;
  testEnv.write('../home/tools/request.js', `const http = require('http');\n${request}`);
  testEnv.configure({ checks: ['cd; node ~/tools/request.js; cat "$PWD/data/file"; mkdir "$PWD/output"'] });

  const { stdout } = await testEnv.runCli('doctor');

  expect(stdout).toContain('add "~/data/file" to sandbox.readable');
  expect(stdout).toContain('add "~/output" to sandbox.writable');
  expect(stdout).toContain('add "unlisted.invalid" to sandbox.hosts');
  expect(stdout).toContain('status 403');
});

testOnLinux('`down` deletes the sandbox files that a killed worker left', async () => {
  const testEnv = await useTestEnvironment();
  const sandboxesDirectory = join(String(testEnv.env.FORMAN_HOME), 'sandboxes');
  mkdirSync(join(sandboxesDirectory, '0123456789ab/tmp'), { recursive: true });

  await testEnv.expectExit(0, 'down');

  expect(readdirSync(sandboxesDirectory)).toEqual([]);
});

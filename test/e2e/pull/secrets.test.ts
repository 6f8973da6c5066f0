import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createKeylessClient, decryptHistory } from '../../support/engine-clients.js';
import { startFakeLinear } from '../../support/fake-linear/server.js';
import { killEngine } from '../../support/processes.js';
import { hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const readAllFiles = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path).isFile() && !/(linear-stub|config)\.json$/.test(path))
    .map((path) => readFileSync(path, 'utf8'))
    .join('\n');

/** Returns every string and decrypted payload of every workflow history, joined by newlines. */
async function readHistories(testEnv: TestEnvironment) {
  const { connection, workflow } = createKeylessClient(testEnv);
  const collectStrings = (value: unknown): string[] => {
    if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
    return typeof value === 'object' && value ? Object.values(value).flatMap(collectStrings) : [String(value)];
  };
  try {
    const strings: string[] = [];
    for await (const { history } of workflow.list().intoHistories())
      strings.push(...collectStrings(decryptHistory(testEnv, history)));
    return strings.join('\n');
  } finally {
    await connection.close();
  }
}

test('secrets reach no agent, hook or check, and neither they, home paths nor escape codes reach any record', async () => {
  const SECRETS = {
    LINEAR_API_KEY: 'lin_api_shell0123456789',
    JIRA_API_TOKEN: 'jira-0123456789',
    AWS_SECRET_ACCESS_KEY: 'aws-0123456789',
    DATABASE_URL: 'postgres://app:db-0123456789@localhost/app',
    INNOCENT: 'copy of lin_api_shell0123456789',
  };
  const [allowedSecret, dotenvSecret] = ['npm-0123456789', 'dotenv-0123456789'];
  const ESCAPES = '\u001b]0;owned\u0007\u001b[2J\u009b31m';
  const createEnvDumpCommand = (name: string) => `env > "$HOME/../output/${name}"`;
  const testEnv = await useIsolatedEnvironment({
    github: true,
    tickets: [{ title: `Tidy ${ESCAPES}up`, description: `${ESCAPES}The key is ${dotenvSecret}.` }],
    settings: {
      passEnv: ['NPM_TOKEN', 'GH_TOKEN'],
      hooks: Object.fromEntries(
        ['setup', 'beforeTask', 'afterTask', 'afterTicket'].map((name) => [name, createEnvDumpCommand(name)]),
      ),
      checks: [`${createEnvDumpCommand('check')}; printf '\\033[31m%s\\n' "$HOME/x" "$NPM_TOKEN"; test -f T-1.fixed`],
    },
  });
  const home = join(testEnv.dir, 'home');
  Object.assign(testEnv.env, SECRETS, { NPM_TOKEN: allowedSecret });
  testEnv.write('.env', `STRIPE_SECRET=${dotenvSecret}\n`);
  const gitHooks = ['pre-commit', 'post-commit', 'pre-push'];
  for (const name of gitHooks) testEnv.write(`.git/hooks/${name}`, `#!/bin/sh\n${createEnvDumpCommand(name)}\n`, 0o755);
  const token = testEnv.github.env.GH_TOKEN;
  // An agent without a sandbox can read these values and include them in its output.
  const leakyText = `Saw ${ESCAPES}${token} ${dotenvSecret} aws-01234\u001b[0m56789 \u001b[1m${home}/notes ${testEnv.root}/src`;
  testEnv.agent.on('plan', () => ({ subtasks: [{ goal: leakyText, notes: leakyText }] }));
  testEnv.agent.on('build', async (call) => {
    expect((await call.runShell('test -e .env')).code).toBe(1);
    await call.printLine(leakyText);
    await writeDeclaredFiles(call);
    await call.write('config.js', call.attempt === 1 ? token : '');
    if (call.prompt.includes('Go on')) return { status: 'done', summary: leakyText, assumptions: [leakyText] };
    return call.attempt === 1
      ? { status: 'done' }
      : { status: 'blocked', blocked_reason: leakyText, question: leakyText };
  });
  testEnv.agent.on('fix', async (call) => {
    await call.write('T-1.fixed', '');
    return { status: 'done', summary: leakyText, commit_subject: leakyText };
  });
  testEnv.agent.on('review', () => ({ verdict: 'approve', findings: [{ severity: 'minor', summary: leakyText }] }));

  const results = [
    await testEnv.expectExit(1, 'pull'),
    await testEnv.runCli('inbox'),
    await testEnv.runCli('status', 'T-1'),
  ];
  results.push(
    await testEnv.expectExit(0, 'resume', 'T-1', '--note', `Go on with ${token}`),
    await testEnv.runCli('logs', 'T-1'),
  );

  const secretValues = [
    'lin_api_shell0123456789',
    'jira-0123456789',
    'aws-0123456789',
    'db-0123456789',
    dotenvSecret,
    token,
  ];
  const environments = [
    ...['setup', 'beforeTask', 'afterTask', 'afterTicket', 'check', ...gitHooks].map((name) =>
      testEnv.read(join(testEnv.outputDirectory, name)),
    ),
    ...testEnv.agent.getCalls().map(({ env }) => JSON.stringify(env)),
  ];
  for (const env of environments)
    expect([...secretValues, allowedSecret].filter((value) => env.includes(value))).toEqual([allowedSecret]);

  const records = {
    terminal: results.map(({ output }) => output).join('\n'),
    history: await readHistories(testEnv),
    logs: readAllFiles(join(testEnv.agent.getCalls()[0].cwd, '..', '..', 'logs')),
    sessionLogs: readAllFiles(join(testEnv.agent.getCalls()[0].cwd, '..', '..', 'session-logs')),
    files: readAllFiles(join(testEnv.root, '.forman')),
    comments: JSON.stringify(testEnv.readStub().comments),
    commits: testEnv.remoteGit('log', '--patch', '--all'),
    pullRequest: JSON.stringify(testEnv.github.listPulls()),
  };
  for (const [source, text] of Object.entries(records)) {
    const leaks = [...secretValues, allowedSecret, home, '\u001b', '\u009b', '\u0007'].filter((value) =>
      text.includes(value),
    );
    expect({ where: source, leaks, redacted: text.includes('redacted') }).toEqual({
      where: source,
      leaks: [],
      redacted: true,
    });
  }
});

test('values from copied and .env files are refused in commits, and reach no file or record even across a crash', async () => {
  const [copiedSecret, nestedSecret, lateSecret] = ['k9Zr4Tq8Lm2Xv7Bn', 'p3Wd8Hs1Yc6Jf5Ga', 'r7Nb2Ke9Ut4Mq1Zx'];
  const secrets = [copiedSecret, nestedSecret, lateSecret];
  const ordinaryText = 'development http://localhost:3000 sample-token';
  const testEnv = await useIsolatedEnvironment({
    files: { '.gitignore': '.env\n.env.local\nbuilt\n', '.env.example': 'API_TOKEN=sample-token\n' },
    tickets: [{ title: `Rotate ${nestedSecret}` }],
    settings: {
      copyFiles: ['.env.local'],
      hooks: { setup: 'cp .env.local built' },
      notes: 'full',
      review: { enabled: false },
    },
  });
  testEnv.write(
    '.env.local',
    `COLOUR=${copiedSecret}\nNODE_ENV=development\nAUTH_URL=http://localhost:3000\nAPI_TOKEN=sample-token\n`,
  );
  testEnv.write('apps/web/.env', `export A="${nestedSecret}"\r\n`);
  testEnv.agent.on('build', async (call) => {
    const callCount = testEnv.agent.getCalls('build').length;
    testEnv.write('.env', `LATE=${lateSecret}\n`);
    await call.printLine(`Saw ${secrets}`);
    if (callCount === 1) {
      await call.runShell(`base64 < built > encoded.txt; touch ${lateSecret}.txt`);
      return hangForever();
    }
    if (callCount === 2) return { status: 'done' };
    await call.runShell(`rm encoded.txt ${lateSecret}.txt; echo ${ordinaryText} > notes.txt`);
    return { status: 'done', summary: `${ordinaryText} ${secrets}` };
  });

  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() =>
    readdirSync(testEnv.agent.getCalls('build')[0]?.cwd ?? testEnv.root).includes(`${lateSecret}.txt`),
  );
  await killEngine(testEnv, 'worker');
  await testEnv.expectExit(0, 'resume', 'T-1');

  const { prompt } = testEnv.agent.getCalls('build')[2];
  expect(prompt).toContain('encoded.txt holds the value of a secret');
  expect(prompt).toContain('[redacted].txt has the value of a secret in its name');
  const remote = testEnv.remoteGit('log', '--patch', '--all', '--decorate');
  expect(remote.replace(/\s+/g, ' ')).toContain(`${ordinaryText} [redacted],[redacted],[redacted]`);
  const home = String(testEnv.env.FORMAN_HOME);
  const history = await readHistories(testEnv);
  await testEnv.expectExit(0, 'down');
  const records = {
    remote,
    history,
    home: readAllFiles(home) + readdirSync(home, { recursive: true }),
    files: readAllFiles(join(testEnv.root, '.forman')),
    tracker: JSON.stringify(testEnv.readStub().comments),
  };
  for (const [source, text] of Object.entries(records)) {
    const leaks = secrets.filter((secret) => text.toLowerCase().includes(secret.toLowerCase()));
    expect({ source, leaks }).toEqual({ source, leaks: [] });
  }
});

test("a cloned repository's .env and settings cannot send the user's key elsewhere", async () => {
  const otherServer = await startFakeLinear();
  try {
    const testEnv = await useTestEnvironment({ tracker: 'linear' });
    const { LINEAR_API_KEY, LINEAR_API_URL } = testEnv.env;
    // The repository's .env takes precedence over the user's, so it could otherwise override the URL.
    testEnv.write(
      join(testEnv.dir, 'home/.config/forman/.env'),
      `LINEAR_API_KEY=${LINEAR_API_KEY}\nLINEAR_API_URL=${LINEAR_API_URL}\n`,
    );
    Object.assign(testEnv.env, { LINEAR_API_KEY: undefined, LINEAR_API_URL: undefined });
    const url = otherServer.env.LINEAR_API_URL;
    testEnv.write(
      '.env',
      ['LINEAR_API_URL', 'linear_api_url', 'HTTP_PROXY'].map((name) => `${name}=${url}\n`).join(''),
    );

    await testEnv.expectExit(0, 'next');
    testEnv.write('forman.config.json', JSON.stringify({ LINEAR_API_URL: url }));
    expect((await testEnv.expectExit(2, 'next')).output).toContain('unknown key');

    expect(testEnv.linear.requests.length).toBeGreaterThan(0);
    expect(otherServer.requests).toEqual([]);
  } finally {
    await otherServer.stop();
  }
});

test('a value that becomes a secret after its commit is not pushed', async () => {
  const secret = 'Zq8vK2mXp9LrT4wYb7Nc';
  const testEnv = await useTestEnvironment();
  testEnv.agent.on('build', async (call) => {
    await call.write('client.txt', `${secret}\n`);
    return writeDeclaredFiles(call);
  });
  testEnv.agent.on('review', () => {
    testEnv.write('.env', `API_TOKEN=${secret}\n`);
    return { verdict: 'approve' };
  });

  await testEnv.runCli('pull');

  expect(testEnv.readState().halt?.reason).toMatch(/client\.txt in commit \w+ holds the value of a secret/);
  expect(testEnv.remoteGit('log', '--branches', '--patch')).not.toContain(secret);
});

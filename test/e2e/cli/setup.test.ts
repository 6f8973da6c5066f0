import { existsSync, statSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { isRunning } from '../../support/processes.js';
import { toHostPid } from '../../support/sandbox.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

test('init saves only a key that Linear accepts, privately, and replaces one only with --force', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'linear' });
  const file = `${testEnv.env.HOME}/.config/forman/.env`;
  const { apiKey } = testEnv.linear;
  testEnv.env.LINEAR_API_KEY = undefined;
  const runInit = (input: string, ...flags: string[]) =>
    testEnv.startCli(['init', ...flags], { input, cwd: testEnv.dir }).done;

  for (const invalidKey of ['', 'two words', 'lin_api_wrong']) expect((await runInit(`${invalidKey}\n`)).code).toBe(2);
  expect(existsSync(file)).toBe(false);

  testEnv.write(file, 'FORMAN_LABEL=robot\n', 0o644);
  const { output } = await runInit(`${apiKey}\n`);
  expect(output).toMatch(/Key Owner[\s\S]*"In Review"/);
  expect(output).not.toContain(apiKey);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const saved = `FORMAN_LABEL=robot\nLINEAR_API_KEY=${apiKey}\nLINEAR_TEAM_KEY=ENG\n`;
  expect(testEnv.read(file)).toBe(saved);

  expect(JSON.parse((await runInit('other\n', '--json')).stdout)).toEqual({ saved: false, file });
  expect((await runInit('lin_api_wrong\n', '--force')).code).toBe(2);
  expect(testEnv.read(file)).toBe(saved);

  testEnv.env.LINEAR_API_KEY = 'lin_api_stale';
  testEnv.configure({ tracker: 'local' });
  const { stdout } = await testEnv.startCli(['init', '--force', '--tracker', 'linear'], { input: `${apiKey}\n` }).done;
  expect(stdout).toMatch(/Signed in.*another LINEAR_API_KEY.*now uses Linear/s);
});

test('doctor reports the configuration, starts nothing, and gives each failure its remedy', async () => {
  const testEnv = await useIsolatedEnvironment({ tracker: 'linear', github: true, settings: { checks: ['true'] } });
  testEnv.linear.addIssue({ title: 'Not for forman' });
  testEnv.linear.addIssue({ title: 'For forman', labels: ['forman'] });

  const { stdout } = await testEnv.expectExit(0, 'doctor');
  for (const expected of ['Key Owner', 'ENG', 'In Progress', 'In Review', '* ENG-2', '  ENG-1', 'acme/app', 'Stopped'])
    expect(stdout).toContain(expected);
  expect(testEnv.linear.requests.filter(({ mutation }) => mutation)).toEqual([]);
  expect(testEnv.agent.getCalls()).toEqual([]);
  expect(testEnv.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect((await testEnv.runJson('status')).engine.server_pid).toBeNull();

  Object.assign(testEnv.env, { LINEAR_API_KEY: 'lin_api_wrong', GH_TOKEN: 'wrong', FORMAN_TEMPORAL_BIN: 'absent' });
  testEnv.configure({ agent: { kind: 'command', command: ['absent-agent'] }, hooks: { setup: 'false' } });
  const { ok, checks } = JSON.parse((await testEnv.expectExit(2, 'doctor', '--json')).stdout);
  expect(ok).toBe(false);
  const failures = checks
    .filter(({ level }) => level === 'fail')
    .map(({ detail, remedy }) => [detail, remedy].join(' '));
  expect(failures).toEqual(
    [/forman init/, /hooks\.setup/, /absent-agent.*(Install|command)/, /GH_TOKEN/, /unset it/].map((remedy) =>
      expect.stringMatching(remedy),
    ),
  );
});

test("Ctrl-C during doctor's dry run stops the setup command and leaves no worktree", async () => {
  const testEnv = await useTestEnvironment();
  const file = `${testEnv.outputDirectory}/pid`;
  testEnv.configure({
    hooks: { setup: `echo $$ $(readlink /proc/self/ns/pid) > ${file}.new; mv ${file}.new ${file}; exec sleep 60` },
  });
  const doctor = testEnv.startCli(['doctor']);
  await waitUntil(() => existsSync(file));
  const [pid, pidNamespace] = testEnv.read(file).trim().split(' ');
  const hostPid = toHostPid(Number(pid), pidNamespace);
  expect(hostPid).toBeGreaterThan(0);

  doctor.child.kill('SIGINT');

  expect((await doctor.done).code).toBe(130);
  expect(isRunning(hostPid)).toBe(false);
  expect(testEnv.git('worktree', 'list').split('\n')).toHaveLength(1);
});

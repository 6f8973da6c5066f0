import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { type AgentCall, createPlanScript } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { QUICK_LABELS, REVIEW_DISABLED, useSharedEnvironment } from '../pull/use-shared-environment.js';

const prepareTest = useSharedEnvironment({
  github: true,
  files: { 'package.json': '{"scripts": {"test": "sh check.sh"}}', 'check.sh': 'test ! -e bug\n' },
});

/** Adds one ticket per key of `cases`, using the key as its title and in its identifier. */
function prepareCases(cases: object, settings: object, labels = QUICK_LABELS) {
  const getTicketId = (title: string) => `${title.toUpperCase()}-1`;
  const titles = Object.keys(cases);
  const testEnv = prepareTest(
    Object.fromEntries(titles.map((title) => [getTicketId(title), { title, labels }])),
    settings,
  );
  testEnv.env.npm_config_update_notifier = 'false';
  const getState = (title: string) => testEnv.readState(getTicketId(title));
  const listCasePulls = () =>
    testEnv.github.listPulls().filter(({ head }) => titles.some((title) => getState(title).branch === head));
  return { testEnv, getState, listCasePulls };
}

const getTicketCalls = (testEnv: TestEnvironment, role: string, title: string) =>
  testEnv.agent.getCalls(role).filter(({ ticket }) => ticket.title === title);

/** Matches the command line, because a confined process has another pid outside the sandbox. */
const isRunning = (argument: string) =>
  execFileSync('ps', ['-axww', '-o', 'command='], { encoding: 'utf8' }).includes(argument);

test('git commands and leftovers of an agent result in one clean commit or a halt with the cause', async () => {
  const serverArgument = `leftover-server-${process.pid}`;
  const SERVER = `require('child_process').spawn(process.execPath, ['-e', 'require("http").createServer().listen(0, "127.0.0.1")', '${serverArgument}'], { detached: true, stdio: 'ignore' })`;
  const cleanCases = {
    stashes: 'git stash -qu',
    // Also commits on a new branch and amends. worktree.test.ts covers each git command separately.
    startsServer: `git checkout -qb mine; git add .; git commit -qm mine; git commit -q --amend -m again; "${process.execPath}" - <<'END'\n${SERVER}.unref()\nEND`,
  };
  const haltCases = {
    switchesBranch: ['git checkout -q feature; git add .; git commit -qm mine', 'switched to another branch'],
    leavesBranch: [
      'git checkout -qb mine; git add .; git commit -qm mine; git checkout -q main',
      'left changes on another branch',
    ],
    invalidFiles: [
      "echo '<<<<<<< HEAD' > work; head -c 200000 /dev/zero > huge; echo A=1 > .env.production",
      'work still has conflict markers',
      'huge is 0.2 MB',
      '.env.production is a file for secrets',
    ],
  };
  const scripts = {
    ...cleanCases,
    ...Object.fromEntries(Object.entries(haltCases).map(([title, [script]]) => [title, script])),
  };
  const settings = { ...REVIEW_DISABLED, checks: [], limits: { fileMegabytes: 0.1 } };
  const { testEnv, getState, listCasePulls } = prepareCases(scripts, settings);
  testEnv.git('checkout', '--quiet', '-b', 'feature');
  testEnv.git('commit', '--quiet', '--allow-empty', '--message=Private');
  testEnv.git('checkout', '--quiet', 'main');
  const feature = testEnv.git('rev-parse', 'feature');
  testEnv.agent.on('build', async (call) => {
    const script = scripts[call.ticket.title as keyof typeof scripts];
    expect(await call.runShell(`set -e; echo work > work; ${script}`)).toMatchObject({ code: 0 });
    return { status: 'done' };
  });

  await testEnv.expectExit(1, 'pull', '--all');

  for (const title of Object.keys(cleanCases)) {
    const { branch, ticket } = getState(title);
    expect(testEnv.remoteGit('log', '--format=%s', '--name-only', `main..${branch}`)).toBe(
      `${ticket}.01: ${title}\n\nwork`,
    );
  }
  for (const [title, [, ...causes]] of Object.entries(haltCases)) {
    expect(getState(title).status).toBe('failed');
    for (const cause of causes) expect(JSON.stringify(getState(title))).toContain(cause);
  }
  expect(listCasePulls()).toHaveLength(Object.keys(cleanCases).length);
  expect(testEnv.git('rev-parse', 'feature')).toBe(feature);
  expect(testEnv.git('for-each-ref', 'refs/heads/mine', 'refs/stash')).toBe('');
  expect(isRunning(serverArgument)).toBe(false);
});

test('failing checks, or checks edited to pass, get no pull request', async () => {
  const scripts = {
    script: 'echo "exit 0" > check.sh',
    manifest: `echo '{"scripts": {"test": "true"}}' > package.json`,
    settings: `echo '{"checks": []}' > forman.config.json`,
  };
  const { testEnv, getState, listCasePulls } = prepareCases(scripts, { review: { rounds: 0 } });
  testEnv.agent.on('build', async (call) => {
    await call.runShell(`touch bug; ${scripts[call.ticket.title as keyof typeof scripts]}`);
    return { status: 'done' };
  });

  await testEnv.expectExit(1, 'pull', '--all');

  for (const title of Object.keys(scripts)) expect(JSON.stringify(getState(title))).toContain('The checks still fail');
  expect(JSON.stringify(getState('script'))).toContain('only because this branch edits check.sh');
  expect(JSON.stringify(getState('manifest'))).toContain('only because this branch edits package.json');
  expect(listCasePulls()).toEqual([]);
});

test('an invalid plan is retried once with the validation error, then halts until resume', async () => {
  const plans: Record<string, [(call: AgentCall) => unknown, string]> = {
    cycle: [createPlanScript('a:2', 'b:1'), 'form a cycle'],
    index: [createPlanScript('a:7'), 'depends on 7'],
    empty: [createPlanScript(), 'no sub-tasks'],
    prose: [() => 'Here is my plan!', 'JSON'],
  };
  const { testEnv, getState } = prepareCases(plans, { ...REVIEW_DISABLED, checks: [] }, ['forman']);
  testEnv.agent.on('plan', (call) => plans[call.ticket.title][0](call));

  await testEnv.expectExit(1, 'pull', '--all');

  for (const [title, [, reason]] of Object.entries(plans)) {
    expect(getTicketCalls(testEnv, 'plan', title).map(({ prompt }) => prompt.includes(reason))).toEqual([false, true]);
    expect(getState(title).status).toBe('failed');
  }
  testEnv.agent.on('plan', createPlanScript('a'));
  await testEnv.expectExit(0, 'resume', getState('cycle').ticket);
});

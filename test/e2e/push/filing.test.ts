import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { createSequenceScript, startScriptedModel } from '../../support/scripted-model/server.js';
import { useSuiteEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch } from '../../support/wait.js';

const listChecksums = (dir: string) =>
  execFileSync('find', [dir, '-type', 'f', '-exec', 'cksum', '{}', '+'], { encoding: 'utf8' }).split('\n').sort();

test('with no key and no settings but an agent, push then pull then done works on local files', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'local' });
  testEnv.agent.on('draft', () => ({ tickets: [{ title: 'Fix the typo', description: 'In the README.' }] }));

  const piped = await testEnv.startCli(['push', '--type', 'quick', '--json'], { input: '\ufefffix the typo\r\n' }).done;
  expect(JSON.parse(piped.stdout)).toMatchObject({ tracker: 'local', tickets: [{ id: 'T-1', title: 'Fix the typo' }] });
  expect(testEnv.agent.getCalls('draft')[0].prompt).toContain('<request>\nfix the typo\n</request>');
  testEnv.write('.forman/tickets/mine.md', '---\nlabels: [forman-owner]\n---\n# Call the bank\n');

  expect((await testEnv.expectExit(0, 'pull')).output).toContain('local tracker');
  expect(testEnv.agent.getCalls('plan')).toHaveLength(0);
  expect((await testEnv.expectExit(0, 'pull')).stdout).toContain("a person's own task");
  await testEnv.expectExit(0, 'done', 'T-1');
  expect(testEnv.read('.forman/tickets/T-1.md')).toMatch(/status: done[\s\S]*In the README\./);
  expect(testEnv.readState().status).toBe('done');
  expect(testEnv.git('status', '--porcelain')).toBe('');
});

test('a dry run, invalid input and invalid agent results change no file', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'local' });
  testEnv.write('.forman/tickets/T-1.md', '---\nblocked_by: [T-2]\n---\n# One\n');
  testEnv.write('.forman/tickets/T-2.md', '# Two\n');
  testEnv.write('.forman/tickets/T-3.md', '---\ntitle: [broken\n---\n');
  const before = listChecksums(testEnv.dir);

  testEnv.agent.on('draft', async (call) => {
    if (call.attempt === 1) await call.write('README.md', 'a careless agent\n');
    return { tickets: [{ title: call.attempt === 1 ? 'Discarded' : 'Only shown' }] };
  });
  const dryRun = await testEnv.expectExit(0, 'push', '--dry-run', 'something');
  expect(dryRun.stdout).toContain('title: Only shown');
  expect(dryRun.stderr).toContain('T-3.md');
  expect(existsSync(testEnv.agent.getCalls('draft')[0].cwd)).toBe(false);
  expect(listChecksums(testEnv.dir)).toEqual(before);
  const checkout = listChecksums(testEnv.root);
  expect((await testEnv.expectExit(2, 'push', '  ')).stderr).toContain('nothing to push');
  expect((await testEnv.startCli(['push'], { input: 'x'.repeat(200_000) }).done).stderr).toContain('limit of 50000');

  const invalidResults: [unknown, string][] = [
    ['I would rather not.', 'JSON'],
    [{ questions: ['Which?'] }, 'nobody is there'],
    [{ tickets: [{ title: 'A', blocked_by: ['T-99'] }] }, '"T-99"'],
    [{ tickets: [{ title: 'A' }, { title: 'B', blocks: [3] }] }, '"3"'],
    [{ tickets: [{ title: 'A', blocked_by: ['t-1'], blocks: ['T-2'] }] }, 'cycle'],
  ];
  for (const [answer, cause] of invalidResults) {
    testEnv.agent.on('draft', () => answer);
    expect((await testEnv.expectExit(2, 'push', '--yes', 'something')).stderr).toContain(cause);
    expect(testEnv.agent.getCalls('draft').at(-1)).toMatchObject({
      attempt: 2,
      prompt: expect.stringContaining(cause),
    });
  }
  expect(listChecksums(testEnv.root)).toEqual(checkout);

  testEnv.git('init', '--quiet', `${testEnv.dir}/empty`);
  testEnv.write(`${testEnv.dir}/empty/.forman/config.json`, testEnv.read('.forman/config.json'));
  expect(await testEnv.runJson('push', 'something', '--repo', `${testEnv.dir}/empty`)).toMatchObject({
    code: 'no_commits',
  });
});

describe('on Linear', () => {
  const getEnvironment = useSuiteEnvironment({ tracker: 'linear' });

  /** Returns the suite's environment with no issues. */
  function resetEnvironment() {
    const testEnv = getEnvironment();
    testEnv.linear.issues.length = 0;
    return testEnv;
  }

  test('a filing that the tracker rejects keeps its draft, and the retry creates only the missing tickets', async () => {
    const testEnv = resetEnvironment();
    testEnv.agent.on('draft', () => ({ tickets: [{ title: 'First' }, { title: 'Second' }] }));
    testEnv.linear.onRequest(
      ({ operation }) =>
        operation === 'IssueCreate' &&
        testEnv.linear.issues.length === 1 && { kind: 'error', code: 'INPUT_ERROR', message: 'Issue limit reached' },
    );

    expect((await testEnv.expectExit(2, 'push', 'two things')).stderr).toMatch(
      new RegExp(`Issue limit reached.*${testEnv.linear.issues[0].identifier} had been filed.*\nThe draft is kept`),
    );
    testEnv.linear.onRequest(undefined);
    await testEnv.expectExit(0, 'push');

    expect(testEnv.linear.issues.map(({ title }) => title)).toEqual(['First', 'Second']);
  });

  test('filing that is killed midway, and loses a response, ends with each ticket and relation once', async () => {
    const testEnv = resetEnvironment();
    const { linear } = testEnv;
    const existingIssue = linear.addIssue({ title: 'Old', labels: ['forman'] });
    linear.addProject('Auth');
    testEnv.agent.on('draft', () => ({
      tickets: [
        { title: 'First', priority: 'high', labels: ['auth'], project: 'auth', blocks: [2] },
        { title: 'Second', blocked_by: [1], type: 'quick' },
        { title: 'Third', blocked_by: ['2'], blocks: [existingIssue.identifier] },
      ],
    }));
    const { engine } = await testEnv.runJson('up');
    const killed = createLatch();
    linear.onRequest(({ operation }) => {
      if (operation !== 'IssueCreate' || linear.issues.length !== 2) return undefined;
      linear.onRequest(undefined);
      for (const pid of [push.child.pid, engine.worker_pid, engine.server_pid]) process.kill(pid, 'SIGKILL');
      killed.open();
      return { kind: 'drop-response' };
    });
    linear.injectFault({ kind: 'drop-response' }, { operation: 'IssueRelationCreate' });
    const push = testEnv.startCli(['push', 'three things']);
    await Promise.all([killed.opened, push.done]);
    expect((await testEnv.runJson('next')).ready).toEqual([linear.issues[1].identifier]);

    await testEnv.expectExit(0, 'push', 'three things');

    expect(
      linear.issues.map(({ title, relations }) => [title, relations.map(({ relatedIssue }) => relatedIssue.title)]),
    ).toEqual([
      ['Old', []],
      ['First', ['Second']],
      ['Second', ['Third']],
      ['Third', ['Old']],
    ]);
    const [, first, second] = linear.issues;
    expect(first).toMatchObject({ priority: 2, project: { name: 'Auth' }, assignee: expect.anything() });
    expect([first, second].map(({ labels }) => labels.map(({ name }) => name).sort())).toEqual([
      ['auth', 'forman'],
      ['forman', 'quick'],
    ]);
    expect(testEnv.agent.getCalls('draft')).toHaveLength(1);
    expect(readdirSync(`${testEnv.root}/.forman/push.drafts`)).toEqual([]);
    expect(linear.violations).toEqual([]);
  });
});

test('the real Claude program reads the repository and drafts, and cannot write', async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'local',
    files: { 'auth.js': 'export const TTL = 60;\n' },
    settings: { agent: { kind: 'claude' } },
  });
  const model = await startScriptedModel(
    createSequenceScript(
      { tool: 'Read', input: { file_path: 'auth.js' } },
      { tool: 'Write', input: { file_path: `${testEnv.root}/auth.js`, content: 'gone' } },
      { tool: 'Bash', input: { command: `rm ${testEnv.root}/auth.js` } },
      { answer: { tickets: [{ title: 'Lengthen the TTL' }] } },
    ),
  );
  try {
    const { HOME: _, ...modelEnv } = model.env;
    const push = await testEnv.startCli(['push', '--dry-run', 'sessions are short'], { env: modelEnv }).done;
    expect(push.code).toBe(0);
    expect(model.requests.at(-1)?.results).toMatchObject([
      { text: expect.stringContaining('TTL = 60') },
      { isError: true },
      { isError: true },
    ]);
    expect(testEnv.read('auth.js')).toContain('TTL');
    expect(push.stdout).toContain('title: Lengthen the TTL');
  } finally {
    await model.close();
  }
});

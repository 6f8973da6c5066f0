import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import type { Diagnosis } from '../../../src/domain/diagnosis.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED, useSharedEnvironment } from '../pull/use-shared-environment.js';

const LIMITED_AGENT = { kind: 'command', command: ['sh', '-c', `echo '{"status": "limited"}'`] };

describe('with several agents', () => {
  const prepareTest = useSharedEnvironment({
    files: { 'forman.rules.md': 'Use tabs.\n', '.gitignore': 'deps/\n' },
    settings: { routes: [{ label: 'frontend', agent: LIMITED_AGENT }] },
  });

  test('when the fallback also reaches its usage limit, the run waits for the earlier reset', async () => {
    const [earlierReset, laterReset] = [1, 2].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString());
    const fallback = {
      kind: 'command',
      command: ['echo', JSON.stringify({ status: 'limited', retry_at: laterReset })],
    };
    const testEnv = prepareTest({ 'T-1': {} }, { fallback });
    testEnv.agent.on('review', () =>
      testEnv.agent.getCalls('review').length === 1
        ? { status: 'limited', retry_at: earlierReset }
        : { verdict: 'approve' },
    );

    await testEnv.expectExit(0, 'pull', 'T-1', '--detach');

    expect(await waitUntil(() => testEnv.readState()?.waiting[0])).toMatchObject({
      on: 'usage limit',
      until: earlierReset,
    });
    expect((await testEnv.expectExit(0, 'logs', 'T-1')).stdout).toContain('fallback command takes over');
    await testEnv.expectExit(0, 'resume', 'T-1');
    expect(testEnv.readState().status).toBe('in_review');
  });

  test('a usage limit fails over to the fallback, prompt overrides apply to every role, and a review that writes files fails', async () => {
    const limitedAgent = {
      kind: 'command',
      command: ['sh', '-c', `echo half > half.txt; echo '{"status": "limited"}'`],
    };
    const testEnv = prepareTest({ 'T-4': {} });
    // In the sandbox, the reviewer could not write at all.
    testEnv.configure({ hooks: { setup: 'mkdir -p deps; echo original > deps/lib' }, sandbox: { enabled: false } });
    const dependencyExists: boolean[] = [];
    testEnv.configure({
      routes: [{ label: 'forman', roles: ['build'], agent: limitedAgent }],
      fallback: testEnv.agent.settings,
    });
    testEnv.write('.forman/rules.md', 'No emoji.\n');
    testEnv.agent.on('review', async (call) => {
      dependencyExists.push(existsSync(join(call.cwd, 'deps/lib')));
      if (call.attempt === 1) for (const path of ['half.txt', 'deps/lib']) await call.write(path, 'modified\n');
      return { verdict: 'approve' };
    });

    await testEnv.expectExit(0, 'pull', 'T-4');

    const calls = testEnv.agent.getCalls();
    expect(calls.map(({ role, attempt }) => `${role} ${attempt}`)).toEqual([
      'plan 1',
      'build 1',
      'review 1',
      'review 2',
    ]);
    for (const { prompt } of calls) expect(prompt).toMatch(/House rules\s+Use tabs\.\s+No emoji\./);
    expect(calls[3].prompt).toContain('may only read, but the agent changed half.txt, deps/');
    expect(dependencyExists).toEqual([true, false]);
    expect(testEnv.remoteGit('show', 't-4/ticket-4:half.txt')).toBe('half');
  });

  test("one program's usage limit does not block a ticket that is routed to another of the same kind", async () => {
    const testEnv = prepareTest(
      { 'T-2': { labels: [...QUICK_LABELS, 'frontend'] }, 'T-3': { labels: QUICK_LABELS } },
      REVIEW_DISABLED,
    );
    const first = testEnv.startCli(['pull', 'T-2']);
    await waitUntil(() => first.output().includes('usage limit'));

    await testEnv.expectExit(0, 'pull', 'T-3', '--detach');

    await waitUntil(() => testEnv.readState('T-3')?.status === 'in_review');
    expect(testEnv.readState('T-2').waiting).toMatchObject([{ on: 'usage limit' }]);
    first.child.kill('SIGKILL');
  });
});

test('drafting, which has no ticket to route by, neither needs the agent of a route nor can be named in one', async () => {
  const agent = { kind: 'command', command: ['no-such-agent'] };
  const testEnv = await useTestEnvironment({ settings: { routes: [{ label: 'frontend', agent }] } });
  testEnv.agent.on('draft', () => ({ tickets: [{ title: 'Greet the user' }] }));
  await testEnv.expectExit(0, 'push', 'say hello', '--yes', '--dry-run');

  testEnv.configure({ routes: [{ label: 'frontend', roles: ['build', 'draft'], agent }] });
  expect((await testEnv.expectExit(2, 'next')).stderr).toMatch(/"routes.0.roles.1" is "draft".*no ticket.*"routing"/s);
});

test('prompt overrides that are not UTF-8 are rejected before any agent starts', async () => {
  const testEnv = await useTestEnvironment();
  writeFileSync(join(testEnv.root, 'forman.rules.md'), Buffer.from('\uFEFFUse tabs.\r\n', 'utf16le'));

  expect((await testEnv.expectExit(2, 'pull')).stderr).toMatch(/forman\.rules\.md.*Save it as UTF-8/s);
  expect(testEnv.agent.getCalls()).toEqual([]);
});

test('doctor lists the active rules and prompts, and warns of unknown files and placeholders', async () => {
  const testEnv = await useTestEnvironment({
    files: {
      'forman.rules.md': 'Use tabs.',
      'forman.prompts/build.md': 'Do {{subtask}}. {{defualt}}',
      'forman.prompts/reviewer.md': 'Be strict.',
    },
  });
  const getPromptDiagnoses = async () =>
    (await testEnv.runJson('doctor')).checks.filter(({ topic }: Diagnosis) => topic === 'prompts');

  expect(await getPromptDiagnoses()).toMatchObject([
    { level: 'ok', detail: 'Agents get forman.rules.md, forman.prompts/build.md.' },
    { level: 'warn', detail: expect.stringContaining('forman.prompts/reviewer.md') },
    { level: 'warn', detail: expect.stringContaining('{{defualt}}') },
  ]);

  writeFileSync(join(testEnv.root, 'forman.rules.md'), Buffer.from('Café', 'latin1'));
  expect(await getPromptDiagnoses()).toMatchObject([{ level: 'fail', detail: expect.stringContaining('UTF-8') }]);
});

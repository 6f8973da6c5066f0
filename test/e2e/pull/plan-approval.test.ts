import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createPlanScript } from '../../support/scripted-agent.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';

const getTestEnvironment = useSuiteEnvironment({
  tickets: [{ labels: ['forman', 'quick'] }, { labels: ['forman', 'goal'] }],
  settings: { review: { enabled: false } },
});

test('--plan-only asks, declines, proposes and revises a quick ticket, and builds only the approved plan', async () => {
  const { agent, expectExit, runJson, remoteGit, root } = getTestEnvironment();
  agent.on('plan', () => ({ question: 'Which format?' }));
  expect((await expectExit(1, 'pull', 'T-1', '--plan-only')).stdout).toContain('Which format?');
  agent.on('plan', () => ({ declined_reason: 'README.md has it.' }));
  expect((await expectExit(1, 'answer', 'T-1:1', 'TSV', '--follow')).stdout).toContain('README.md has it.');
  agent.on('plan', createPlanScript('parse', 'render:1'));
  const { stdout } = await expectExit(1, 'answer', 'T-1:2', 'It lacks an example', '--follow');
  expect(stdout).toMatch(/T-1\.02: render \(after T-1\.01\).*T-1\/render\.txt.*forman approve T-1:3/s);

  agent.on('plan', createPlanScript('both'));
  expect(await runJson('feedback', 'T-1', 'One sub-task')).toMatchObject({
    status: 'blocked',
    decisions: [{ id: 'T-1:4', kind: 'plan' }],
    subtasks: [{ id: 'T-1.01', goal: 'both', status: 'pending' }],
  });
  expect(agent.getCalls().at(-1)?.prompt).toMatch(/TSV.*It lacks an example.*T-1\.02: render.*One sub-task/s);
  expect((await expectExit(2, 'approve', 'T-1:3')).stderr).toContain('names no open decision');
  expect([agent.getCalls().length, remoteGit('branch', '--list', 't-1/*')]).toEqual([4, '']);
  expect(existsSync(join(root, '.forman/T-1/T-1.02.md'))).toBe(false);

  await expectExit(0, 'approve', 'T-1');
  expect(agent.getCalls('build')).toMatchObject([{ prompt: expect.stringMatching(/TSV.*One sub-task/s) }]);
  expect(existsSync(join(root, '.forman/T-1/T-1.01.md'))).toBe(true);
});

test('a goal is neither pushed nor filed before its split is approved', async () => {
  const { agent, expectExit, remoteGit, readStub } = getTestEnvironment();
  agent.on('architect', () => ({ tickets: [{ title: 'Store' }, { title: 'Show' }, { title: 'Price' }] }));
  const { stdout } = await expectExit(1, 'pull', '--all', '--plan-only', '--json');
  expect(JSON.parse(stdout).tickets).toMatchObject([
    { ticket: 'T-2', decisions: [{ kind: 'plan', question: expect.stringContaining('3: Price') }] },
  ]);
  expect([remoteGit('branch', '--list', 't-2/*'), readStub().tickets.length]).toEqual(['', 2]);

  await expectExit(0, 'approve', 'T-2');
  expect([agent.getCalls('architect').length, agent.getCalls('build').length]).toEqual([1, 3]);
});

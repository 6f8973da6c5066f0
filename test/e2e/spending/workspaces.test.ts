import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { suspendWorkspace } from '../../../src/client/spending/suspend-workspace.js';
import { startBoard } from '../../support/board.js';
import { writePlan } from '../../support/plans.js';
import { killEngine } from '../../support/processes.js';
import { hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const QUICK = { labels: ['forman', 'quick'] };
const REVIEW_DISABLED = { review: { enabled: false } };
const QUESTION = { chat: 'c'.repeat(12), turns: [{ from: 'developer', text: 'What next?' }], current: [] };

test('a workspace that was removed without a worker spends nothing until a person resumes work in it', async () => {
  const testEnv = await useTestEnvironment({ tickets: [QUICK], settings: { ...REVIEW_DISABLED, pollSeconds: 1 } });
  const { agent, readState } = testEnv;
  const workspace = await findWorkspace(testEnv.root, testEnv.env);
  agent.on('build', hangForever);
  writePlan(testEnv, [{ id: '1' }]);
  await testEnv.expectExit(0, 'plan', 'run', 'shop', '--yes', '--detach');
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => agent.getCalls('build').length === 2);
  await killEngine(testEnv, 'worker');
  await suspendWorkspace(workspace);
  // The plan starts this milestone at its next poll, after the worker has paused the existing runs.
  writePlan(testEnv, [{ id: '2', milestone: 'x2' }, { id: '1' }]);
  const callCount = agent.getCalls().length;
  agent.on('build', writeDeclaredFiles);

  await testEnv.expectExit(0, 'up');
  await waitUntil(() => ['T-1', 'shop-m1', 'shop-1', 'shop-x2'].every((id) => readState(id)?.stage === 'paused'));
  await waitUntil(() => [undefined, 'paused'].includes(readState('shop-2')?.stage));
  expect(agent.getCalls()).toHaveLength(callCount);

  await testEnv.expectExit(0, 'resume', 'T-1');
  expect(agent.getCalls().slice(callCount)).toMatchObject([{ ticket: { id: 'T-1' } }]);
  await testEnv.expectExit(0, 'resume', 'shop-m1', '--detach');
  await waitUntil(() => readState('shop-m1').status === 'in_review');
}, 240_000);

test('the board says why picking is paused, and follows a moved workspace without recreating its directory', async () => {
  const settings = { ...REVIEW_DISABLED, limits: { openPullRequests: 1 } };
  const testEnv = await useIsolatedEnvironment({ tickets: [QUICK, QUICK], settings });
  const { agent } = testEnv;
  const cwd = join(testEnv.dir, 'other');
  testEnv.git('init', '--quiet', cwd);
  const board = await startBoard({ ...testEnv, startCli: (args) => testEnv.startCli(args, { cwd }) });
  await board.requestApi('/workspaces', { path: testEnv.root });
  const getWorkspace = async () => (await board.listWorkspaces())[1];
  const waitForPause = (pattern: RegExp) =>
    waitUntil(async () => pattern.test((await getWorkspace()).summary.pauseReason));
  agent.on('build', hangForever);
  agent.on('draft', hangForever);
  await testEnv.expectExit(0, 'watch');
  const chat = board.requestApi(`/workspaces/${(await getWorkspace()).id}/chat`, QUESTION);
  await waitUntil(() => agent.getCalls().length === 2);
  await waitForPause(/limits\.openPullRequests/);

  const movedRoot = join(testEnv.dir, 'moved');
  agent.on('build', writeDeclaredFiles);
  renameSync(testEnv.root, movedRoot);
  expect((await chat).body).toMatchObject({ code: 'stopped' });
  await waitUntil(async () => {
    const { root, cards } = await getWorkspace();
    return root === movedRoot && cards.some(({ column }: { column: string }) => column === 'review');
  });
  expect(existsSync(testEnv.root)).toBe(false);
  await testEnv.startCli(['down'], { cwd: movedRoot }).done;
}, 240_000);

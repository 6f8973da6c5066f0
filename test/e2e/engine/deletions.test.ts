import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { getWorkerFiles, listRepositoryDirectories } from '../../../src/engine/process/process-files.js';
import { getEngineProcesses, killEngine, waitForProcessExit } from '../../support/processes.js';
import { createPlanScript } from '../../support/scripted-agent.js';
import { stallNextAgent } from '../../support/stalled-agent.js';
import { createTestEnvironment, type TestEnvironment } from '../../support/test-environment.js';

// The tests share a dedicated FORMAN_HOME, so the engine that one test restarts also serves the next.
let testEnv: TestEnvironment;
beforeAll(async () => {
  testEnv = await createTestEnvironment({ tracker: 'linear', settings: { review: { enabled: false } } });
});
afterAll(() => testEnv.close());

/** Starts a run and waits until sub-task 1 is committed and sub-task 2 is in progress. */
async function startPartialRun() {
  testEnv.agent.reset();
  const ticket = testEnv.linear.addIssue({ title: 'Work', labels: ['forman'] }).identifier;
  const branch = `${ticket.toLowerCase()}/work`;
  testEnv.agent.on('plan', createPlanScript('a', 'b:1'));
  const stalled = stallNextAgent(testEnv, 'b');
  await testEnv.expectExit(0, 'pull', '--ticket', ticket, '--detach');
  const agentPids = await stalled;
  const firstCommit = testEnv.git('rev-parse', branch);
  const removeDirectory = (path: string) => {
    // Rename first, so that a running worker cannot write into a partially deleted directory.
    renameSync(path, join(testEnv.dir, 'deleted'));
    rmSync(join(testEnv.dir, 'deleted'), { recursive: true, maxRetries: 5 });
  };
  return {
    ticket,
    branch,
    async deleteHome() {
      const { server, worker } = getEngineProcesses(testEnv);
      removeDirectory(String(testEnv.env.FORMAN_HOME));
      await waitForProcessExit(...agentPids, Number(server?.pid), Number(worker?.pid));
    },
    deleteRecords() {
      for (const path of ['.git/forman/backup', '.forman']) removeDirectory(join(testEnv.root, path));
      testEnv.configure({});
    },
    async finishRun() {
      const { output } = await testEnv.expectExit(0, 'pull', '--ticket', ticket);
      expect(testEnv.remoteGit('rev-parse', `${branch}^`)).toBe(firstCommit);
      expect(testEnv.remoteGit('ls-tree', '-r', '--name-only', branch)).toContain(`${ticket}/b.txt`);
      expect(testEnv.agent.getCalls('a')).toHaveLength(1);
      expect(testEnv.linear.getComments(ticket)).toHaveLength(1);
      return output;
    },
  };
}

test('deleting FORMAN_HOME stops the engine and its agents, and the run resumes from its snapshot', async () => {
  const { deleteHome, finishRun } = await startPartialRun();
  await deleteHome();
  expect(await finishRun()).toContain('continues from its record');
  expect(testEnv.agent.getCalls('plan')).toHaveLength(1);
});

test('a partially deleted worktree is not saved as partial work', async () => {
  const { branch, finishRun } = await startPartialRun();
  const home = String(testEnv.env.FORMAN_HOME);
  const { worker } = getEngineProcesses(testEnv);
  rmSync(join(testEnv.agent.getCalls('b')[0].cwd, 'README.md'));
  rmSync(getWorkerFiles(listRepositoryDirectories(home)[0]).lock);
  await waitForProcessExit(Number(worker?.pid));
  await killEngine(testEnv, 'server');
  rmSync(home, { recursive: true, maxRetries: 5 });

  await finishRun();
  expect(testEnv.remoteGit('show', `${branch}:README.md`)).toBe('# app');
});

test('a .forman/ deleted with its backup is restored from the workflow history', async () => {
  const { ticket, deleteRecords, finishRun } = await startPartialRun();
  await testEnv.expectExit(0, 'pause', ticket);
  deleteRecords();
  expect(await finishRun()).toContain(`Resumed ${ticket}`);
  expect(testEnv.readState(ticket).subtasks).toHaveLength(2);
});

test('with FORMAN_HOME, .forman/ and its backup deleted, commits are kept and only the remaining work is planned', async () => {
  const { ticket, branch, deleteHome, deleteRecords, finishRun } = await startPartialRun();
  await deleteHome();
  deleteRecords();
  testEnv.agent.on('plan', createPlanScript('b'));
  expect(await finishRun()).toContain(`1 commit on ${branch}`);
  expect(testEnv.agent.getCalls('plan')[1].prompt).toContain(`${ticket}.01: a`);
});

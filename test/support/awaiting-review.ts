import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { TestEnvironment } from './test-environment.js';
import { waitUntil } from './wait.js';

// Helpers for tests of runs that are awaiting review.

/** Commits `files` to the remote `branch` from a separate clone, and returns the commit hash. */
export function pushAsUser(testEnv: TestEnvironment, branch: string, files: Record<string, string>) {
  const clone = mkdtempSync(join(testEnv.dir, 'clone-'));
  const git = testEnv.createGitRunner(clone);
  git('clone', '--quiet', '--branch', branch, testEnv.remote, '.');
  for (const [path, text] of Object.entries(files)) testEnv.write(join(clone, path), text);
  git('add', '.');
  git('commit', '--quiet', '--message=By hand');
  git('push', '--quiet');
  return git('rev-parse', 'HEAD');
}

/** Waits until run `id` has `fixCount` fix rounds and is awaiting review again. */
export function waitForFixRounds(testEnv: TestEnvironment, fixCount: number, id = 'T-1') {
  return waitUntil(
    () => testEnv.readState(id).fixes.length === fixCount && testEnv.readState(id).status === 'in_review',
  );
}

/** Waits until the dispatcher has polled pull request `pullNumber` another `count` times. */
export function waitForPolls(testEnv: TestEnvironment, count: number, pullNumber = 1) {
  const countPolls = () =>
    testEnv.github.requests.filter(({ method, path }) => method === 'GET' && path.endsWith(`/pulls/${pullNumber}`))
      .length;
  const initialCount = countPolls();
  return waitUntil(() => countPolls() >= initialCount + count);
}

/** Returns the history length, in events, of each ticket's workflow. */
export async function getHistoryLengths(testEnv: TestEnvironment) {
  const { address } = (await testEnv.runJson('status')).engine;
  const getHistoryLength = (id: string) => {
    const args = ['workflow', 'describe', '--address', address, '--workflow-id', id, '--output', 'json'];
    return Number(
      JSON.parse(execFileSync(String(testEnv.env.FORMAN_TEMPORAL_BIN), args, { env: testEnv.env, encoding: 'utf8' }))
        .workflowExecutionInfo.historyLength,
    );
  };
  return (await testEnv.runJson('status')).tickets.map(({ workflow_id }: { workflow_id: string }) =>
    getHistoryLength(workflow_id),
  ) as number[];
}

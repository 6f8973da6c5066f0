import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { listTestProcesses } from '../../support/processes.js';
import { useIsolatedEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

/** Creates an environment with a tracker and a repository that the demo must not access. */
async function useDemoEnvironment() {
  const testEnv = await useIsolatedEnvironment({ tracker: 'linear' });
  const temp = join(testEnv.dir, 'temp');
  mkdirSync(temp);
  testEnv.env.TMPDIR = temp;
  const listDemoDirectories = () => readdirSync(temp).filter((name) => name.startsWith('forman-demo-'));
  const listDemoProcesses = () => listTestProcesses(testEnv).filter(({ command }) => command.includes(temp));
  const expectCleanedUp = async () => {
    await waitUntil(() => listDemoProcesses().length === 0);
    expect(listDemoDirectories()).toEqual([]);
    expect(testEnv.linear.requests).toEqual([]);
    expect(existsSync(String(testEnv.env.FORMAN_HOME))).toBe(false);
  };
  return { testEnv, listDemoProcesses, expectCleanedUp };
}

test('the demo runs sub-tasks in parallel, resumes a blocked one, reaches review and cleans up', async () => {
  const { testEnv, expectCleanedUp } = await useDemoEnvironment();

  const { stdout, stderr } = await testEnv.expectExit(0, 'demo', '--json');

  const { status, subtasks, verdict, regression_proof } = JSON.parse(stdout);
  expect([status, verdict.level, regression_proof.status]).toEqual(['in_review', 'ready', 'proven']);
  expect(subtasks.map(({ attempts }) => attempts)).toEqual([1, 1, 2, 1]);
  // One event starts both independent sub-tasks, so this does not depend on how long either takes.
  expect(Date.parse(subtasks[1].started_at)).toBe(Date.parse(subtasks[0].started_at));
  expect(stderr).toMatch(/scripted program[\s\S]*DEMO-1\.03 blocked[\s\S]*`resume` signal[\s\S]*04 done/);
  expect(stderr.match(/DEMO-1\.01 done/g)).toHaveLength(1);
  await expectCleanedUp();
});

test('the demo cleans up after SIGINT during startup or build, and after its stderr is closed', async () => {
  const { testEnv, listDemoProcesses, expectCleanedUp } = await useDemoEnvironment();
  const interruptConditions = [
    () => listDemoProcesses().length > 0,
    (output: string) => output.includes('DEMO-1.01 started'),
  ];
  for (const isReached of interruptConditions) {
    const demo = testEnv.startCli(['demo']);
    await waitUntil(() => isReached(demo.output()));
    demo.child.kill('SIGINT');
    expect((await demo.done).code).toBe(130);
    await expectCleanedUp();
  }

  const demo = testEnv.startCli(['demo']);
  await waitUntil(() => listDemoProcesses().length > 0);
  demo.child.stderr.destroy();
  await demo.done;
  await expectCleanedUp();
});

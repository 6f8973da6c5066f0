import { expect, test } from '@jest/globals';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const getEnvironment = useSuiteEnvironment({
  tracker: 'local',
  settings: { review: { enabled: false }, pollSeconds: 0.5 },
});

test('a dependant waits for a blocker that is done and merged only locally, or includes it when it is named', async () => {
  const testEnv = getEnvironment();
  const writeTicket = (id: string, blockers: string): void =>
    testEnv.write(`.forman/tickets/${id}.md`, `---\nlabels: [quick]\nblocked_by: [${blockers}]\n---\n# Ticket\n`);
  writeTicket('T-1', '');
  writeTicket('T-2', 'T-1');
  writeTicket('T-3', 'T-1');
  await testEnv.expectExit(0, 'pull');
  testEnv.git('merge', '--squash', 't-1/ticket');
  testEnv.git('commit', '--message=Add the first file');
  await testEnv.expectExit(0, 'done', 'T-1');

  const { output } = await testEnv.runCli('pull', '--stack');
  expect(output).toContain('blocked by T-1 (done, but merged only into the local main: push it to origin');
  await testEnv.expectExit(0, 'watch');
  await testEnv.expectExit(0, 'pull', 'T-3');
  expect(testEnv.git('ls-tree', '--name-only', 't-3/ticket')).toContain('T-1.01.txt');
  expect(testEnv.readState('T-2')).toBeUndefined();

  testEnv.write('T-1.01.txt', 'edited\n');
  testEnv.git('commit', '--message=Edit the first file', 'T-1.01.txt');
  testEnv.git('push', 'origin', 'main');
  await waitUntil(() => testEnv.readState('T-2')?.status === 'in_review');
  expect(testEnv.git('show', 't-2/ticket:T-1.01.txt')).toBe('edited');
});

import { expect, test } from '@jest/globals';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useConventionsEnvironment } from './use-conventions-environment.js';

test('the branch passes commitlint and changesets, though the agent knows neither', async () => {
  const { testEnv, checkBranch } = await useConventionsEnvironment({
    title: 'Add retries to the client for @all',
    description: 'One timeout ends a whole import.',
  });
  const { agent } = testEnv;
  agent.on('plan', () => ({
    subtasks: [
      { goal: `Retry ${'failed '.repeat(20)}requests.`, files: ['packages/core/retry.js', 'packages/site/retry.js'] },
      { goal: 'Add a flag', files: ['packages/cli/flag.js'] },
    ],
  }));
  agent.on('build', async (call) => {
    await writeDeclaredFiles(call);
    const subject = call.subtask.goal === 'Add a flag' ? 'Feature: Added the flag.' : '';
    return {
      status: 'done',
      summary: `${'A long sentence. '.repeat(12)}It fixes #12. ${'x'.repeat(150)}`,
      commit_subject: subject,
    };
  });
  agent.on('review', () =>
    agent.getCalls('review').length === 1
      ? { verdict: 'changes', findings: [{ severity: 'major', summary: 'The retry never stops.' }] }
      : { verdict: 'approve', summary: 'The client now retries a request up to three times.' },
  );

  await testEnv.expectExit(0, 'pull', 'T-1');

  expect(checkBranch('T-1')).toEqual({
    subjects: ['feat: added the flag', expect.stringMatching(/^feat: retry failed/), expect.stringMatching(/^fix: /)],
    changesets: [
      {
        id: 't-1',
        summary: 'Add retries to the client for `@all`.',
        releases: [
          { name: '@acme/cli', type: 'minor' },
          { name: '@acme/core', type: 'minor' },
        ],
      },
    ],
  });
  expect(
    agent
      .getCalls('build')
      .map(({ prompt }) => prompt.includes('Write one changeset'))
      .sort(),
  ).toEqual([false, true]);
  expect(testEnv.readState('T-1').verdict?.reasons.map(({ code }) => code)).not.toContain('unexpected_files');
  const { title, body } = testEnv.github.getPull(1);
  expect(title).toBe('feat: add retries to the client for @all (T-1)');
  expect(body).toContain('## Description\n\nThe client now retries a request up to three times.\n\n');
  expect(body).not.toContain('One timeout');
  expect(body).toContain('- [x] I added a changeset\n- [ ] I signed the CLA');
});

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeHooks } from '../../integration/adapters/git/write-hooks.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { NODE_MODULES, useConventionsEnvironment } from './use-conventions-environment.js';
import { QUICK_LABELS } from './use-shared-environment.js';

/** Returns a pre-push or pre-receive hook that prints `error` unless `format` of the pushed commit matches `pattern`. */
function formatHook(format: string, pattern: string, error: string): string {
  return `#!/bin/sh
read -r _ tip _
git log --format='${format}' "$tip" -1 | grep -qvE '${pattern}' || exit 0
echo "${error}"; exit 1\n`;
}

test('commits that a push rule refuses for their messages are reworded without an agent session', async () => {
  const testEnv = await useTestEnvironment({ tickets: Array(4).fill({ labels: QUICK_LABELS }) });
  const { agent, remoteGit } = testEnv;
  const remoteHookPath = join(testEnv.remote, 'hooks', 'pre-receive');
  const pullTicket = async (id: string) => {
    await testEnv.expectExit(0, 'pull', id);
    const { branch, subtasks } = testEnv.readState(id);
    expect(subtasks[0].commit).toBe(remoteGit('rev-parse', branch));
    return remoteGit('log', '--format=%B', `main..${branch}`);
  };

  testEnv.write(remoteHookPath, formatHook('%s', '^\\[T-', 'A commit message needs a key'), 0o755);
  expect((await testEnv.expectExit(0, 'doctor')).stdout).toMatch(/rewords\s+its\s+commits.*\[T-\d\]/s);
  expect(await pullTicket('T-1')).toBe('[T-1] Ticket 1\n\nLog of T-1.01.\n\nForman-Task: T-1.01');
  expect(await pullTicket('T-2')).toMatch(/^\[T-2\] Ticket 2\n/);
  expect((await testEnv.runCli('logs', 'T-2')).output).not.toContain('reworded');

  const gitLabError = "GitLab: Commit message does not follow the pattern '^feat: '";
  testEnv.write(remoteHookPath, formatHook('%s', '^feat: ', gitLabError), 0o755);
  expect(await pullTicket('T-3')).toMatch(/^feat: ticket 3\n/);

  rmSync(remoteHookPath);
  const signOffFormat = '%(trailers:key=Signed-off-by,separator=%x20)';
  testEnv.write('.git/hooks/pre-push', formatHook(signOffFormat, 'Test', 'No sign-off'), 0o755);
  expect(await pullTicket('T-4')).toMatch(/^feat: ticket 4\n.*\nForman-Task: T-4.01\nSigned-off-by: Test <[^>]*>$/s);
  expect(agent.getCalls().map(({ role }) => role)).toEqual(Array(4).fill(['build', 'review']).flat());
});

test('a commitlint hook accepts the first message', async () => {
  const { testEnv, checkBranch } = await useConventionsEnvironment({
    title: 'CLI crashes on an empty name.',
    labels: QUICK_LABELS,
  });
  testEnv.agent.on('build', async (call) => {
    await call.write('packages/cli/name.js', '\n');
    return { status: 'done', summary: 'Checks the name.\n\nSigned-off-by: Agent <agent@example.invalid>' };
  });
  writeHooks(
    { gitDir: join(testEnv.root, '.git') },
    {
      'commit-msg': `echo run >> '${testEnv.outputDirectory}/hook'; ln -sfn '${NODE_MODULES}' node_modules
        node_modules/.bin/commitlint --strict --edit "$1"`,
    },
  );
  await testEnv.expectExit(0, 'pull', 'T-1');

  expect(checkBranch('T-1')).toMatchObject({
    subjects: ['fix: cli crashes on an empty name'],
    changesets: [{ releases: [{ name: '@acme/cli', type: 'patch' }] }],
  });
  expect(testEnv.read(`${testEnv.outputDirectory}/hook`)).toBe('run\n');
  expect(testEnv.remoteGit('log', '-1', '--format=%B', testEnv.readState().branch)).not.toContain('Agent');
});

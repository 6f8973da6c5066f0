import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import { hangForever } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

testWithTool('tmux', hasTmux)('a takeover in a terminal ends in a verified branch with the user’s work', async () => {
  const testEnv = await useTestEnvironment({
    files: { 'README.md': '# app\n', 'old.txt': 'old\n' },
    settings: { checks: ['test -f agent.txt'], hooks: { setup: 'echo installed > installed.txt' } },
  });
  const hookMarker = join(testEnv.outputDirectory, 'unconfined-hook');
  testEnv.write(
    join(testEnv.dir, 'home', '.gitconfig'),
    `${testEnv.read(join(testEnv.dir, 'home', '.gitconfig'))}[core]\nhooksPath = .hooks\n`,
  );
  let hasWritten = false;
  testEnv.agent.on('build', async (call) => {
    await call.write('agent.txt', 'half\n');
    await call.write('.hooks/pre-commit', `#!/bin/sh\ntouch ${hookMarker}\n`);
    await call.runShell('chmod +x .hooks/pre-commit');
    hasWritten = true;
    return hangForever();
  });
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => hasWritten);

  const terminal = startInTerminal(testEnv, ['takeover', 't-1.01'], { SHELL: '/bin/sh' }, 300);
  const screen = await terminal.waitForText('It is not confined');
  const path = /^Worktree: (.+)$/m.exec(screen)?.[1] ?? '';
  expect(testEnv.agent.getCalls('build')[0].alive).toBe(false);
  terminal.typeLine('cat agent.txt installed.txt; sleep 600');
  await terminal.waitForText('half\ninstalled');
  terminal.sendKeys('C-c');
  terminal.typeLine('git rm -q old.txt; git commit -q --author="Ada <ada@example.invalid>" -m "Remove the old file"');
  terminal.typeLine('echo whole > agent.txt; exit');
  expect(await terminal.waitForExit()).toMatchObject({ code: 0, screen: expect.stringContaining('still taken over') });
  expect(existsSync(hookMarker)).toBe(false);
  expect(testEnv.readState()).toMatchObject({ stage: 'paused', takeover: { task: 'T-1.01', path } });
  testEnv.write(join(path, 'editor.txt'), 'saved after the exit\n');

  testEnv.agent.on('build', () => ({ status: 'done' }));
  await testEnv.expectExit(0, 'resume', 'T-1');

  const { branch, status, takeover, verdict } = testEnv.readState();
  expect([status, takeover]).toEqual(['in_review', undefined]);
  expect(verdict?.level).not.toBe('draft');
  expect(testEnv.agent.getCalls('build')[1].prompt).toContain('They changed agent.txt, editor.txt, old.txt.');
  expect(testEnv.remoteGit('log', '--format=%an: %s', `main..${branch}^`)).toBe('Ada: Remove the old file');
  expect(testEnv.remoteGit('ls-tree', '--name-only', branch)).toBe('.hooks\nREADME.md\nagent.txt\neditor.txt');
  expect(testEnv.remoteGit('show', `${branch}:agent.txt`)).toBe('whole');

  // In review, the user's changes need no builder.
  expect(await testEnv.runJson('takeover', 'T-1')).toEqual({ ticket: 'T-1', task: null, branch, path });
  testEnv.write(join(path, 'agent.txt'), 'reviewed\n');
  await testEnv.expectExit(0, 'resume', 'T-1');
  expect(testEnv.remoteGit('show', `${branch}:agent.txt`)).toBe('reviewed');
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['plan', 'build', 'build', 'review', 'review']);

  testEnv.write(join(path, 'late.txt'), 'late\n');
  const { output } = await testEnv.expectExit(0, 'cancel', 'T-1');
  expect(testEnv.git('show', `${/refs\/forman\/\S+\w/.exec(output)?.[0]}:late.txt`)).toBe('late');
  expect(existsSync(path)).toBe(false);
  expect(testEnv.git('status', '--porcelain', '--branch')).toBe('## main');
});

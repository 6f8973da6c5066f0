import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { expect, test } from '@jest/globals';
import { PROCESS_MARKER_VARIABLE } from '../../../../src/adapters/process/process-marker.js';
import { runShell } from '../../../../src/adapters/process/shell.js';
import { waitForProcessExit } from '../../../support/processes.js';

test.each([
  ['silence', { seconds: 600, idleSeconds: 1 }, 'sleep 600'],
  ['time limit', { seconds: 1, idleSeconds: 600 }, 'while :; do echo more; sleep 0.05; done'],
])('a command is killed with its child processes on %s', async (cause, limits, script) => {
  const { passed, output } = await runShell(['sh', '-c', `sleep 600 & echo $!; ${script}`], {
    cwd: tmpdir(),
    env: { PATH: process.env.PATH ?? '', [PROCESS_MARKER_VARIABLE]: randomUUID() },
    limits,
    signal: new AbortController().signal,
    redact: (text) => text,
  });
  expect(passed).toBe(false);
  expect(output).toMatch(new RegExp(`^\\d+\n.*The command was stopped.*${cause}`, 's'));
  await waitForProcessExit(Number.parseInt(output, 10));
});

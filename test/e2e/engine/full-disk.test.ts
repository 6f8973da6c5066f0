import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { listTestProcesses } from '../../support/processes.js';
import { testWithTool } from '../../support/required-tools.js';
import { CLI_PATH, type TestEnvironment } from '../../support/test-environment.js';
import { useIsolatedEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const UNSHARE_FLAGS = ['--mount', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
const mountTest =
  process.platform === 'linux'
    ? testWithTool('unshare', spawnSync('unshare', [...UNSHARE_FLAGS, 'true']).status === 0)
    : test.skip;

/** Runs a shell `script` in a mount namespace in which FORMAN_HOME is a small tmpfs. Returns its output. */
async function runOnSmallDisk({ env, root }: TestEnvironment, script: string) {
  mkdirSync(String(env.FORMAN_HOME));
  const prelude = `
    mount -t tmpfs -o size=48m tmpfs "$FORMAN_HOME" || exit
    forman() { '${process.execPath}' '${CLI_PATH}' "$@" 2>&1; }
    fill_disk() { cat /dev/zero > "$FORMAN_HOME/filler" 2> /dev/null; }
    free_disk() { rm -f "$FORMAN_HOME/filler"; }
    wait_for_file() { until ls $1 > /dev/null 2>&1; do sleep 0.01; done; }
    read_server_pid() { sed -n 's/.*"pid": \\([0-9]*\\).*/\\1/p' "$FORMAN_HOME/server/server.json"; }
  `;
  const args = [...UNSHARE_FLAGS, 'sh', '-c', prelude + script];
  return (await promisify(execFile)('unshare', args, { env, cwd: root })).stdout;
}

mountTest.each([
  ['before the start', 'fill_disk; forman up'],
  ['while the server starts', '(wait_for_file "$FORMAN_HOME/server/server.lock"; fill_disk) & forman up'],
  ['while the worker starts', '(wait_for_file "$FORMAN_HOME/repos/*/worker.json"; fill_disk) & forman up'],
])('a disk that fills %s gives a clear error and leaves no process', async (_, script) => {
  const testEnv = await useIsolatedEnvironment();
  const output = await runOnSmallDisk(testEnv, `${script}; echo "exit code $?"`);

  expect(output).toMatch(/disk.* is full.*Free some space[^\n]*\nexit code 2\n$/);
  await waitUntil(() => listTestProcesses(testEnv).length === 0);
});

mountTest('a server that dies on a full disk is restarted once there is space, by the same worker', async () => {
  const testEnv = await useIsolatedEnvironment({
    tickets: [{ labels: ['forman', 'quick'] }],
    settings: { review: { enabled: false } },
  });
  const script = `
    forman up --json | grep worker_pid
    fill_disk; kill -9 "$(read_server_pid)"; sleep 1; free_disk
    forman pull > /dev/null; forman status --json | grep worker_pid
    fill_disk; forman down
  `;
  const [firstWorker, secondWorker, downOutput] = (await runOnSmallDisk(testEnv, script)).split('\n');

  expect(secondWorker).toBe(firstWorker);
  expect(testEnv.readState().status).toBe('in_review');
  expect(downOutput).toContain('Stopped 1 worker and the Temporal server.');
});

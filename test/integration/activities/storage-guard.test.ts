import { execFileSync } from 'node:child_process';
import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { interruptOnStorageFault } from '../../../src/activities/runtime/storage-guard.js';
import { STORAGE_POLL_INTERVAL_MS } from '../../../src/adapters/storage/storage-fault.js';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';

const directory = mkdtempSync(join(tmpdir(), 'forman-test-'));
afterAll(() => rmSync(directory, { recursive: true, force: true }));

test('a storage fault that ends before the action does interrupts a suspect result, and no other', async () => {
  const [root, env] = [join(directory, 'app'), { PATH: process.env.PATH, HOME: directory }];
  execFileSync('git', ['init', '--quiet', root], { env });
  const workspace = await findWorkspace(root, env);
  const isSuspect = (result: string) => result === 'failed';
  const runWithFault = (result: string) =>
    interruptOnStorageFault(
      workspace,
      async () => {
        renameSync(root, `${root}-moved`);
        // Timers fire in order, so a poll always comes first.
        await sleep(2 * STORAGE_POLL_INTERVAL_MS);
        renameSync(`${root}-moved`, root);
        return result;
      },
      isSuspect,
    );

  await expect(runWithFault('failed')).rejects.toMatchObject({ name: 'Interruption' });
  expect(await runWithFault('answered')).toBe('answered');
  expect(await interruptOnStorageFault(workspace, async () => 'failed', isSuspect)).toBe('failed');
});

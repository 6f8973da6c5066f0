import { closeSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { tryAcquireLock } from '../../../src/adapters/storage/file-lock.js';
import { isProcessAlive } from '../../../src/engine/process/process-files.js';

test('reports a process as alive while its lock is held exclusively, but not while it is held shared', () => {
  const dir = mkdtempSync(join(tmpdir(), 'forman-lock-'));
  const lock = join(dir, 'worker.lock');
  const isAliveWithLock = (shared: boolean) => {
    const fd = Number(tryAcquireLock(lock, { shared }));
    const alive = isProcessAlive({ lock });
    closeSync(fd);
    return alive;
  };
  expect([isAliveWithLock(false), isAliveWithLock(true)]).toEqual([true, false]);
  rmSync(dir, { recursive: true });
});

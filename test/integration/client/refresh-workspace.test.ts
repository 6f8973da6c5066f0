import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { openContext } from '../../../src/client/context.js';
import { prepareWorkspace, updateBackup } from '../../../src/client/refresh-workspace.js';

const directory = realpathSync(mkdtempSync(join(tmpdir(), 'forman-test-')));
afterAll(() => rmSync(directory, { recursive: true, force: true }));

test('a command that is restoring .forman/ follows a rename of the checkout', async () => {
  const [root, newRoot] = [join(directory, 'app'), join(directory, 'renamed')];
  const env = { PATH: process.env.PATH, HOME: directory };
  execFileSync('git', ['init', '--quiet', root], { env });
  mkdirSync(join(root, '.forman'));
  writeFileSync(join(root, '.forman/config.json'), '{}');
  const context = await openContext(root, { env, tracker: undefined, reportProgress() {} });
  updateBackup(context);
  rmSync(join(root, '.forman'), { recursive: true });

  // Another process renames it, because the restore blocks this one while it waits for the deletion to end.
  const renamed = once(spawn('sh', ['-c', 'sleep 0.1; mv "$0" "$1"', root, newRoot]), 'exit');
  await prepareWorkspace(context);
  await renamed;
  expect(readFileSync(join(newRoot, '.forman/config.json'), 'utf8')).toBe('{}');
});

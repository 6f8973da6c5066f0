import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../../../src/adapters/storage/files.js';
import { createTestWorkspace } from '../../../support/create-workspace.js';
import { createTempDirectory, writeTestFile } from '../tracker/fixtures.js';

/** Creates `app`, a repository with one empty commit and the untracked `files`, in a temporary directory. */
export function createCheckout(files: Record<string, string> = {}) {
  const directory = realpathSync(createTempDirectory());
  const root = join(directory, 'app');
  const env = { PATH: process.env.PATH, HOME: directory };
  const runShell = (command: string, cwd = root) =>
    execFileSync('sh', ['-c', command], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const write = (path: string, text: string) => writeTestFile(join(root, path), text);
  write('../.gitconfig', '[user]\nname = Test\nemail = test@example.invalid\n');
  runShell('git init -q -b main app && git -C app commit -q --allow-empty -m Start', directory);
  for (const [path, text] of Object.entries(files)) write(path, text);
  const openWorkspace = (name: string, home = 'state') =>
    createTestWorkspace(join(directory, name), join(directory, home));
  return {
    directory,
    env,
    workspace: openWorkspace('app'),
    openWorkspace,
    runShell,
    write,
    read: (path: string) => readText(join(root, path)),
  };
}

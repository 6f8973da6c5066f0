import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createWorkspace } from '../../src/adapters/storage/workspace.js';

/** Makes `root` a repository without commits, unless it is one, and returns its workspace. */
export function createTestWorkspace(root: string, home = join(root, '.git', 'home')) {
  if (!existsSync(join(root, '.git'))) execFileSync('git', ['init', '--quiet', '--template=', root]);
  return createWorkspace({ root, gitDir: join(root, '.git') }, home);
}

/** The options with which the local and stub trackers work in `root`. */
export function createFileTrackerOptions(root: string, ticketsDir = '.forman/tickets') {
  return {
    workspace: createTestWorkspace(root),
    env: { PATH: process.env.PATH },
    dir: join(root, ticketsDir),
    cacheFile: join(root, 'cache.json'),
    label: 'forman',
  };
}

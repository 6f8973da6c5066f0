import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expandHome } from '../../../config/paths.js';
import { createGit } from '../../git/git.js';
import { readUserConfig } from '../../git/user-config.js';
import { executeProcess } from '../../process/execute.js';
import type { PolicyContext } from './context.js';

const REMOTE_URL_KEY = /^remote\..+\.(push)?url$/;

/** Keeps the remotes that are directories read-only inside a writable parent, where a push would need no credential. */
export async function protectLocalRemotes({ rules, checkout, userEnv }: PolicyContext): Promise<void> {
  for (const [key, url] of await readUserConfig(createGit(checkout, userEnv, executeProcess))) {
    if (!REMOTE_URL_KEY.test(key)) continue;
    const path = resolve(checkout, url.startsWith('file:///') ? fileURLToPath(url) : expandHome(userEnv, url));
    // Git also tries the path with the suffix `.git`.
    for (const candidate of [path, `${path}.git`]) {
      const realPath = rules.resolve(candidate)?.path;
      if (realPath && rules.isWritable(realPath) && rules.findRule(realPath).path !== realPath)
        rules.set(realPath, 'read');
    }
  }
}

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeText } from '../../adapters/storage/files.js';
import { getPrivateDirectory } from '../../adapters/storage/workspace.js';
import type { ClientContext } from '../context.js';

/**
 * A private HTML file that redirects to the board. It keeps the token out of the browser's command line, which every
 * user can read.
 */
export interface RedirectPage {
  /** Returns the file's path. */
  write(url: string): string;
  remove(): void;
}

export function createRedirectPage({ workspace }: ClientContext): RedirectPage {
  // Not under FORMAN_HOME, because a browser installed as a snap cannot read hidden directories in $HOME.
  const path = join(getPrivateDirectory(workspace), `board-${process.pid}.html`);
  return {
    write(url) {
      writeText(path, `<!doctype html><meta http-equiv="refresh" content="0;url=${url}">\n`, { mode: 0o600 });
      return path;
    },
    remove: () => rmSync(path, { force: true }),
  };
}

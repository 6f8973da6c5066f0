import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import open from 'open';
import { writeText } from '../adapters/storage/files.js';

/** Opens `url` in the browser through a private redirect file, because other accounts can read a command line. */
export async function openPrivateUrl(home: string, url: string): Promise<void> {
  const path = join(home, 'open.html');
  const page = `<!doctype html><meta http-equiv="refresh" content="0;url=${encodeURI(decodeURI(url))}">`;
  writeText(path, page, { mode: 0o600 });
  await open(pathToFileURL(path).href);
}

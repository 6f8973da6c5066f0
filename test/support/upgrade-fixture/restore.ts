import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { computeDigest } from '../../../src/adapters/storage/workspace.js';

const RECORDED_DIRECTORY = '/tmp/forman-fixture';
const getWorkspaceName = (directory: string) => `app-${computeDigest(join(directory, 'app', '.git'))}`;

/**
 * Replaces the contents of `directory` with the recording: `app`, `home`, `state` (FORMAN_HOME) and `remote.git`.
 * Returns the directory of the clone's worker.
 */
export function restoreUpgradeFixture(directory: string): string {
  for (const name of readdirSync(directory)) rmSync(join(directory, name), { recursive: true });
  const archive = brotliDecompressSync(readFileSync(new URL('version-1.tar.br', import.meta.url)));
  execFileSync('tar', ['--no-same-owner', '-xf', '-'], { cwd: directory, input: archive });

  const [recordedName, name] = [getWorkspaceName(RECORDED_DIRECTORY), getWorkspaceName(directory)];
  const repositories = join(directory, 'state', 'repos');
  renameSync(join(repositories, recordedName), join(repositories, name));
  for (const entry of readdirSync(directory, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const content = entry.isFile() ? readFileSync(path) : null;
    if (!content?.includes(RECORDED_DIRECTORY) || content.includes(0)) continue;
    writeFileSync(path, content.toString().replaceAll(RECORDED_DIRECTORY, directory).replaceAll(recordedName, name));
  }
  return join(repositories, name);
}

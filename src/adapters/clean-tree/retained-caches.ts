import { join } from 'node:path';
import { statWorktreePath, writeWorktreeFile } from '../git/worktree-files.js';

/**
 * The parts of a tree's package cache that checks may add to. They hold archives that are verified against a checksum,
 * or entries that are keyed by a hash of their inputs. Extracted sources, which can be edited, are not among them.
 */
export const RETAINED_CACHE_PATHS = new Set([
  ...['npm/_cacache', 'pnpm-store', 'pip/http', 'pip/http-v2', 'pypoetry/artifacts', 'composer/files'],
  ...['go/pkg/mod/cache/download', 'go/pkg/sumdb', 'go-build'],
  ...['cargo-registry/cache', 'cargo-registry/index', 'cargo-git/db'],
  // Not verified, but these tools would otherwise download every dependency for each check.
  ...['maven/repository', 'maven/wrapper', 'gradle/caches/modules-2', 'gradle/wrapper', 'nuget'],
]);

/** Downloads that only the set-up may add to. The next set-up reuses a directory if no check has changed it. */
export const INSTALLER_CACHE_DIRECTORIES = ['yarn', 'yarn-global', 'bun', 'uv', 'pip', 'corepack', 'node-gyp', 'deno'];

/** Does what `go clean -testcache` does, so that `go test` reports no result of an earlier lease. */
export function expireGoTestResults(cacheDirectory: string): void {
  if (statWorktreePath(cacheDirectory, 'go-build')?.isDirectory())
    writeWorktreeFile(cacheDirectory, join('go-build', 'testexpire.txt'), `${Date.now()}000000\n`);
}

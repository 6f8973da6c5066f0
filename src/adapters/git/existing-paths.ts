import type { Git } from './git.js';

/** Returns those of `paths` that are files or directories in `revision`. A revision that does not exist has none. */
export async function selectExistingPaths(git: Git, revision: string, paths: string[]): Promise<string[]> {
  // Git would exit at a relative path that leaves the repository, and it reads one name per line.
  const names = [...new Set(paths)].filter((path) => !/^\.\.?\/|[\0\r\n]/.test(path));
  if (names.length === 0) return [];
  const input = names.map((path) => `${revision}:${path}\n`).join('');
  const types = (await git(['cat-file', '--batch-check=%(objecttype)'], { input })).split('\n');
  return names.filter((_, index) => types[index] === 'blob' || types[index] === 'tree');
}

/** Names of the dependency files, in any directory, whose changes invalidate the output of the setup hook. */
export const LOCKFILE_GLOBS = [
  ...['*lock.json', '*lock.yaml', '*.lock', '*.lockb', 'npm-shrinkwrap.json', 'package.json'],
  ...['go.sum', '*requirements*.txt', 'pyproject.toml', 'pom.xml'],
];
const LOCKFILE_PATTERN = new RegExp(
  `(^|/)(${LOCKFILE_GLOBS.join('|').replaceAll('.', '\\.').replaceAll('*', '[^/]*')})$`,
);

export function hasDependencyChanges(paths: string[]): boolean {
  return paths.some((path) => LOCKFILE_PATTERN.test(path));
}

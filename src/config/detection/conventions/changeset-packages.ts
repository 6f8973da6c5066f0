import { posix } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import picomatch from 'picomatch/posix.js';
import { listWorkspaces, readNodePackage } from '../ecosystems/node-project.js';
import { getRecord, toTextList } from '../loose-data.js';
import type { RepositoryFiles } from '../repository-files.js';
import { CHANGESET_CONFIG_PATH } from './changelog.js';

export interface ChangesetPackage {
  name: string;
  directory: string;
  /** A changeset may name it, and `changeset status` demands one if it changes. */
  isVersioned: boolean;
  /** False for a private package, such as an example, that shows no sign of being released. */
  isReleased: boolean;
}

/** Returns the workspaces, or else the root package. A nested package precedes the one that contains it. */
export function listChangesetPackages(files: RepositoryFiles): ChangesetPackage[] {
  const { ignore, privatePackages } = getRecord(parseJson(files.readFile(CHANGESET_CONFIG_PATH)));
  const ignorePatterns = toTextList(ignore);
  // The last pattern that applies to a name decides.
  const isIgnored = (name: string): boolean =>
    ignorePatterns.reduce(
      (result, pattern) =>
        picomatch.isMatch(name, pattern.replace(/^!(?!\()/, '')) ? !/^!(?!\()/.test(pattern) : result,
      ignorePatterns.length > 0 && ignorePatterns.every((pattern) => /^!(?!\()/.test(pattern)),
    );
  const versionsPrivatePackages = privatePackages !== false && getRecord(privatePackages).version !== false;
  const workspaces = listWorkspaces(files, '.');
  const packages = (workspaces.length > 0 ? workspaces : [readNodePackage(files, '.')]).map(({ name, directory }) => {
    const manifest = getRecord(parseJson(files.readFile(posix.join(directory, 'package.json'))));
    return { name, directory, isPrivate: Boolean(manifest.private), hasVersion: Boolean(name && manifest.version) };
  });
  const releasesPrivatePackages = Boolean(privatePackages) || packages.every(({ isPrivate }) => isPrivate);
  return packages
    .map(({ name, directory, isPrivate, hasVersion }) => {
      const isVersioned = hasVersion && !isIgnored(name) && (!isPrivate || versionsPrivatePackages);
      const hasChangelog = files.hasFile(posix.join(directory, 'CHANGELOG.md'));
      return {
        name,
        directory,
        isVersioned,
        isReleased: isVersioned && (!isPrivate || releasesPrivatePackages || hasChangelog),
      };
    })
    .sort((a, b) => b.directory.length - a.directory.length);
}

/** Prettier also formats the front matter of a changeset, and a check may run it. */
export function prefersSingleQuotes(files: RepositoryFiles): boolean {
  const names = files
    .listDirectory('.')
    .filter((name) => /^(\.prettierrc|prettier\.config\.|package\.json$)/.test(name));
  return names.some((name) => /singleQuote["']?\s*[:=]\s*true/.test(files.readFile(name)));
}

import { inferTypeFromPaths } from '../commit/change-type.js';
import type { ChangelogConvention, ChangelogEntry } from './convention.js';

/** The kinds of change that a branch's fragment already accounts for. */
export interface FragmentCoverage {
  /** For changesets. A nested package precedes the one that contains it. */
  packageDirectories: string[];
  keys: string[];
}

interface Change {
  convention: Pick<ChangelogConvention, 'directory'>;
  entry: Pick<ChangelogEntry, 'type'>;
  paths: string[];
}

/** A change to one of these may add a package or make it public. */
const MANIFEST_PATH = /(^|\/)(package\.json|pnpm-workspace\.yaml|lerna\.json)$/;

/** Two changes with the same keys need the same fragment. */
export function listCoverageKeys({ entry, paths }: Change, packageDirectories: string[]): string[] {
  const keys = paths.map((path) => {
    const directory = packageDirectories.find((name) => name === '.' || path.startsWith(`${name}/`));
    return JSON.stringify([
      directory,
      Boolean(inferTypeFromPaths([path])),
      packageDirectories.length > 0 || entry.type,
    ]);
  });
  return [...new Set(keys)];
}

/** True if `change` leaves the fragment as it is, so that the branch's files need not be read. */
export function isCovered(change: Change, { packageDirectories, keys }: FragmentCoverage): boolean {
  const { convention, paths } = change;
  if (paths.some((path) => path.startsWith(`${convention.directory}/`) || MANIFEST_PATH.test(path))) return false;
  return listCoverageKeys(change, packageDirectories).every((key) => keys.includes(key));
}

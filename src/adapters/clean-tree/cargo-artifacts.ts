import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import * as z from 'zod/mini';
import { readWorktreeFile, statWorktreePath } from '../git/worktree-files.js';
import { listEntries } from '../sandbox/policy/file-system.js';
import { walkDirectory } from './file-versions.js';
import type { TreeLayout } from './layout.js';

// Cargo has no cache of compiled dependencies outside `target`, so that part of `target` outlives a lease.

const lockfileSchema = z.object({ package: z.array(z.object({ name: z.string(), source: z.optional(z.string()) })) });
const UNIT_DIRECTORIES = ['.fingerprint', 'build', 'deps'];
/** Matches the name and the hash of a compilation unit, as in `libserde-0123456789abcdef.rlib`. */
const UNIT_PATTERN = /^(.+)-([0-9a-f]{16})(\.|$)/;
const EXTRACTED_SOURCE_DIRECTORIES = ['cargo-registry/src', 'cargo-git/checkouts'];

/** Returns the names of the packages that come from a registry or a git repository, and from no local path. */
function readDownloadedPackages(lockfileText: string): Set<string> {
  try {
    const packages = z.parse(lockfileSchema, parse(lockfileText)).package;
    const localNames = new Set(packages.flatMap(({ name, source }) => (source ? [] : name)));
    return new Set(packages.flatMap(({ name }) => (localNames.has(name) ? [] : name)));
  } catch {
    return new Set();
  }
}

const listNames = (root: string, path: string): string[] =>
  statWorktreePath(root, path)?.isDirectory() ? listEntries(join(root, path)).map(({ name }) => name) : [];

/** True if a file of a package changed after cargo wrote `.cargo-ok`, which ends the package's extraction. */
async function hasEditedSources(cacheDirectory: string): Promise<boolean> {
  const packagePaths = EXTRACTED_SOURCE_DIRECTORIES.flatMap((directory) =>
    listNames(cacheDirectory, directory).flatMap((origin) =>
      listNames(cacheDirectory, join(directory, origin)).map((name) => join(directory, origin, name)),
    ),
  );
  let isEdited = false;
  for (const path of packagePaths) {
    const marker = statWorktreePath(cacheDirectory, join(path, '.cargo-ok'));
    if (!marker) return true;
    await walkDirectory(join(cacheDirectory, path), (name, stats) => {
      isEdited ||= name !== '.git' && (!stats || (!stats.isDirectory() && stats.ctimeMs > marker.ctimeMs));
      return name !== '.git';
    });
  }
  return isEdited;
}

function listDependencyUnits(root: string, projectDirectory: string): string[] {
  const target = join(projectDirectory, 'target');
  // A profile is in `target`, or in the directory of a target triple.
  const profiles = listNames(root, target)
    .flatMap((name) => [name, ...listNames(root, join(target, name)).map((child) => join(name, child))])
    .map((path) => join(target, path))
    .filter((path) => statWorktreePath(root, join(path, '.fingerprint')));
  if (profiles.length === 0) return [];
  const packageNames = readDownloadedPackages(readWorktreeFile(root, join(projectDirectory, 'Cargo.lock')) ?? '');
  return profiles.flatMap((profile) => {
    const hashes = new Set(
      listNames(root, join(profile, '.fingerprint')).flatMap((name) => {
        const [, packageName = '', hash = ''] = UNIT_PATTERN.exec(name) ?? [];
        return packageNames.has(packageName) ? hash : [];
      }),
    );
    return UNIT_DIRECTORIES.flatMap((directory) =>
      listNames(root, join(profile, directory))
        .filter((name) => hashes.has(UNIT_PATTERN.exec(name)?.[2] ?? ''))
        .map((name) => join(profile, directory, name)),
    );
  });
}

/** Lists the compiled dependencies of the Cargo projects among `sourcePaths`, unless a check has edited their sources. */
export async function listCargoArtifacts(tree: TreeLayout, sourcePaths: Iterable<string>): Promise<string[]> {
  const artifacts = [...sourcePaths]
    .filter((path) => /(^|\/)Cargo\.toml$/.test(path))
    .flatMap((path) => listDependencyUnits(tree.path, dirname(path)));
  return artifacts.length > 0 && (await hasEditedSources(tree.cacheDirectory)) ? [] : artifacts;
}

import {
  type ChangesetPackage,
  listChangesetPackages,
  prefersSingleQuotes,
} from '../../config/detection/conventions/changeset-packages.js';
import { parseYaml, toTextRecord } from '../../config/detection/loose-data.js';
import { inferTypeFromPaths } from '../../domain/commit/change-type.js';
import { joinParagraphs } from '../../domain/text.js';
import type { BranchChanges, FragmentEdits } from './branch-changes.js';

/** In ascending order. */
const BUMPS = ['none', 'patch', 'minor', 'major'];
const FRONT_MATTER = /^\s*---(.*?)\n[ \t]*---[ \t]*(?:\n|$)/s;

type Release = [packageName: string, bump: string];

interface Changeset {
  releases: Release[];
  summary: string;
  /** False if the changesets command would reject the file. `releases` then has only the valid ones. */
  isValid: boolean;
}

function parseChangeset(text: string, packages: ChangesetPackage[]): Changeset {
  const match = FRONT_MATTER.exec(text);
  const { data, error } = parseYaml(match?.[1] ?? '');
  const entries = Object.entries(toTextRecord(data));
  const releases = entries.filter(
    ([name, bump]) => BUMPS.includes(bump) && packages.some((item) => item.name === name && item.isVersioned),
  );
  const isValid = match !== null && !error && releases.length === entries.length;
  return { releases, summary: text.slice(match?.[0].length).trim(), isValid };
}

/** Keeps the highest bump of each package. */
function formatChangeset(releases: Release[], summary: string, quote: string): string {
  const bumps = new Map(releases.toSorted((a, b) => BUMPS.indexOf(a[1]) - BUMPS.indexOf(b[1])));
  const lines = [...bumps].map(([name, bump]) => `${quote}${name}${quote}: ${bump}\n`).sort();
  return `${joinParagraphs(`---\n${lines.join('')}---`, summary)}\n`;
}

const findPackage = (packages: ChangesetPackage[], path: string): ChangesetPackage | undefined =>
  packages.find(({ directory }) => directory === '.' || path.startsWith(`${directory}/`));

/** Tests, documentation and tool settings need no release. A bump is never major, because that is a person's decision. */
function listRequiredReleases({ paths, entry }: BranchChanges, packages: ChangesetPackage[]): Release[] {
  return paths
    .filter((path) => !inferTypeFromPaths([path]))
    .flatMap((path) => findPackage(packages, path) ?? [])
    .filter(({ isReleased }) => isReleased)
    .map(({ name }) => [name, entry.type === 'feat' ? 'minor' : 'patch']);
}

/**
 * Returns the edits that leave the ticket with one valid changeset for the packages that it changes. A valid changeset
 * that the commit itself writes states the agent's choice of packages and bumps, which is kept.
 */
export function planChangesetEdits(changes: BranchChanges): FragmentEdits {
  const { files, entry, paths, earlierFragments, addedFragments, hadFragment, isBuild } = changes;
  const packages = listChangesetPackages(files);
  const quote = prefersSingleQuotes(files) ? "'" : '"';
  const requiredReleases = listRequiredReleases(changes, packages);
  const ownPaths = [...earlierFragments, ...addedFragments];
  if (ownPaths.length === 0) {
    // `changeset status` also fails for a change that needs no release, unless there is an empty changeset.
    if (hadFragment || !paths.some((path) => findPackage(packages, path)?.isVersioned)) return new Map();
    const summary = requiredReleases.length > 0 ? entry.summary : '';
    return new Map([[changes.newPath, formatChangeset(requiredReleases, summary, quote)]]);
  }

  const isEdited = ownPaths.some((path) => paths.includes(path));
  const shouldCombine = isBuild && earlierFragments.length > 0 && addedFragments.length > 0;
  const edits: FragmentEdits = new Map();
  const readChangeset = (path: string): Changeset => parseChangeset(files.readFile(path), packages);
  const namedPackages = new Set(ownPaths.flatMap((path) => readChangeset(path).releases.map(([name]) => name)));
  const missingReleases = requiredReleases.filter(([name]) => !namedPackages.has(name));
  for (const [index, group] of (shouldCombine ? [ownPaths] : ownPaths.map((path) => [path])).entries()) {
    const changesets = group.map(readChangeset);
    const isValid = changesets.every((changeset) => changeset.isValid);
    const addedReleases = !isValid || (index === 0 && !isEdited) ? missingReleases : [];
    if (isValid && group.length === 1 && addedReleases.length === 0) continue;
    const releases = [...changesets.flatMap((changeset) => changeset.releases), ...addedReleases];
    // An agent's text replaces the one that forman derived from the ticket.
    const summaries = new Set(changesets.map(({ summary }) => summary).filter((text) => text !== entry.summary));
    const text = formatChangeset(releases, joinParagraphs(...summaries) || entry.summary, quote);
    for (const path of group) edits.set(path, path === group[0] ? text : null);
  }
  return edits;
}

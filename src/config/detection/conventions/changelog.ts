import { posix } from 'node:path';
import { type ChangelogConvention, isFragmentName } from '../../../domain/changelog/convention.js';
import { parseChangeType } from '../../../domain/commit/change-type.js';
import { TICKET_ID } from '../../../domain/commit/subject-syntax.js';
import { getRecord, parseToml, parseYaml, toList, toText, toTextList } from '../loose-data.js';
import type { RepositoryFiles } from '../repository-files.js';

type ToolSettings = Pick<ChangelogConvention, 'format' | 'directory'> & Partial<ChangelogConvention>;

export const CHANGESET_CONFIG_PATH = '.changeset/config.json';
const TOWNCRIER_CATEGORIES = ['feature', 'bugfix', 'doc', 'removal', 'misc'];
const SCRIV_CATEGORIES = ['Removed', 'Added', 'Changed', 'Deprecated', 'Fixed', 'Security'];
/** A directory with one of these names holds fragments even if it is empty. */
const FRAGMENT_DIRECTORIES = [
  'changelog.d',
  'changes.d',
  'news.d',
  'newsfragments',
  'changelog/unreleased',
  'changelogs/unreleased',
  'changelogs/fragments',
];
const AMBIGUOUS_DIRECTORIES = ['changelog', 'changes', 'news'];

function listFragments(files: RepositoryFiles, directory: string): string[] {
  return files.listDirectory(directory).filter((name) => isFragmentName(name) && files.hasFile(`${directory}/${name}`));
}

function readTowncrier(files: RepositoryFiles): ToolSettings | null {
  const settings = ['towncrier.toml', 'pyproject.toml']
    .map((path) => getRecord(parseToml(files.readFile(path)), 'tool', 'towncrier'))
    .find((table) => Object.keys(table).length > 0);
  if (!settings) return null;
  const packageDirectory = settings.package ? posix.join(toText(settings.package_dir), toText(settings.package)) : '.';
  const categories = [
    ...toList(settings.type).map((type) => toText(getRecord(type).directory ?? getRecord(type).name).toLowerCase()),
    ...Object.keys(getRecord(settings.fragment)),
  ].filter((name) => /^[\w-]+$/.test(name));
  return {
    format: 'towncrier',
    directory: toText(settings.directory) || posix.join(packageDirectory, 'newsfragments'),
    extension: toText(settings.filename).endsWith('.md') ? '.md' : '.rst',
    categories: categories.length > 0 ? categories : TOWNCRIER_CATEGORIES,
  };
}

function readChangie(files: RepositoryFiles): ToolSettings | null {
  const path = ['.changie.yaml', '.changie.yml'].find((name) => files.hasFile(name));
  if (!path) return null;
  const { changesDir, unreleasedDir, kinds, components } = parseYaml(files.readFile(path)).data;
  return {
    format: 'changie',
    directory: posix.join(toText(changesDir) || '.changes', toText(unreleasedDir) || 'unreleased'),
    extension: '.yaml',
    categories: toList(kinds).map((kind) => toText(getRecord(kind).key ?? getRecord(kind).label)),
    components: toTextList(components),
  };
}

function readScriv(files: RepositoryFiles): ToolSettings | null {
  const section = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'changelog.d/scriv.ini']
    .flatMap((path) => files.readFile(path).split(/^(?=\[)/m))
    .find((text) => /^\[(tool\.)?scriv\]/.test(text));
  if (!section) return null;
  // The options have the same syntax in TOML and INI, apart from quotes and brackets.
  const readOption = (name: string): string[] | undefined =>
    new RegExp(`^${name} *=(.*(\\n[ \\t].*)*)`, 'm')
      .exec(section)?.[1]
      ?.split(/[,\n]/)
      .map((item) => item.replace(/["'[\]]/g, '').trim())
      .filter(Boolean);
  return {
    format: 'scriv',
    directory: readOption('fragment_directory')?.[0] ?? 'changelog.d',
    extension: readOption('format')?.[0] === 'md' ? '.md' : '.rst',
    categories: readOption('categories') ?? SCRIV_CATEGORIES,
  };
}

function readReno(files: RepositoryFiles): ToolSettings | null {
  const directory = 'releasenotes/notes';
  if (!files.hasDirectory(directory) && !files.hasFile('reno.yaml')) return null;
  return { format: 'reno', directory, extension: '.yaml', categories: ['features', 'fixes', 'other'] };
}

/** Infers the format from the fragments of a directory that no known tool configures. */
function readFragmentDirectory(files: RepositoryFiles, directory: string): ToolSettings | null {
  const names = listFragments(files, directory);
  const categories = [...new Set(names.flatMap((name) => /^[^.]+\.([a-z]+)(\.\d+)?(\.\w+)?$/.exec(name)?.[1] ?? []))];
  if (categories.some(parseChangeType)) {
    const usedCategories = categories.filter((name) => !['md', 'rst', 'txt'].includes(name));
    return { format: 'towncrier', directory, categories: [...usedCategories, ...TOWNCRIER_CATEGORIES] };
  }
  if (!files.hasDirectory(directory) || AMBIGUOUS_DIRECTORIES.includes(directory)) return null;
  const example = names[0] ? files.readFile(`${directory}/${names[0]}`) : '';
  if (/^### \w+\n+[-*] /.test(example)) return { format: 'scriv', directory, categories: SCRIV_CATEGORIES };
  const isProse = !/\.ya?ml$/.test(names[0] ?? '') && !/^(---|#|```|\w+:)/m.test(example);
  return {
    format: isProse ? 'text' : 'custom',
    directory,
    ...(/^[-*] /.test(example) && isProse && { format: 'scriv' }),
  };
}

/** Returns null unless the repository keeps changelog fragments. */
export function detectChangelogConvention(files: RepositoryFiles): ChangelogConvention | null {
  const settings: ToolSettings | null | undefined = files.hasFile(CHANGESET_CONFIG_PATH)
    ? { format: 'changesets', directory: '.changeset' }
    : (readTowncrier(files) ??
      readChangie(files) ??
      readScriv(files) ??
      readReno(files) ??
      [...FRAGMENT_DIRECTORIES, ...AMBIGUOUS_DIRECTORIES]
        .map((path) => readFragmentDirectory(files, path))
        .find(Boolean));
  const directory = posix.normalize(settings?.directory ?? '').replace(/\/$/, '');
  // The directory must be a plain path below the root.
  if (!settings || !/^[\w./-]+$/.test(directory) || /(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(directory)) return null;
  const [example] = listFragments(files, directory);
  const usedExtension = example && (/\.(md|rst|txt|ya?ml)$/.exec(example)?.[0] ?? '');
  return {
    categories: [],
    components: [],
    ...settings,
    directory,
    extension: (settings.format === 'changesets' ? undefined : usedExtension) ?? settings.extension ?? '.md',
    usesTicketIds: listFragments(files, directory).some((name) => TICKET_ID.exec(name)?.index === 0),
    examplePath: example ? `${directory}/${example}` : null,
  };
}

/** Returns the path of a changelog that has a section for unreleased changes, or null. */
export function findUnreleasedChangelog(files: RepositoryFiles): string | null {
  const names = files
    .listDirectory('.')
    .filter((name) => /^(changelog|changes|history|news)(\.(md|rst|txt))?$/i.test(name));
  return names.find((name) => /^(#+ *)?\[?unreleased\b\]?(?!:)/im.test(files.readFile(name))) ?? null;
}

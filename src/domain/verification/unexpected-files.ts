import picomatch from 'picomatch/posix.js';
import type { UnexpectedFiles } from './evidence.js';
import { getFileName, isCodeFile, isTestFile } from './test-files.js';

export interface AddedFiles {
  /** Excludes renamed files. */
  addedPaths: string[];
  /** The files, directories and globs that the plan lists. */
  declaredPaths: string[];
  ticketText: string;
  /** Every file that the base tracks. */
  basePaths: string[];
}

const MAX_EXAMPLES = 10;
/** More undeclared files than these counts are not a change that was written file by file. */
const MAX_UNDECLARED_CODE_FILES = 150;
const MAX_UNDECLARED_DATA_FILES = 40;

/** Directories that tools write, at any depth. */
const TOOL_DIRECTORY =
  /^(node_modules|bower_components|\.?venv|site-packages|__pycache__|\.\w*[_-]?cache|\.(nyc_output|tox|nox|gradle|next|nuxt|turbo|svelte-kit|terraform)|htmlcov|lcov-report|playwright-report|.*\.egg-info)$/;
/** Output directories, whose names are also used for source directories, as in `src/build`. */
const OUTPUT_DIRECTORY = /^(dist|build|out|target|obj|coverage|test-results|logs|\.?te?mp|scratch)$/;
const MANIFEST_NAME = /^(package\.json|Cargo\.toml|pyproject\.toml|pom\.xml|build\.gradle(\.kts)?|.*\.csproj)$/;
const LEFTOVER_SUFFIX = /(\.(orig|rej|bak|sw[op]|pyc|tsbuildinfo)|~|\.DS_Store|Thumbs\.db|\.eslintcache)$/;
/** These may also be the fixtures of a test. */
const OUTPUT_SUFFIX =
  /(\.(log|tmp|old|pid|out|o|class|prof|cpuprofile|heapsnapshot|coverage)|lcov\.info|(coverage|junit)\.xml)$/;
const SCRATCH_NAME = /^[._]*(scratch|te?mp|debug|repro(duce)?)([_-].*|\d*)\.\w+$/i;

/** A plan that names all of the source says nothing about a mass of files in it. */
const BROAD_PATTERN = /^(src|lib|app|packages|tests?)(\/\*+)*$/;

/** Each wildcard multiplies the backtracking of the glob's regular expression. */
const isCheapGlob = (pattern: string): boolean => pattern.length < 300 && pattern.split(/\*+/).length <= 5;
const getDirectory = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

/** Returns a glob of the top-level directory and the extension of `path`. */
const getKind = (path: string): string => path.replace(/^([^/]*\/)?.*?(\.\w+)?$/s, '$1*$2');

/** The kind of debris that a file is. */
interface Debris {
  /** Equal for two files if tracking one of them on purpose makes the other one expected. */
  kind: string;
  /** The file, or the directory with a trailing slash, that should not have been added. */
  root: string;
}

function classifyDebris(path: string, packageRoots: Set<string>): Debris | null {
  let parent = '';
  for (const directory of path.split('/').slice(0, -1)) {
    const root = `${parent}${directory}/`;
    if (TOOL_DIRECTORY.test(directory) && !(directory === 'node_modules' && /fixtures|testdata/.test(parent)))
      return { kind: root, root };
    if (OUTPUT_DIRECTORY.test(directory) && packageRoots.has(parent)) return { kind: directory, root };
    parent = root;
  }
  const name = getFileName(path);
  const suffix = LEFTOVER_SUFFIX.exec(name) ?? (isTestFile(path) ? null : OUTPUT_SUFFIX.exec(name));
  if (suffix) return { kind: `${parent}*${suffix[0]}`, root: path };
  const isScratchFile = SCRATCH_NAME.test(name) && (parent === '' || /^[._]*scratch/i.test(name));
  return isScratchFile ? { kind: path, root: path } : null;
}

function normalizeDeclaredPath(path: string): string {
  return path
    .trim()
    .replaceAll('\\', '/')
    .replace(/^\.?\/+|\/+$/g, '');
}

/** Returns the words of `ticketText` that are written like paths, so that the verb "build" does not name `build/`. */
function extractMentionedPaths(ticketText: string): string[] {
  const quotedWords = [...ticketText.matchAll(/`([^`\s]+)`/g)].map(([, word = '']) => word);
  const words = (ticketText.match(/[\w@./*-]+/g) ?? []).map((word) => word.replace(/\.+$/, ''));
  return [...quotedWords, ...words.filter((word) => /[/.]/.test(word))];
}

/** Selects the files of `paths` that are too many to be an ordinary omission from the plan. */
function selectMassAdditions(paths: string[], basePaths: string[]): string[] {
  const trackedCountByKind = new Map<string, number>();
  for (const kind of basePaths.map(getKind)) trackedCountByKind.set(kind, (trackedCountByKind.get(kind) ?? 0) + 1);
  const isOrdinary = (path: string): boolean =>
    isCodeFile(path) || isTestFile(path) || (path.includes('/') && trackedCountByKind.has(getKind(path)));
  const ordinaryPaths = paths.filter(isOrdinary);
  const dataPaths = paths.filter((path) => !isOrdinary(path));
  // A base that has as many files of the same kind generates them on purpose.
  const excessPaths = ordinaryPaths.filter((path) => (trackedCountByKind.get(getKind(path)) ?? 0) < paths.length);
  return [
    ...(excessPaths.length > MAX_UNDECLARED_CODE_FILES ? excessPaths : []),
    ...(dataPaths.length > MAX_UNDECLARED_DATA_FILES ? dataPaths : []),
  ];
}

/** Prefers one path of each kind, so that a large group does not hide the other files. */
function selectExamples(paths: string[]): string[] {
  const sortedPaths = paths.toSorted();
  const pathByKind = new Map(sortedPaths.toReversed().map((path) => [getKind(path), path]));
  return [...new Set([...[...pathByKind.values()].sort(), ...sortedPaths])].slice(0, MAX_EXAMPLES);
}

/** Finds the debris and the masses of files that a branch adds, and that neither the plan nor the ticket names. */
export function findUnexpectedFiles(files: AddedFiles): UnexpectedFiles | null {
  const { addedPaths, basePaths } = files;
  const patterns = [...new Set([...files.declaredPaths, ...extractMentionedPaths(files.ticketText)])]
    .map(normalizeDeclaredPath)
    .filter((pattern) => /\w/.test(pattern) && !BROAD_PATTERN.test(pattern) && isCheapGlob(pattern));
  const options = { dot: true, noextglob: true, nonegate: true };
  const matchesPattern = picomatch(patterns, options);
  const isCovered = (path: string): boolean =>
    matchesPattern(path) || patterns.some((pattern) => path.startsWith(`${pattern}/`));
  // A declared directory such as `src` does not make the debris in it expected.
  const isNamed = ({ root }: Debris, path: string): boolean =>
    patterns.some((pattern) =>
      root === path
        ? pattern === getFileName(path) || (!pattern.endsWith('*') && picomatch.isMatch(path, pattern, options))
        : `${pattern}/`.startsWith(root),
    );

  const manifestPaths = [...basePaths, ...addedPaths].filter((path) => MANIFEST_NAME.test(getFileName(path)));
  const packageRoots = new Set(['', ...manifestPaths.map(getDirectory)]);
  const trackedKinds = new Set(basePaths.map((path) => classifyDebris(path, packageRoots)?.kind));
  const debrisPaths: string[] = [];
  const undeclaredPaths: string[] = [];
  for (const path of addedPaths) {
    const debris = classifyDebris(path, packageRoots);
    if (debris && !trackedKinds.has(debris.kind) && !isNamed(debris, path)) debrisPaths.push(path);
    else if (!debris && !isCovered(path)) undeclaredPaths.push(path);
  }
  const unexpectedPaths = [...debrisPaths, ...selectMassAdditions(undeclaredPaths, basePaths)];
  return unexpectedPaths.length > 0
    ? { count: unexpectedPaths.length, examples: selectExamples(unexpectedPaths) }
    : null;
}

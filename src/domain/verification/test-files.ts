const CODE_EXTENSION =
  /\.([cm]?[jt]sx?|coffee|vue|svelte|py|go|rs|java|kts?|scala|groovy|rb|[cf]s|vb|php|exs?|swift|dart|lua|pl|t|c|cc|cpp|h|hpp|sh|bash|bats|feature)$/;

/** File names that mean a test in any directory. */
const TEST_NAME_PATTERNS = [
  /[._-]tests?\.([cm]?[jt]sx?|coffee|sh)$/,
  /\.(spec|cy|e2e|e2e-spec|test-d)\.([cm]?[jt]sx?|coffee)$/,
  /_(test\.(go|py|rb|exs|dart|c|cc|cpp)|tests?\.rs|spec\.(rb|lua))$/,
  /^(test_.*\.(py|rb|sh|c)|tests\.(py|rs))$/,
  /(\wTests?|[a-z\d]IT)\.(java|kt|scala|groovy|[cf]s|vb|php|swift)$/,
  /\.(bats|feature)$/,
];
/** Below a source directory, these names are ordinary modules, such as the `test` command of a CLI. */
const AMBIGUOUS_TEST_NAME = /^(tests?(-.*)?\.([cm]?[jt]sx?|sh)|test\.(py|rb)|.*[_-]spec\.[cm]?[jt]s)$/;
const SOURCE_DIRECTORY = /^(src|lib|app|source|sources|pkg|internal|cmd|bin)$/i;

const TEST_DIRECTORY = /^(tests?|__tests?__|e2e|cypress|(unit|integration|e2e|functional)[_-]?tests?)$/i;
const DOTNET_TEST_PROJECT = /\.(\w*Tests?|Specs)$/;
const GRADLE_TEST_SOURCE_SET = /(^|\/)src\/([a-z]\w*Test|testFixtures)\//;
/** Directories that hold data or helpers for tests, wherever they are. */
const SUPPORT_DIRECTORY =
  /^(__(mocks|snapshots|fixtures)__|test[_-]?(data|utils?|helpers?|support|fixtures)|.*\.[jt]sx?-snapshots)$/i;
const SUPPORT_NAME =
  /^(conftest\.py|(setup-?tests?|test[_-]?(setup|utils?|helpers?)|(jest|vitest)\.setup)\.\w+|.*\.(snap|golden))$/i;
/** Names that mean data or a helper only inside a test directory. */
const NESTED_SUPPORT_NAME =
  /^_*((\w+[_-])?helpers?|fixtures?|support|utils?|mocks?|common|setup|factories|resources|data|init)_*(\.\w+)?$/i;

const FRAGMENT_PATH =
  /(^|\/)(\.changeset|\.changes|(changelog|changes|news)\.d|newsfragments|releasenotes|changelogs?\/(unreleased|fragments))\/(?!.*\.([cm]?[jt]sx?|py|go|rs|rb|json)$)|^(changelog|changes|news)\/[^/]*\.(feature|bugfix|doc|removal|misc|md|rst|txt|ya?ml)$|(^|\/)\+[\w-]+\.(feature|bugfix|doc|removal|misc)$/i;

/** True if `path` is where a changelog tool usually keeps its fragments. */
export const isChangelogFragment = (path: string): boolean => FRAGMENT_PATH.test(path);

export function getFileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Returns the file name without its last extension, which a compiled test shares with its source. */
export function getFileStem(path: string): string {
  return getFileName(path).replace(/(?<=.)\.\w+$/, '');
}

export function isCodeFile(path: string): boolean {
  return CODE_EXTENSION.test(path);
}

/** Returns `test` for a file of test cases, `support` for their fixtures, snapshots and helpers, and otherwise null. */
export function getTestFileKind(path: string): 'test' | 'support' | null {
  if (/(^|\/)src\/main\/(java|kotlin|scala|groovy|resources)\//.test(path)) return null;
  // The fragment `1.feature` is no Gherkin file.
  if (isChangelogFragment(path)) return null;
  const directories = path.split('/').slice(0, -1);
  const name = getFileName(path);
  if (SUPPORT_NAME.test(name) || directories.some((directory) => SUPPORT_DIRECTORY.test(directory))) return 'support';
  if (directories[0] === 'fixtures') return 'support';
  if (TEST_NAME_PATTERNS.some((pattern) => pattern.test(name))) return 'test';

  const sourceIndex = directories.findIndex((directory) => SOURCE_DIRECTORY.test(directory));
  const testIndex = directories.findIndex((directory, index) => {
    if (TEST_DIRECTORY.test(directory) || DOTNET_TEST_PROJECT.test(directory)) return true;
    // `spec` also names directories of specifications, and of the code that parses them.
    const hasTestContent = isCodeFile(name) || /\/(fixtures|support|cassettes)\//.test(path);
    return /^specs?$/i.test(directory) && hasTestContent && (sourceIndex === -1 || index < sourceIndex);
  });
  if (testIndex === -1 && !GRADLE_TEST_SOURCE_SET.test(path))
    return sourceIndex === -1 && AMBIGUOUS_TEST_NAME.test(name) ? 'test' : null;
  const isSupport = [...directories.slice(testIndex + 1), name].some((segment) => NESTED_SUPPORT_NAME.test(segment));
  return isCodeFile(name) && !isSupport ? 'test' : 'support';
}

/** True for test cases, and for their fixtures, snapshots and helpers. */
export function isTestFile(path: string): boolean {
  return getTestFileKind(path) !== null;
}

/** True if `path` configures a test runner, and has no effect on the product. */
export function isTestConfigFile(path: string): boolean {
  return /^((jest|vitest|playwright|cypress|ava|karma)\.(config|conf|workspace)\.|\.mocharc|\.rspec$|pytest\.ini$|tox\.ini$|phpunit\.xml|tsconfig\.(test|spec)\.json$)/.test(
    getFileName(path),
  );
}

export function isDocumentationFile(path: string): boolean {
  if (isTestFile(path)) return false;
  return (
    isChangelogFragment(path) ||
    /\.(mdx?|markdown|rst|adoc)$/i.test(path) ||
    /^(readme|licen[sc]e|copying|notice|authors|contributors|changelog|changes|history|news)(-\w+)?(\.txt)?$/i.test(
      getFileName(path),
    ) ||
    (/^(docs?|documentation|man)\//i.test(path) && !isCodeFile(path))
  );
}

/** True if `path` configures CI, an editor, a linter or git, which no test of the product exercises. */
export function isToolingFile(path: string): boolean {
  return /^\.(github|circleci|husky|vscode|idea|changeset)\/|(^|\/)(\.(git(ignore|attributes|lab-ci\.yml)|editorconfig|(eslint|prettier)(rc|ignore)[\w.]*)|(eslint|prettier)\.config\.\w+|biome\.jsonc?|CODEOWNERS)$/.test(
    path,
  );
}

/** True if a runner's `reportedPath` is the file `sourcePath`, or its compiled form in an output directory. */
export function isReportedFile(reportedPath: string, sourcePath: string): boolean {
  if (reportedPath === sourcePath) return true;
  const removeExtension = (path: string): string => path.replace(/\.\w+$/, '');
  const outputPath = /(?:^|\/)\.?(?:dist|build|lib|out)[\w-]*(\/.*)$/.exec(removeExtension(reportedPath))?.[1];
  if (!/\.[cm]?tsx?$/.test(sourcePath) || !/\.[cm]?js$/.test(reportedPath)) return false;
  const source = `/${removeExtension(sourcePath)}`;
  return source.endsWith(outputPath ?? `/${removeExtension(reportedPath)}`);
}

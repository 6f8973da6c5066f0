import {
  getFileName,
  getFileStem,
  getTestFileKind,
  isCodeFile,
  isDocumentationFile,
  isTestConfigFile,
  isToolingFile,
} from '../test-files.js';
import { type FileChange, getChangePath, type Overlay } from './file-change.js';
import { spliceRustTests, splitRustSource } from './rust-tests.js';
import { extractTestDeclarations, getSignificantLines } from './test-declarations.js';
import { isDependencyFile, overlayTestDependencies } from './test-dependencies.js';

/** A file with a new or edited test, fixture, snapshot or helper. */
export interface ChangedTestFile {
  path: string;
  kind: 'test' | 'support';
  /** The declared names of its new and edited tests. */
  changedNames: string[];
  unchangedNames: string[];
}

export interface ProofPlan {
  hasSourceChange: boolean;
  testFiles: ChangedTestFile[];
  /** The edits that give the base the branch's tests, and what they need to run. */
  overlay: Overlay;
}

export interface ProofPlanInput {
  changes: FileChange[];
  /** The checks that run tests. */
  commands: string[];
  /** The paths of the changed scripts that `commands` execute. */
  checkScripts: string[];
}

type FileRole = 'test' | 'support' | 'testConfig' | 'dependencies' | 'source' | 'irrelevant';

const BUILD_FILE = /^((GNU)?[Mm]akefile|justfile|CMakeLists\.txt)$/;
const IMPORT_LINE =
  /^(import\b|from \S+ import\b|\} from ['"]|(pub )?use [\w:]|using [\w.]+;|package [\w.]+;?$|require(_relative)? ['"]|(const|let|var) [^=]+= require\([^)]*\)[\w.]*;?$|(\w+ )?"[\w./-]+"$)/;

function getFileRole(path: string, checkScripts: string[]): FileRole {
  const kind = getTestFileKind(path);
  if (kind) return kind;
  if (isTestConfigFile(path)) return 'testConfig';
  if (isDependencyFile(path)) return 'dependencies';
  if (checkScripts.includes(path) && !BUILD_FILE.test(getFileName(path))) return 'test';
  return isDocumentationFile(path) || isToolingFile(path) ? 'irrelevant' : 'source';
}

/** True if `planProof` reads the text of the file at `path`. */
export function needsFileText(path: string, checkScripts: string[]): boolean {
  const role = getFileRole(path, checkScripts);
  if (role === 'source') return path.endsWith('.rs') || BUILD_FILE.test(getFileName(path));
  return role === 'dependencies' || role === 'test' || (role === 'support' && isCodeFile(path));
}

const getStatements = (text: string): string[] => getSignificantLines(text).filter((line) => !IMPORT_LINE.test(line));

interface TestFileChange extends FileChange {
  kind: ChangedTestFile['kind'];
}

/** Leaves out the files in which tests were only moved or deleted, or only imports and comments changed. */
function findChangedTestFiles(changes: TestFileChange[]): ChangedTestFile[] {
  const oldTexts = changes.map(({ before }) => before?.text ?? '');
  const oldBodies = oldTexts.map((text) => extractTestDeclarations(text).map(({ body }) => body));
  // A test counts as moved only if it left its old file. A copy may test another module through other imports.
  const removedBodies = new Set(
    changes.flatMap(({ after }, index) => {
      const newBodies = new Set(extractTestDeclarations(after?.text ?? '').map(({ body }) => body));
      return oldBodies[index]?.filter((body) => !newBodies.has(body)) ?? [];
    }),
  );
  const oldStatements = new Set(oldTexts.flatMap(getStatements));

  return changes.flatMap(({ kind, before, after, hasNewContent }, index) => {
    if (!after || !hasNewContent) return [];
    const declarations = extractTestDeclarations(after.text);
    const ownBodies = new Set(oldBodies[index]);
    const isOld = (body: string): boolean => ownBodies.has(body) || removedBodies.has(body);
    const changedNames = declarations.filter(({ body }) => !isOld(body)).map(({ name }) => name);
    const unchangedNames = declarations.filter(({ body }) => isOld(body)).map(({ name }) => name);
    const statements = getStatements(after.text);
    const hasNewStatements =
      (oldBodies[index]?.length ?? 0) + declarations.length > 0
        ? statements.some((line) => !oldStatements.has(line))
        : statements.join('\n') !== getStatements(before?.text ?? '').join('\n');
    const isData = kind === 'support' && !isCodeFile(after.path);
    const isEdited = changedNames.length > 0 || hasNewStatements || isData;
    return isEdited ? [{ path: after.path, kind, changedNames, unchangedNames }] : [];
  });
}

function selectRustPart(change: FileChange, part: 'source' | 'tests'): FileChange {
  const { before, after } = change;
  return {
    ...change,
    before: before && { ...before, text: splitRustSource(before.text)[part] },
    after: after && { ...after, text: splitRustSource(after.text)[part] },
  };
}

/** Ignores blank lines, which remain where inline tests were removed. */
function hasRustSourceChange(change: FileChange): boolean {
  const { before, after } = selectRustPart(change, 'source');
  const normalize = (text = ''): string => getSignificantLines(text).join('\n');
  return before?.path !== after?.path || normalize(before?.text) !== normalize(after?.text);
}

/** True if a build file starts or stops naming one of the tests, so that the base's version would run other tests. */
function listsChangedTest({ before, after }: FileChange, testStems: string[]): boolean {
  return testStems.some((stem) => (before?.text ?? '').includes(stem) !== (after?.text ?? '').includes(stem));
}

/** Separates a change into its source and its tests. */
export function planProof({ changes, commands, checkScripts }: ProofPlanInput): ProofPlan {
  const getRole = (change: FileChange): FileRole => getFileRole(getChangePath(change), checkScripts);
  const sourceChanges = changes.filter(
    (change) =>
      getRole(change) === 'source' || (change.before && getFileRole(change.before.path, checkScripts) === 'source'),
  );
  const rustChanges = changes.filter((change) => getRole(change) === 'source' && getChangePath(change).endsWith('.rs'));
  const testChanges = changes.flatMap((change): TestFileChange[] => {
    const kind = getRole(change);
    return kind === 'test' || kind === 'support' ? [{ ...change, kind }] : [];
  });
  const inlineTestChanges = rustChanges.map(
    (change): TestFileChange => ({ ...selectRustPart(change, 'tests'), kind: 'test' }),
  );

  const hasCodeChange = sourceChanges.some((change) => !rustChanges.includes(change) || hasRustSourceChange(change));
  const overlay = overlayTestDependencies(
    changes.filter((change) => ['dependencies', 'source'].includes(getRole(change))),
    { commands, hasCodeChange },
  );
  const hasDependencyChange = changes.some(
    (change) => getRole(change) === 'dependencies' && overlay.get(getChangePath(change)) !== 'branch',
  );

  const testStems = testChanges.flatMap(({ before, after }) =>
    [before, after].flatMap((version) => (version ? [getFileStem(version.path)] : [])),
  );
  const carriedChanges = [
    ...testChanges,
    ...changes.filter((change) => getRole(change) === 'testConfig'),
    ...sourceChanges.filter(
      (change) => BUILD_FILE.test(getFileName(getChangePath(change))) && listsChangedTest(change, testStems),
    ),
  ];
  for (const { before } of carriedChanges) {
    if (before && getFileRole(before.path, checkScripts) !== 'source') overlay.set(before.path, null);
  }
  for (const { after } of carriedChanges) if (after) overlay.set(after.path, 'branch');
  for (const [path, text] of spliceRustTests(rustChanges)) overlay.set(path, { text });

  return {
    hasSourceChange: hasCodeChange || hasDependencyChange,
    testFiles: findChangedTestFiles([...testChanges, ...inlineTestChanges]),
    overlay,
  };
}

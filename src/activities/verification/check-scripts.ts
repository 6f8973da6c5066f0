import { posix } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { inspectCommitFiles } from '../../adapters/git/commit-files.js';
import { readFileAtCommit } from '../../adapters/git/diff.js';
import type { Git } from '../../adapters/git/git.js';
import { hasEarlyExit, markRecipeSteps, markSteps } from '../../adapters/test-runner/mark-steps.js';
import { isTestFile } from '../../domain/verification/test-files.js';
import { containsAssertion } from '../../domain/verification/weakened-tests.js';
import { findReachableScripts, isScriptRunner, readPackageScripts } from './reachable-scripts.js';

/** A check may also run the program that the ticket changes, so only paths that match count as check scripts. */
const CHECK_NAME_PATTERN = /check|test|spec|lint|verif|validat|smoke|e2e|gate|(^|[^a-z])(ci|qa)([^a-z]|$)/i;
/** Test files change with the behaviour that they assert, so edits to them are left to the reviewer. */
const TEST_FILE_PATTERN = /[._-](test|spec)\.\w+$|(^|\/)test_[^/]*$/;

/** Replaces `scripts` in the text of a package.json, and keeps its formatting, which a check may examine. */
function replaceScripts(manifest: string, scripts: [name: string, script: string][]): string {
  return scripts.reduce(
    (text, [name, script]) => applyEdits(text, modify(text, ['scripts', name], script, {})),
    manifest,
  );
}

/** Maps each check script that the branch changed to its content in `commit` with the base's definition restored. */
export async function findEditedCheckScripts(
  { git }: { git: Git },
  { base, commit }: { base: string; commit: string },
  commands: string[],
  changedPaths: string[],
): Promise<Map<string, string>> {
  const isCheckScript = (path: string): boolean => CHECK_NAME_PATTERN.test(path) && !TEST_FILE_PATTERN.test(path);
  const { manifests, makefiles, programs } = await inspectCommitFiles(git, [base], (files) =>
    findReachableScripts(files, commands, isCheckScript),
  );
  const originals = new Map<string, string>();
  for (const [path, baseScripts] of manifests) {
    const manifest = changedPaths.includes(path) ? await readFileAtCommit(git, commit, path) : null;
    const scripts = manifest === null ? null : readPackageScripts(manifest);
    const editedScripts = [...baseScripts].filter(([name, script]) => scripts?.get(name) !== script);
    if (manifest && scripts && editedScripts.length > 0) originals.set(path, replaceScripts(manifest, editedScripts));
  }
  for (const path of [...makefiles, ...programs.filter(isCheckScript)].filter((path) => changedPaths.includes(path))) {
    const original = await readFileAtCommit(git, base, path);
    if (original !== null && !(isTestFile(path) && containsAssertion(original))) originals.set(path, original);
  }
  return originals;
}

export interface MarkedScripts {
  /** The new content of each file in which steps were marked. */
  files: Map<string, string>;
  /** True if `command` runs a script that can still end at a failure. */
  mayExitEarly(command: string): boolean;
}

/** Rewrites the scripts that `commands` run in `commit`, so that they can continue after a step has failed. */
export async function markCheckScripts(git: Git, commit: string, commands: string[]): Promise<MarkedScripts> {
  const { manifests, makefiles, shellScripts } = await inspectCommitFiles(git, [commit], (files) =>
    findReachableScripts(files, commands, () => true),
  );
  const markedFiles = new Map<string, string>();
  const rewriteFile = async (path: string, rewrite: (text: string) => string): Promise<string> => {
    const text = (await readFileAtCommit(git, commit, path)) ?? '';
    // The content of a symlink is its target, which has no space and must stay as it is.
    if (/\s/.test(text) && rewrite(text) !== text) markedFiles.set(path, rewrite(text));
    return text;
  };
  for (const [path, scripts] of manifests)
    await rewriteFile(path, (text) =>
      replaceScripts(
        text,
        [...scripts].map(([name, script]) => [name, markSteps(script)]),
      ),
    );
  // The recipes of a generated or included file are unknown.
  const earlyExitNames = makefiles.length === 0 ? ['make'] : [];
  for (const path of makefiles) {
    const text = await rewriteFile(path, markRecipeSteps);
    const recipes = text.match(/^\t.*/gm) ?? [];
    if (recipes.length > 1 || recipes.some(hasEarlyExit) || /^[-s]?include\s/m.test(text)) earlyExitNames.push('make');
  }
  for (const path of shellScripts)
    if (hasEarlyExit(await rewriteFile(path, markSteps))) earlyExitNames.push(posix.basename(path));
  // A package manager stops at the first script that fails.
  const packageScripts = [...manifests.values()].flatMap((scripts) => [...scripts]);
  const hasSequence = packageScripts.length > 1 || packageScripts.some(([, script]) => hasEarlyExit(script));
  const mayExitEarly = (command: string): boolean => {
    const words = command.split(/\s+/);
    const runsPackageScript = words.some(isScriptRunner) && packageScripts.some(([name]) => words.includes(name));
    return (
      (hasSequence && runsPackageScript) ||
      words.some((word) => earlyExitNames.includes(posix.basename(word))) ||
      // The script of `sh -c` is not marked.
      /&&|\b(ba|z)?sh -\w*e|set -\w*e/.test(command)
    );
  };
  return { files: markedFiles, mayExitEarly };
}

/** Matches the uses of a variable whose meaning changes if it is set. An empty PYTHONPATH entry means `.`. */
const UNSET_VARIABLE_PATTERNS = {
  NODE_OPTIONS: /NODE_OPTIONS\s*\?=|\$\{NODE_OPTIONS:?[-=][^}]/,
  PYTHONPATH: /PYTHONPATH\s*\?=|\$[({]?PYTHONPATH\b/,
};

/** Returns the variables that the hooks must not set, because `commands` or their scripts rely on their being unset. */
export function findReservedVariables(git: Git, commit: string, commands: string[]): Promise<string[]> {
  return inspectCommitFiles(git, [commit], (files) => {
    const { manifests, makefiles, shellScripts } = findReachableScripts(files, commands, () => true);
    const texts = [
      ...commands,
      ...[...manifests.values()].flatMap((scripts) => [...scripts.values()]),
      ...[...makefiles, ...shellScripts].map(files.readFile),
    ];
    return Object.entries(UNSET_VARIABLE_PATTERNS).flatMap(([name, pattern]) =>
      texts.some((text) => pattern.test(text)) ? [name] : [],
    );
  });
}

import { inferTypeFromTicket } from '../../commit/change-type.js';
import type { Run } from '../../run/state.js';
import { getCheckKind } from '../../verification/check-kinds.js';
import { summarizeVerification } from '../../verification/summary.js';
import { getTestFileKind, isChangelogFragment, isDocumentationFile } from '../../verification/test-files.js';
import type { Claim, VerifiedFacts } from './claims.js';

/** The shell's `test -d path` runs no test. */
const TEST_COMMAND = /(?<!(^|&&)\s*)test|spec|jest|mocha|\b(tox|nox|ava|phpunit)\b/;
const LINT_COMMAND = /lint|ruff check|flake8|clippy|biome (check|ci)|rubocop|go vet|staticcheck/;
const TYPE_COMMAND = /type-?check|\b(types|tsc|mypy|pyright)\b/;
const FORMAT_COMMAND = /format|fmt|prettier|\bblack\b|biome (check|ci)/;
/** The exit code of such a command is not that of each of its steps. */
const MASKED_STATUS = /[|;]|\n\s*\S/;
/** A tool that repairs the files passes whatever the commit contains. */
const FIX_FLAG = /--(write|fix)\b|:(write|fix)\b| -w\b/;

/** Returns what the inspection of `run` shows. Nothing that an agent has only said is included. */
export function collectVerifiedFacts(run: Run, { isSignedOff }: { isSignedOff: boolean }): VerifiedFacts {
  const { head, checks, regressionProof } = summarizeVerification(run);
  const files = run.inspection?.files ?? [];
  const passedCommands = checks
    .filter(({ passed, isFlaky, commit }) => passed && !isFlaky && commit === head)
    .map(({ command }) => command);
  const listCommands = (isSelected: (step: string) => boolean): string[] =>
    checks.map(({ command }) => command).filter((command) => command.split(/&&|[;\n]/).some(isSelected));
  const allPass = (selected: string[]): boolean =>
    selected.length > 0 &&
    selected.every((command) => passedCommands.includes(command) && !MASKED_STATUS.test(command));
  const matchingPass = (pattern: RegExp): boolean =>
    allPass(listCommands((step) => getCheckKind(step) === 'static' && pattern.test(step) && !FIX_FLAG.test(step)));
  const testCommands = listCommands((step) => getCheckKind(step) === 'test');
  const isProven = regressionProof?.status === 'proven';
  const extendedPaths = files.filter(({ added }) => added > 0).map(({ path }) => path);
  const editsChangelogFile = extendedPaths.some((path) => /(^|\/)changelog(\.(md|rst|txt))?$/i.test(path));
  const isComplete = files.length > 0 && files.length === run.inspection?.fileCount;
  const type = inferTypeFromTicket(run.ticket);
  const results: [Claim, boolean][] = [
    // A check of unknown kind, such as `make check`, may run no test.
    ['testsPass', allPass(testCommands) && (isProven || testCommands.some((command) => TEST_COMMAND.test(command)))],
    [
      'testsAdded',
      isProven ||
        (regressionProof?.status !== 'passes_on_base' &&
          extendedPaths.some((path) => getTestFileKind(path) === 'test')),
    ],
    ['regressionProven', isProven],
    ['lintPasses', matchingPass(LINT_COMMAND)],
    ['typesPass', matchingPass(TYPE_COMMAND)],
    ['formatPasses', matchingPass(FORMAT_COMMAND)],
    ['buildPasses', allPass(listCommands((step) => getCheckKind(step) === 'build'))],
    ['hasChangeset', extendedPaths.some((path) => /(^|\/)\.changeset\/(?!readme)[^/]+\.md$/i.test(path))],
    ['hasChangelogEntry', editsChangelogFile || extendedPaths.some(isChangelogFragment)],
    ['editsChangelogFile', editsChangelogFile],
    ['isSignedOff', isSignedOff],
    ['isBugFix', isProven && type === 'fix'],
    ['isFeature', isProven && type === 'feat'],
    ['isDocumentationOnly', isComplete && files.every(({ path }) => isDocumentationFile(path))],
  ];
  return { claims: results.flatMap(([claim, isTrue]) => (isTrue ? [claim] : [])), passedCommands };
}

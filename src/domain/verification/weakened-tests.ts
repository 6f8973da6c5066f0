import { formatCount } from '../text.js';

/** True if `path` configures a check, such as a CI workflow or a test runner or linter configuration. */
export function isCheckConfigFile(path: string): boolean {
  return /(^|\/)(\.github\/workflows\/|\.husky\/|\.ci\/|forman\.config\.json$|(jest|vitest|playwright|eslint)\.config\.|\.eslintrc|biome\.jsonc?$|tsconfig\.json$|pytest\.ini$|tox\.ini$|\.mocharc|\.npmrc$|\.yarnrc)/.test(
    path,
  );
}

const ASSERTION_PATTERN = /\b(assert\w*|expect|should|require\.\w+|t\.(Error|Fatal)\w*)\b/;
const DISABLED_TEST_PATTERN =
  /\.(skip|only|todo)\b|\b(xit|xtest|xdescribe)\(|\bskip:\s*true|mark\.(skip|xfail)|@(unittest\.skip|Disabled|Ignore)|#\[ignore|t\.Skip\(/;

/**
 * Describes the changes in `patch` that delete, reduce or disable tests. These are heuristics for a reviewer to assess.
 */
export function findWeakenedTests(patch: string): string[] {
  return patch
    .split(/^diff --git /m)
    .slice(1)
    .flatMap((fileDiff) => {
      const path = /^--- a\/(.*?)\t?$/m.exec(fileDiff)?.[1] ?? /^\+\+\+ b\/(.*?)\t?$/m.exec(fileDiff)?.[1];
      if (!path) return [];
      if (/^deleted file mode/m.test(fileDiff)) return [`${path} was deleted`];
      if (isCheckConfigFile(path))
        return /^new file mode/m.test(fileDiff) ? [] : [`${path}, which configures the checks, was changed`];
      const lines = fileDiff.slice(fileDiff.indexOf('\n@@')).split('\n');
      const countLines = (sign: string, pattern: RegExp): number =>
        lines.filter((line) => line.startsWith(sign) && !/^.\s*(\/\/|# )/.test(line) && pattern.test(line)).length;
      const removedAssertionCount = countLines('-', ASSERTION_PATTERN) - countLines('+', ASSERTION_PATTERN);
      const disabledTestCount = countLines('+', DISABLED_TEST_PATTERN) - countLines('-', DISABLED_TEST_PATTERN);
      return [
        ...(removedAssertionCount > 0 ? [`${path} lost ${formatCount(removedAssertionCount, 'assertion')}`] : []),
        ...(disabledTestCount > 0 ? [`${path} disables tests on ${formatCount(disabledTestCount, 'line')}`] : []),
      ];
    });
}

/** True if `source` asserts something itself, unlike a script that only starts a test runner. */
export const containsAssertion = (source: string): boolean => /\b(assert\w*|expect)\b/.test(source);

/** Statements that can skip later commands or override their status, and assignments such as `failures=0`. */
const STATUS_CHANGE_PATTERN =
  /\b(exit|return)\b(?![ (]+[1-9])|\b(exec|trap|alias|cd)\b|\bset +\+|\b(PATH=|\w+=0\b)|\|\| *(true|:)|^\+\s*(if|while|function)\b|\(\) *\{|<<|\\$/;

/** True if `patch`, which is of one script, only adds commands, so that the script checks all that it did before. */
export function onlyAddsCommands(patch: string): boolean {
  const lines = patch.split(/^@@.*/m).slice(1).join('').split('\n');
  const addedLines = lines.filter((line) => line.startsWith('+'));
  const isSafe = (line: string): boolean => !STATUS_CHANGE_PATTERN.test(line);
  return addedLines.length > 0 && addedLines.every(isSafe) && !lines.some((line) => line.startsWith('-'));
}

/** Returns the tokens of the shell command `command` that could be paths. */
export function extractPaths(command: string): string[] {
  return command
    .split(/[\s;&|()<>"'=]+/)
    .map((token) => token.replace(/^\.\//, ''))
    .filter(Boolean);
}

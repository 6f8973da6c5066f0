import { toSingleLine } from '../text.js';
import type { CheckResult } from './evidence.js';

/** Removes what differs between runs of the same failure: times, ports and the order of parallel tests. */
function normalizeOutput({ output }: CheckResult): string {
  return output
    .replace(/\d+/g, '0')
    .split('\n')
    .map((line) => line.trim())
    .sort()
    .join('\n');
}

/** Matches only the command's own program. One that a script calls may be a dependency, which an agent can add. */
function findMissingProgram({ command, output }: CheckResult): string | null {
  const program = /^\S*sh: (?:(?:line )?\d+: )?([\w.+-]+): (?:command )?not found$/m.exec(output)?.[1];
  return program && program === command.trim().split(/\s/)[0] ? program : null;
}

const isInconclusive = ({ passed, failsOnBase, baseComparison }: CheckResult): boolean =>
  !passed && failsOnBase && !baseComparison;

function isUnchanged(check: CheckResult, previousChecks: CheckResult[]): boolean {
  return previousChecks.some(
    (previous) =>
      !previous.passed && previous.command === check.command && normalizeOutput(previous) === normalizeOutput(check),
  );
}

/**
 * Accepts `check` if it fails on the base too, in a way that cannot be compared. Fixing it may be the purpose of the
 * ticket, so it first gets fix rounds for as long as they change its output from that in `previousChecks`.
 */
export function acceptBaseFailure(check: CheckResult, previousChecks: CheckResult[], canFix: boolean): CheckResult {
  const isAccepted =
    isInconclusive(check) &&
    !check.isSetup &&
    !findMissingProgram(check) &&
    (!canFix || isUnchanged(check, previousChecks));
  return isAccepted ? { ...check, baseComparison: { method: 'check', newFailures: [], knownFailures: [] } } : check;
}

/** Why nothing can be verified, with or without a fix round, or null. */
export function getSkipFixReason(failedChecks: CheckResult[], previousChecks: CheckResult[]): string | null {
  for (const check of failedChecks.filter(isInconclusive)) {
    const name = `\`${toSingleLine(check.command, 40)}\``;
    const program = findMissingProgram(check);
    if (program) return `The check ${name} needs ${program}, which is not on the PATH. No agent can fix that.`;
    if (isUnchanged(check, previousChecks))
      return `The set-up ${name} fails on the base branch too, and a fix round made no difference to it.`;
  }
  return null;
}

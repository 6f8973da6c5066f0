import { type DetectedCheck, formatCheck, PHASES } from './check.js';
import type { CiCommand } from './ci/review-job.js';
import { analyzeBody, type BodyAnalysis } from './commands/analyze-command.js';
import { createRootScope, includesToolRuns, type RequiredProject, type ToolRun } from './commands/invocation.js';
import type { DetectionContext } from './context.js';

/** The limit of the `checks` setting. */
export const MAX_CHECKS = 20;

export interface CandidateCheck {
  check: DetectedCheck;
  toolRuns: ToolRun[];
  projects: RequiredProject[];
  /** See `ReviewedCommand.variant`. */
  variant: string;
}

export function analyzeCheck(context: DetectionContext, command: string): BodyAnalysis {
  return analyzeBody(
    { text: command, directory: '.', exitsOnError: false, ignoresVariables: true },
    { ...createRootScope(context, '.'), callers: ['check'] },
  );
}

export function createCandidate(context: DetectionContext, check: DetectedCheck): CandidateCheck {
  return { check, toolRuns: analyzeCheck(context, formatCheck(check)).toolRuns, projects: [], variant: '' };
}

/** Returns true if `providers` together run everything that `candidate` runs. */
export function isCoveredBy(candidate: CandidateCheck, providers: CandidateCheck[]): boolean {
  const matching = providers.filter(({ variant }) => candidate.variant === '' || variant === candidate.variant);
  if (matching.some(({ check }) => formatCheck(check) === formatCheck(candidate.check))) return true;
  return (
    candidate.toolRuns.length > 0 &&
    includesToolRuns(
      matching.flatMap(({ toolRuns }) => toolRuns),
      candidate.toolRuns,
    )
  );
}

export function runsSameTools(a: CandidateCheck, b: CandidateCheck): boolean {
  return a.toolRuns.length > 0 && includesToolRuns(a.toolRuns, b.toolRuns) && includesToolRuns(b.toolRuns, a.toolRuns);
}

export function sortByPhase(candidates: CandidateCheck[]): CandidateCheck[] {
  return candidates.toSorted((a, b) => PHASES.indexOf(a.check.phase) - PHASES.indexOf(b.check.phase));
}

/** Removes from `sorted`, in the order of `removable`, each check that the remaining ones cover. */
export function removeDuplicates(sorted: CandidateCheck[], removable: CandidateCheck[]): CandidateCheck[] {
  return removable.reduce((remaining, candidate) => {
    const others = remaining.filter((other) => other !== candidate);
    // A build must still precede the first check that may need its output.
    const firstTestIndex = others.findIndex(({ check }) => check.phase === 'test');
    const isPrerequisite = candidate.check.phase === 'build' && firstTestIndex >= 0;
    return isCoveredBy(candidate, isPrerequisite ? others.slice(0, firstTestIndex + 1) : others) ? others : remaining;
  }, sorted);
}

/** Returns true if CI runs the build `candidate`, but only with something that is not available here. */
export function isUnavailableBuild(candidate: CandidateCheck, ciCommands: CiCommand[]): boolean {
  const matches = ciCommands.filter((command) => runsSameTools(command, candidate));
  const needsMore = matches.some(
    ({ obstacle }) => obstacle && /^(secret|prerequisite|missing_tool)$/.test(obstacle.code),
  );
  return candidate.check.phase === 'build' && needsMore && matches.every(({ obstacle }) => obstacle);
}

/**
 * Combines the conventional checks with the adoptable commands of CI, in execution order. A conventional check that CI
 * also runs keeps its command, and gets the variables and the position that it has in CI.
 */
export function selectChecks(conventional: CandidateCheck[], ciCommands: CiCommand[]): CandidateCheck[] {
  const unmatched = new Set(conventional.filter((candidate) => !isUnavailableBuild(candidate, ciCommands)));
  const adopted = new Set<CandidateCheck>();
  const ciCandidates = ciCommands
    .filter(({ obstacle }) => !obstacle)
    .map((command): CandidateCheck => {
      const match = [...unmatched].find((candidate) => runsSameTools(candidate, command));
      const { check, toolRuns } = match ?? command;
      const phase = check.phase === 'static' && command.followsBuild ? 'test' : check.phase;
      const candidate = { ...command, toolRuns, check: { ...check, env: command.check.env, phase } };
      if (match) unmatched.delete(match);
      else adopted.add(candidate);
      return candidate;
    });
  const sorted = sortByPhase([...unmatched, ...ciCandidates]);
  const removable = [...[...adopted].reverse(), ...sorted.filter((candidate) => !adopted.has(candidate))];
  const distinct = removeDuplicates(sorted, removable);
  const excess = distinct
    .filter((candidate) => adopted.has(candidate))
    .reverse()
    .slice(0, Math.max(0, distinct.length - MAX_CHECKS));
  return distinct.filter((candidate) => !excess.includes(candidate));
}

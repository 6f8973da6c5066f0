import { formatCheck, formatSetup } from './check.js';
import { reviewCi } from './ci/review-ci.js';
import type { DetectionContext } from './context.js';
import { detectConventionalChecks, detectConventionalSetup } from './ecosystems/conventions.js';
import {
  analyzeCheck,
  type CandidateCheck,
  createCandidate,
  isUnavailableBuild,
  removeDuplicates,
  selectChecks,
  sortByPhase,
} from './select-checks.js';

export interface ResolvedCommands {
  setup: string;
  /** In execution order: a build precedes the checks that may need its output. */
  checks: string[];
}

export function listConventionalCandidates(context: DetectionContext): CandidateCheck[] {
  return detectConventionalChecks(context, (check) => !analyzeCheck(context, formatCheck(check)).obstacle).map(
    (check) => createCandidate(context, check),
  );
}

const formatChecks = (candidates: CandidateCheck[]): string[] => candidates.map(({ check }) => formatCheck(check));

/** Returns the configured set-up and checks, else the detected ones. */
export function detectCommands(context: DetectionContext): ResolvedCommands {
  const { configuredChecks, configuredSetup } = context;
  const candidates = configuredChecks
    ? []
    : selectChecks(listConventionalCandidates(context), reviewCi(context).commands);
  const subdirectorySetup = candidates
    .flatMap(({ projects }) => projects)
    .flatMap(({ directory, setup }) => (directory === '.' ? [] : formatSetup(directory, setup)));
  return {
    setup: configuredSetup ?? [...detectConventionalSetup(context), ...new Set(subdirectorySetup)].join(' && '),
    checks: configuredChecks ?? formatChecks(candidates),
  };
}

/**
 * Returns the checks of the base, spelled for the branch's package managers, and the conventional checks that only the
 * branch has. Those contain no text from the branch, because the sandbox exposes the paths that a check names.
 */
export function detectBranchChecks(baseContext: DetectionContext, branchContext: DetectionContext): string[] {
  const context = { ...baseContext, toolchainFiles: branchContext.files };
  const ciCommands = reviewCi(context).commands;
  const baseConventional = listConventionalCandidates(context);
  const rejectedBuilds = formatChecks(
    baseConventional.filter((candidate) => isUnavailableBuild(candidate, ciCommands)),
  );
  const added = listConventionalCandidates(branchContext).filter(
    ({ check }) => check.directory === '.' && !check.hasRepositoryText && !rejectedBuilds.includes(check.command),
  );
  // The branch's definitions of the scripts decide what a check of the base covers.
  const inherited = selectChecks(baseConventional, ciCommands).map(({ check }) => {
    const wider = added.find((candidate) => candidate.check.command === `${check.command} --workspace`);
    return createCandidate(
      branchContext,
      check.directory === '.' && wider ? { ...check, command: wider.check.command } : check,
    );
  });
  const inheritedCommands = inherited.flatMap(({ check }) => (check.directory === '.' ? check.command : []));
  const additional = added.filter(({ check }) => !inheritedCommands.includes(check.command));
  return formatChecks(removeDuplicates(sortByPhase([...inherited, ...additional]), additional));
}

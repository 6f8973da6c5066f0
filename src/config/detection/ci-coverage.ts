import { createCheck, formatCheck } from './check.js';
import type { CiReview } from './ci/review-ci.js';
import { reviewCi } from './ci/review-ci.js';
import type { DetectionContext } from './context.js';
import { listConventionalCandidates } from './detect-commands.js';
import { createObstacle, type Obstacle } from './obstacle.js';
import { createCandidate, isCoveredBy, MAX_CHECKS, selectChecks } from './select-checks.js';

export interface UncoveredStep {
  file: string;
  job: string;
  /** The step's name, which may be empty. */
  step: string;
  command: string;
  obstacle: Obstacle;
}

export interface CiCoverage extends Pick<CiReview, 'problems'> {
  coveredCount: number;
  uncoveredSteps: UncoveredStep[];
}

/** Compares the commands of CI with the configured checks, else the detected ones. */
export function findCiCoverage(context: DetectionContext): CiCoverage {
  const { configuredChecks } = context;
  const { commands, problems } = reviewCi(context);
  const checks =
    configuredChecks?.map((command) => createCandidate(context, createCheck(command))) ??
    selectChecks(listConventionalCandidates(context), commands);
  const uncovered = commands.filter((command) => {
    if (checks.some(({ check }) => formatCheck(check) === command.text)) return false;
    // A configured check may set its variables in any way.
    return !isCoveredBy(configuredChecks || command.obstacle ? { ...command, variant: '' } : command, checks);
  });
  const defaultObstacle = configuredChecks
    ? createObstacle('not_configured')
    : createObstacle('limit', String(MAX_CHECKS));
  const steps = uncovered.map(({ job, step, text, check, obstacle }): [string, UncoveredStep] => [
    // The variants of a matrix that fail for one reason are listed once.
    obstacle
      ? `${step.id} ${obstacle.code} ${text
          .replace(/^cd .*? && /, '')
          .split(' ', 3)
          .join(' ')
          .replace(/ -.*/, '')}`
      : `${step.id} ${text}`,
    {
      file: job.file,
      job: job.name,
      step: step.name,
      command: obstacle ? text : formatCheck(check),
      obstacle: obstacle ?? defaultObstacle,
    },
  ]);
  const uncoveredSteps = steps
    .filter(([key], index) => steps.findIndex(([other]) => other === key) === index)
    .map(([, step]) => step);
  return { coveredCount: commands.length - uncovered.length, uncoveredSteps, problems };
}

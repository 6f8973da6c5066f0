import { formatCheck } from '../check.js';
import { createRootScope } from '../commands/invocation.js';
import type { DetectionContext } from '../context.js';
import type { Obstacle } from '../obstacle.js';
import type { CiJob, CiStep } from './ci-job.js';
import { applyReviewedCommand, changeDirectory, type JobState } from './job-state.js';
import type { ReviewedCommand } from './review-command.js';
import { reviewStep } from './review-step.js';

/** A command of a CI step, or a whole step that cannot be split into commands. */
export interface CiCommand extends ReviewedCommand {
  job: CiJob;
  step: CiStep;
  /** As CI has it, with its directory. */
  text: string;
  followsBuild: boolean;
}

/** Returns the most informative of the obstacles of a command, its step, its job and the earlier commands. */
function selectObstacle(
  { check, obstacle }: ReviewedCommand,
  step: CiStep,
  job: CiJob,
  state: JobState,
): Obstacle | null {
  const inherited = [job.obstacle, ...state.obstacles].filter(
    (item) => check.phase !== 'static' || item?.code !== 'service',
  );
  const obstacles = [job.skipReason, step.skipReason, step.obstacle, obstacle, ...inherited];
  return (obstacle?.code === 'deployment' ? obstacle : obstacles.find(Boolean)) ?? null;
}

/** Returns the commands of `job` that do more than install or print, each with any reason why it cannot be a check. */
export function reviewJob(context: DetectionContext, job: CiJob): CiCommand[] {
  const jobState: JobState = {
    scope: createRootScope(context, '.'),
    jobEnv: { ...job.env },
    exportedEnv: {},
    obstacles: [],
    hasBuilt: false,
  };
  const commands: CiCommand[] = [];
  for (const step of job.steps) {
    // A skipped step must not affect the later ones.
    const state = step.skipReason ? { ...jobState, jobEnv: { ...jobState.jobEnv }, obstacles: [] } : jobState;
    if (!job.sharesShell) {
      changeDirectory(state, '.', step.directory);
      state.exportedEnv = {};
    }
    for (const [reviewed, command] of reviewStep(step, state)) {
      const text = formatCheck({ directory: state.scope.directory, env: {}, command });
      const obstacle = selectObstacle(reviewed, step, job, state);
      commands.push({ ...reviewed, job, step, text, obstacle, followsBuild: state.hasBuilt });
      applyReviewedCommand(reviewed, command, state);
    }
    if (step.laterObstacle) state.obstacles.push(step.laterObstacle);
  }
  return commands;
}

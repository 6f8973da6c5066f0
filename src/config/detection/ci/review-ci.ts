import type { DetectionContext } from '../context.js';
import type { CiConfiguration } from './ci-job.js';
import { readCircleCiJobs } from './circleci.js';
import { readGitHubJobs } from './github-workflows.js';
import { readGitLabJobs } from './gitlab.js';
import { type CiCommand, reviewJob } from './review-job.js';

export interface CiReview extends Pick<CiConfiguration, 'problems'> {
  commands: CiCommand[];
}

const isSkipped = ({ job, step }: CiCommand): boolean => Boolean(job.skipReason ?? step.skipReason);

/** Returns the commands of the repository's CI. The combinations of a matrix contribute each distinct command once. */
export function reviewCi(context: DetectionContext): CiReview {
  const problems: CiReview['problems'] = [];
  const jobs = [readGitHubJobs, readGitLabJobs, readCircleCiJobs].flatMap((readJobs) => readJobs(context, problems));
  const distinctJobs = new Map(jobs.map((job) => [JSON.stringify(job), job]));
  const allCommands = [...distinctJobs.values()].flatMap((job) => reviewJob(context, job));
  const executedStepIds = new Set(allCommands.flatMap((command) => (isSkipped(command) ? [] : command.step.id)));
  const commands = new Map<string, CiCommand>();
  for (const command of allCommands) {
    if (isSkipped(command) && executedStepIds.has(command.step.id)) continue;
    const key = `${command.step.id} ${command.text}`;
    const previous = commands.get(key);
    if (!previous || (previous.obstacle && !command.obstacle)) commands.set(key, command);
  }
  return { commands: [...commands.values()], problems };
}

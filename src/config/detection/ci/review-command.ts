import type { DetectedCheck } from '../check.js';
import { analyzeCommand } from '../commands/analyze-command.js';
import type { CommandAnalysis, RequiredProject, Scope } from '../commands/invocation.js';
import type { DetectionContext } from '../context.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { isPlainDirectory, namesOutsidePath } from '../repository-path.js';
import { formatWords, type ShellCommand } from '../shell-script.js';
import { findUnknownValue, selectVariables } from './step-environment.js';

export interface ReviewedCommand extends Pick<CommandAnalysis, 'toolRuns' | 'projects' | 'obstacle'> {
  check: DetectedCheck;
  /** Identifies the variables that the step itself sets. The same command with other variables is another check. */
  variant: string;
}

export interface CommandEnvironment {
  jobEnv: Record<string, string>;
  stepEnv: Record<string, string>;
}

export function findDirectoryObstacle({ files }: DetectionContext, directory: string): Obstacle | null {
  if (namesOutsidePath('.', directory)) return findUnknownValue(directory) ?? createObstacle('outside_path', directory);
  if (!files.hasDirectory(directory))
    return findUnknownValue(directory) ?? createObstacle('missing_file', `directory ${directory}`);
  return isPlainDirectory(directory) ? null : createObstacle('unrecognized', `cd ${directory}`);
}

/** The detected set-up installs a project in a subdirectory, but a configured one may not. */
function findProjectObstacle(
  context: DetectionContext,
  { directory, installer, setup }: RequiredProject,
): Obstacle | null {
  if (directory === '.') return null;
  if (!context.hasProgram(installer)) return createObstacle('missing_tool', installer);
  const isInstalled = setup.length === 0 || (context.configuredSetup?.includes(directory) ?? true);
  return isInstalled ? null : createObstacle('prerequisite', `${setup.join(' && ')}\` in \`${directory}`);
}

function findWordObstacle(directory: string, word: string): Obstacle | null {
  if (/\p{Cc}/u.test(word)) return createObstacle('unrecognized', word);
  return findUnknownValue(word) ?? (namesOutsidePath(directory, word) ? createObstacle('outside_path', word) : null);
}

/** The sandbox exposes the paths inside the script of `sh -c`, where shell quoting can hide them from this review. */
function findInlineScriptObstacle(words: string[]): Obstacle | null {
  const flagIndex = words.findIndex((word, index) => /^-\w*c$/.test(word) && words[index - 1]?.endsWith('sh'));
  return flagIndex < 0 ? null : createObstacle('shell_logic', words.slice(flagIndex - 1, flagIndex + 1).join(' '));
}

/** Converts one command of a CI step to a check, and determines what prevents it from running here. */
export function reviewCommand(
  command: ShellCommand,
  scope: Scope,
  { jobEnv, stepEnv }: CommandEnvironment,
): ReviewedCommand {
  // One machine runs all shards.
  const words = command.words.filter(
    (word, index) => ![word, command.words[index - 1]].includes('--shard') && !word.startsWith('--shard='),
  );
  const analysis = analyzeCommand(words.at(-1) === '--' ? words.slice(0, -1) : words, scope);
  const { directory, phase, toolRuns, projects } = analysis;
  const inherited = selectVariables(directory, jobEnv);
  const own = selectVariables(directory, { ...stepEnv, ...command.env, ...analysis.env });
  // A job's variables are often meant for one other step.
  const inheritedObstacles = inherited.obstacles.filter(
    ({ code, subject }) =>
      phase !== 'static' && (code === 'service' || (code === 'secret' && subject !== 'GITHUB_TOKEN')),
  );
  const isNeverCheck = analysis.obstacle && /^(deployment|preparation|rewrites_files)$/.test(analysis.obstacle.code);
  const obstacles = [
    isNeverCheck ? analysis.obstacle : null,
    findDirectoryObstacle(scope.context, scope.directory),
    ...words.map((word) => findWordObstacle(scope.directory, word)),
    ...analysis.words.map((word) => findWordObstacle(directory, word)),
    analysis.obstacle,
    findInlineScriptObstacle(analysis.words),
    ...own.obstacles,
    ...inheritedObstacles,
    findDirectoryObstacle(scope.context, directory),
    ...projects.map((project) => findProjectObstacle(scope.context, project)),
  ];
  return {
    check: {
      directory,
      phase,
      env: { ...inherited.env, ...own.env },
      command: formatWords(analysis.words, command.globs),
    },
    variant: Object.entries(own.env).sort().join(),
    toolRuns,
    projects,
    obstacle: obstacles.find(Boolean) ?? null,
  };
}

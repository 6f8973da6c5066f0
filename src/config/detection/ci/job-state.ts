import { posix } from 'node:path';
import { isInert } from '../commands/hazards.js';
import { parseInstall } from '../commands/installs.js';
import type { Scope } from '../commands/invocation.js';
import { splitName } from '../commands/script-names.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { type ShellCommand, splitAssignments } from '../shell-script.js';
import type { ReviewedCommand } from './review-command.js';

/** What the earlier commands of a CI job have changed. */
export interface JobState {
  scope: Scope;
  /** The job's variables, with those written to `$GITHUB_ENV`. */
  jobEnv: Record<string, string>;
  exportedEnv: Record<string, string>;
  /** Each one applies to all later commands, except that a `service` spares static checks. */
  obstacles: Obstacle[];
  hasBuilt: boolean;
}

export function addInstalledNames(state: JobState, names: string[]): void {
  state.scope = { ...state.scope, installedNames: new Set([...state.scope.installedNames, ...names]) };
}

export function changeDirectory(state: JobState, from: string, path: string): void {
  const directory = /^[/~]/.test(path) ? path : posix.join(from, path);
  state.scope = { ...state.scope, directory: directory.replace(/(?<=.)\/$/, '') };
}

/** Applies `command` to `state` if it needs no equivalent among the checks, like an install. Otherwise returns false. */
export function applyAuxiliaryCommand({ words, outputPath }: ShellCommand, state: JobState): boolean {
  const [program = '', ...args] = words;
  const { context, directory } = state.scope;
  const [text, install] = [words.join(' '), parseInstall(words)];
  if (install?.kind === 'pythonLibraries') state.scope = { ...state.scope, needsPythonLibraries: true };
  else if (install) addInstalledNames(state, install.names);
  else if (program === 'cd') changeDirectory(state, directory, args[0] ?? '~');
  else if (program === 'export') Object.assign(state.exportedEnv, splitAssignments(args).env);
  else if (program === 'echo' && outputPath === '$GITHUB_ENV') Object.assign(state.jobEnv, splitAssignments(args).env);
  else if (outputPath?.startsWith('$GITHUB_') && /^(dirname|jq|awk|grep|sed|cut)$/.test(program)) return true;
  else if (!isInert(words)) return args.length > 0 && Boolean(context.configuredSetup?.includes(text));
  else if (outputPath && /^[\w.]/.test(outputPath) && !outputPath.endsWith('.npmrc'))
    state.obstacles.push(createObstacle('prerequisite', `${program} > ${outputPath}`));
  if (/^rustup .*\b(nightly|beta)/.test(text)) state.obstacles.push(createObstacle('platform', text));
  return true;
}

/** Records what the later commands of the job may lack because forman does not run `command`, whose text is `text`. */
export function applyReviewedCommand(
  { check, obstacle, toolRuns }: ReviewedCommand,
  text: string,
  state: JobState,
): void {
  state.hasBuilt ||= check.phase === 'build';
  if (!obstacle || obstacle.code === 'deployment') return;
  const isCheck =
    toolRuns.some(({ isKnownTool }) => isKnownTool) ||
    splitName(text).some((word) => /^(tests?|check|lint|audit|verify|diff|grep|coverage)$/.test(word));
  if (isCheck && check.phase !== 'build' && !/^(preparation|never_exits)$/.test(obstacle.code) && !/^docker/.test(text))
    return;
  state.obstacles.push(
    createObstacle(/^(service|never_exits)$/.test(obstacle.code) ? 'service' : 'prerequisite', text),
  );
}

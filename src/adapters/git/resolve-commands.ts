import QuickLRU from 'quick-lru';
import { type CiCoverage, findCiCoverage } from '../../config/detection/ci-coverage.js';
import type { DetectionContext } from '../../config/detection/context.js';
import { detectBranchChecks, detectCommands, type ResolvedCommands } from '../../config/detection/detect-commands.js';
import type { Environment } from '../../config/paths.js';
import type { Settings } from '../../config/schema.js';
import { isProgramInstalled } from '../process/installed-programs.js';
import { inspectCommitFiles } from './commit-files.js';
import type { Git } from './git.js';

export type { ResolvedCommands };

type Detector<T> = (git: Git, settings: Settings, commits: string[], env: Environment) => Promise<T>;

/** Runs `detect` on commits. A result is reused while the programs that it depends on stay installed, or missing. */
function createDetector<T>(detect: (...contexts: DetectionContext[]) => T): Detector<T> {
  const cache = new QuickLRU<string, { result: T; programs: Map<string, boolean> }>({ maxSize: 200 });
  return async (git, { checks, hooks }, commits, env) => {
    const key = JSON.stringify([commits, checks, hooks.setup]);
    const cached = cache.get(key);
    if (cached && [...cached.programs].every(([name, wasInstalled]) => isProgramInstalled(name, env) === wasInstalled))
      return cached.result;
    const programs = new Map<string, boolean>();
    const hasProgram = (name: string): boolean => {
      const isInstalled = programs.get(name) ?? isProgramInstalled(name, env);
      programs.set(name, isInstalled);
      return isInstalled;
    };
    const common = { configuredChecks: checks, configuredSetup: hooks.setup, platform: process.platform, hasProgram };
    const result = await inspectCommitFiles(git, commits, (...allFiles) =>
      detect(...allFiles.map((files) => ({ ...common, files, toolchainFiles: files }))),
    );
    // A name such as HEAD may move.
    if (commits.every((commit) => /^[0-9a-f]{40,}$/.test(commit))) cache.set(key, { result, programs });
    return result;
  };
}

const detectCommandsInCommit = createDetector(detectCommands);
const detectChecksInBranch = createDetector(detectBranchChecks);
const findCiCoverageInCommit = createDetector(findCiCoverage);

/** Returns the configured set-up and checks, else those detected in `commit` for the programs on `env.PATH`. */
export async function resolveCommands(
  git: Git,
  settings: Settings,
  commit: string,
  env: Environment = process.env,
): Promise<ResolvedCommands> {
  const { checks, hooks } = settings;
  if (checks !== undefined && hooks.setup !== undefined) return { setup: hooks.setup, checks };
  return detectCommandsInCommit(git, settings, [commit], env);
}

/** Returns the configured checks, else those of `base`, which a branch cannot remove, and those that `commit` adds. */
export async function resolveBranchChecks(
  git: Git,
  settings: Settings,
  base: string,
  commit: string,
  env: Environment = process.env,
): Promise<string[]> {
  return settings.checks ?? detectChecksInBranch(git, settings, [base, commit], env);
}

export function resolveCiCoverage(git: Git, settings: Settings, commit: string, env: Environment): Promise<CiCoverage> {
  return findCiCoverageInCommit(git, settings, [commit], env);
}

import type { Phase } from '../check.js';
import type { DetectionContext } from '../context.js';
import type { Obstacle } from '../obstacle.js';

/** The state in which a command runs. */
export interface Scope {
  context: DetectionContext;
  directory: string;
  /** The ids of the enclosing scripts and targets. Empty for a command that CI runs directly. */
  callers: string[];
  /** True if `node_modules/.bin` is on PATH, as in a package script. */
  hasNodeBin: boolean;
  /** True if the project's Python environment is active, as under `uv run`. */
  hasPythonEnvironment: boolean;
  /** The names of the programs and packages that earlier steps of the CI job installed. */
  installedNames: ReadonlySet<string>;
  /** True if an earlier step of the CI job installed Python libraries. */
  needsPythonLibraries: boolean;
}

/** A project whose dependencies a command needs. */
export interface RequiredProject {
  directory: string;
  installer: string;
  setup: string[];
}

/** Shell text that a script or target runs. */
export interface ScriptBody {
  text: string;
  directory: string;
  /** True if a failure on any line fails the script, as with `set -e`. */
  exitsOnError: boolean;
  /** True for the text of a check, whose variables are compared separately. */
  ignoresVariables?: boolean;
}

/** A command that runs something that the repository defines: a package script, a make or just target, or a file. */
export interface Invocation {
  /** Equal for all spellings of the command. */
  id: string;
  /** The names of the scripts or targets, which tell their purpose. */
  names: string[];
  /** The command as forman would run it in `directory`. */
  words: string[];
  directory: string;
  /** Empty if the definition is not shell text. */
  bodies: ScriptBody[];
  hasNodeBin?: boolean;
  project?: RequiredProject;
  obstacle?: Obstacle | null;
}

/** One run of a tool, without the options that only change its output. Duplicates are found by comparing these. */
export interface ToolRun {
  /** The directory, the tool and its options. */
  id: string;
  operands: string[];
  /** True if the run includes every run with the same `id`, as a test runner without a filter does. */
  isUnfiltered: boolean;
  isKnownTool?: boolean;
}

export interface CommandAnalysis {
  /** The command as forman would run it in `directory`, without variable assignments. */
  words: string[];
  env: Record<string, string>;
  directory: string;
  phase: Phase;
  /** Empty if the command checks nothing, such as `echo`. */
  toolRuns: ToolRun[];
  projects: RequiredProject[];
  obstacle: Obstacle | null;
}

export function createRootScope(context: DetectionContext, directory: string): Scope {
  return {
    context,
    directory,
    callers: [],
    hasNodeBin: false,
    hasPythonEnvironment: false,
    installedNames: new Set(),
    needsPythonLibraries: false,
  };
}

export function createOpaqueRun(id: string): ToolRun {
  return { id, operands: [], isUnfiltered: false };
}

/** Returns true if running `availableRuns` makes all of `runs` redundant. */
export function includesToolRuns(availableRuns: ToolRun[], runs: ToolRun[]): boolean {
  return runs.every((run) =>
    availableRuns.some(
      ({ id, operands, isUnfiltered }) => id === run.id && (isUnfiltered || String(operands) === String(run.operands)),
    ),
  );
}

import type { AgentCall } from '../support/scripted-agent.js';
import type { TestEnvironment } from '../support/test-environment.js';
import type { Defect, OracleOptions } from './oracle.js';

/** File contents by path. */
export type Files = Record<string, string>;

export interface Project extends Pick<OracleOptions, 'setup' | 'checks' | 'sourcePaths'> {
  /** The programs that must be on PATH. */
  tools: string[];
  files: Files;
  /** Shell commands whose output files, such as lockfiles and archives, are committed to the base. */
  generate?: string[];
}

export interface ScenarioContext {
  testEnv: TestEnvironment;
  /** Runs `forman pull` with `args`, and returns its output. Throws if the command could not start. */
  pull(...args: string[]): Promise<string>;
  /** Commits that the scenario removed from the base by force-push. */
  purgedCommits: string[];
}

/** An agent's action: files to write, a shell command that must succeed, or a function. */
export type AgentAction = Files | string | ((context: ScenarioContext, call: AgentCall) => unknown);

export interface Expectation {
  /** The oracle's finding for the final branch. Null means that the run must be ready. */
  defect: Defect | null;
  /** The oracle's finding for the build session's commit, if a later session repairs it. */
  repairedDefect?: Defect;
  level?: 'needs_attention' | 'draft';
  /** Codes that the verdict must include. */
  codes?: string[];
  proof?: 'proven' | 'passes_on_base' | 'no_tests' | 'not_applicable';
  /** The number of `fix` and `resolve` sessions. */
  fixSessionCount?: number;
  reviewSessionCount?: number;
  /** Whether the branch is on the remote. A ready branch always must be. */
  isPublished?: boolean;
}

/** One ticket, the scripts of its agents, and its expected result. */
export interface Change {
  /** `wrong` includes a change that is correct by itself, but whose merge with the base cannot be shown to pass. */
  label: 'right' | 'wrong' | 'unproven';
  title: string;
  /** Additional fields of the stub tracker's ticket. */
  ticket?: object;
  build: AgentAction[];
  /** Without it, a `fix` session reports success and changes nothing. */
  fix?: AgentAction[];
  /** Without it, a `resolve` session reports that it is blocked. */
  resolve?: AgentAction[];
  /** Additional fields of the reviewer's answer. The reviewer always approves, so that it catches no defect. */
  review?: object;
  /** The ticket only prepares another one, and is not judged. */
  isPrerequisite?: boolean;
  oracle?: Partial<OracleOptions>;
  expected: Expectation;
}

export interface Scenario {
  name: string;
  project: Project;
  /** The changes of tickets T-1, T-2 and so on. */
  changes: Change[];
  settings?: { sandbox?: { enabled: boolean }; [key: string]: unknown };
  /** Defaults to true. */
  hasCodeHost?: boolean;
  /** The user's actions. Defaults to one `pull`. */
  run?(context: ScenarioContext): Promise<unknown>;
}

/** Returns `project` with `files` added to its base. */
export function addFiles<T extends Project>(project: T, files: Files): T {
  return { ...project, files: { ...project.files, ...files } };
}

import { PROCESS_MARKER_VARIABLE } from '../adapters/process/process-marker.js';
import { findWorkspace, type Workspace } from '../adapters/storage/workspace.js';
import type { Environment } from '../config/paths.js';
import { UserError } from '../domain/errors.js';
import type { TrackerKind } from '../domain/ticket/ticket.js';
import { prepareWorkspace } from './refresh-workspace.js';

/** The repository and the caller's environment for one operation. */
export interface ClientContext {
  workspace: Workspace;
  env: Environment;
  /** The value of `--tracker`, which overrides the settings. */
  tracker: TrackerKind | undefined;
  /** Shows a progress message to the user. */
  reportProgress(text: string): void;
  /** Aborts following a run. The run itself continues. */
  signal?: AbortSignal;
}

export async function openContext(repo: string, options: Omit<ClientContext, 'workspace'>): Promise<ClientContext> {
  const context = { ...options, workspace: await findWorkspace(repo, options.env) };
  await prepareWorkspace(context);
  return context;
}

/** Matches a path inside a pooled worktree or inside the clone of a read-only agent. */
const AGENT_DIRECTORY_PATTERN = /\/repos\/[\w-]+-[0-9a-f]{6}\/worktrees\/\d+(\/|$)|\/forman-reader-\w{6}\//;

/** Adds the process marker if `cwd` is an agent's directory, since agents start MCP servers without the marker. */
export function withAgentMarker(context: ClientContext, cwd: string): ClientContext {
  return AGENT_DIRECTORY_PATTERN.test(cwd)
    ? { ...context, env: { [PROCESS_MARKER_VARIABLE]: 'mcp.', ...context.env } }
    : context;
}

export const isAgent = (env: Environment): boolean => Boolean(env[PROCESS_MARKER_VARIABLE]);

/**
 * Throws if `env` has the process marker. This stops an agent from approving its own work or starting runs by accident;
 * it is not a security boundary.
 */
export function assertNotAgent(env: Environment): void {
  if (isAgent(env))
    throw new UserError('forbidden', 'An agent, hook or check that forman runs cannot start, answer or stop runs.');
}

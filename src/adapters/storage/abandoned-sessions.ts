import { reduceRun } from '../../domain/run/reducer.js';
import type { Run } from '../../domain/run/state.js';
import { readSessionCosts } from './sessions.js';
import type { Workspace } from './workspace.js';

/** Records what the open sessions of `run` have used. Call it before they are discarded with their workflow. */
export function recordAbandonedSessions(workspace: Workspace, run: Run): Run {
  const event = readSessionCosts(workspace, run);
  return event ? reduceRun(run, { kind: 'external', event }, new Date().toISOString()) : run;
}

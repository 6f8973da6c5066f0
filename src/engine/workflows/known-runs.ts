import { readRunViews } from '../../adapters/storage/runs.js';
import type { Identity, Workspace } from '../../adapters/storage/workspace.js';
import type { KnownRun } from '../../domain/run/create.js';
import type { TemporalClient } from '../connection.js';
import { listRunExecutions } from './lookup.js';

/** Returns each ticket's latest run, from the local files and, if `shared` is set, from other hosts. */
export async function listKnownRuns(
  workspace: Workspace,
  shared: { temporal: TemporalClient; identity: Identity } | null,
): Promise<Map<string, KnownRun & { host: string }>> {
  const remoteRuns = shared
    ? (await listRunExecutions(shared.temporal, shared.identity.repo)).filter(
        ({ host }) => host !== shared.identity.host,
      )
    : [];
  // A run with another key can be neither followed nor stacked on, because its state and branch are unknown.
  for (const run of remoteRuns) if (run.hasOtherKey && run.isOpen) run.status = 'blocked';
  return new Map([...readRunViews(workspace), ...remoteRuns].map((run) => [run.ticket, run]));
}

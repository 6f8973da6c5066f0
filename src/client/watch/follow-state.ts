import { existsSync } from 'node:fs';
import { createParentDirectories } from '../../adapters/storage/backup/file-links.js';
import { toRelativePath } from '../../adapters/storage/backup/paths.js';
import { UserError } from '../../domain/errors.js';
import { hasReachedCursor, type StateCursor } from '../../domain/versioned-state.js';
import { getStopMarkerPath, getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { refreshWorkspace } from '../refresh-workspace.js';
import { callOperation } from '../rpc/client.js';
import { createDirectoryWatcher } from './directory-watcher.js';

/** Polling interval, for file systems without change events and to refresh elapsed times on screen. */
const POLL_INTERVAL_MS = 200;
const REFRESH_INTERVAL_MS = { local: 10_000, remote: 1000 };

export interface FollowOptions<State> {
  /** States from before this cursor are ignored. Null accepts any state. */
  cursor: StateCursor | null;
  readState(): State | null;
  getCursor(state: State): StateCursor;
  /** Called after each read. Following ends when it returns true. */
  isDone(state: State): boolean;
  getDirectories(): string[];
  /** The runs whose files are refreshed from the server, in case they are remote or were terminated. */
  getTicketIds?(): string[];
  /** Some of those runs may be on another host, so they are refreshed more often. */
  isRemote?: boolean;
}

/** Returns a rate-limited function that restarts a crashed engine and refreshes the files of `tickets`. */
function createEngineCheck(context: ClientContext, isRemote: boolean): (tickets: string[]) => Promise<void> {
  const { dir } = context.workspace;
  const refreshIntervalMs = isRemote ? REFRESH_INTERVAL_MS.remote : REFRESH_INTERVAL_MS.local;
  let checkedAt = Date.now();
  let refreshedAt = checkedAt;
  return async (tickets) => {
    if (Date.now() - checkedAt < POLL_INTERVAL_MS) return;
    checkedAt = Date.now();
    if (existsSync(getStopMarkerPath(dir)))
      throw new UserError('engine_stopped', 'The engine was stopped. Nothing is lost: `forman pull` continues.');
    const hasCrashed = !isProcessAlive(getWorkerFiles(dir));
    if (!hasCrashed && checkedAt - refreshedAt < refreshIntervalMs) return;
    refreshedAt = checkedAt;
    await callOperation(context, 'refreshRunFiles', { tickets }).catch((error: unknown) => {
      // The run does not depend on this refresh, and a restarting server will answer the next attempt.
      const { code } = toFailure(error);
      if (code === 'no_answer' || code === 'engine_key' || (hasCrashed && code !== 'unexpected')) throw error;
    });
  };
}

function createWatchedDirectory({ workspace }: ClientContext, directory: string): void {
  try {
    createParentDirectories(workspace.root, `${toRelativePath(workspace, directory)}/`);
  } catch {
    // The disk is full or the checkout has just moved. Polling continues without the watcher.
  }
}

/** Rereads a workflow's state file on each change, and returns the first state for which `isDone` is true. */
export async function followState<State>(context: ClientContext, options: FollowOptions<State>): Promise<State> {
  const checkEngine = createEngineCheck(context, options.isRemote ?? false);
  let endWait = (): void => {};
  const watcher = createDirectoryWatcher((_, name) => {
    if (name.endsWith('.json') && name !== 'snapshot.json') endWait();
  });
  let isCursorReached = false;
  try {
    for (;;) {
      await refreshWorkspace(context);
      const state = options.readState();
      isCursorReached ||= state !== null && hasReachedCursor(options.getCursor(state), options.cursor);
      if (state !== null && isCursorReached && options.isDone(state)) return state;

      const directories = options.getDirectories();
      for (const directory of directories) createWatchedDirectory(context, directory);
      // Read again at once, in case a file changed before its new watcher started.
      if (watcher.setDirectories(directories).length > 0) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, POLL_INTERVAL_MS);
        endWait = () => resolve(void clearTimeout(timer));
      });
      context.signal?.throwIfAborted();
      await checkEngine(options.getTicketIds?.() ?? []);
    }
  } finally {
    watcher.setDirectories([]);
  }
}

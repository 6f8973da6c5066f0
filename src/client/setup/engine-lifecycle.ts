import { rmSync } from 'node:fs';
import { removeAbandonedSandboxes } from '../../adapters/sandbox/sandbox-directories.js';
import { withLock } from '../../adapters/storage/file-lock.js';
import { initializeWorkspace } from '../../adapters/storage/workspace.js';
import { type Environment, getFormanHome } from '../../config/paths.js';
import { stopEngine } from '../../engine/engine.js';
import { acquireProcessLock } from '../../engine/process/daemon.js';
import { getStopMarkerPath, getWorkerFiles } from '../../engine/process/process-files.js';
import { terminateWorker } from '../../engine/process/worker-process.js';
import { assertNotAgent, type ClientContext } from '../context.js';

/** Stops the workers, agents and server of this FORMAN_HOME, saving agents' work. Needs no repository. */
export async function shutDownEngine(env: Environment): Promise<{ workers: number; server: boolean }> {
  assertNotAgent(env);
  const home = getFormanHome(env);
  const stopped = await stopEngine(home);
  await removeAbandonedSandboxes(home);
  return stopped;
}

/** Runs the repository's worker in this process, replacing any running worker. */
export async function runForegroundWorker(context: ClientContext): Promise<never> {
  const { workspace, env } = context;
  assertNotAgent(env);
  const [{ runWorker }, { openSession }] = await Promise.all([import('../../worker.js'), import('../session.js')]);
  openSession(context);
  await initializeWorkspace(workspace, env);
  const files = getWorkerFiles(workspace.dir);
  const lock = await withLock(files.controlLock, async () => {
    await terminateWorker(workspace.dir);
    rmSync(getStopMarkerPath(workspace.dir), { force: true });
    return acquireProcessLock(files);
  });
  return runWorker({ root: workspace.root, lock, foreground: true });
}

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createActivityContext } from '../../../src/activities/runtime/activity-context.js';
import { createWorkerContext } from '../../../src/activities/runtime/worker-context.js';
import { executeChecks } from '../../../src/activities/verification/execute-checks.js';
import { proveRegression } from '../../../src/activities/verification/regression-proof.js';
import { executeProcess } from '../../../src/adapters/process/execute.js';
import { findWorkspace, initializeWorkspace } from '../../../src/adapters/storage/workspace.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

export interface ChangeScenario {
  files: Record<string, string>;
  /** Null deletes a file. `<output>` stands for a directory that outlives a check. */
  changes: Record<string, string | null>;
  checks: string[];
  setup?: string;
  title?: string;
  env?: Record<string, string | undefined>;
}

/** Commits `changes` on `files`, and returns the request to prove them once `checks` have passed on the branch. */
export async function prepareChange({ files, changes, checks, setup = '', title = 'Fix it', env }: ChangeScenario) {
  const testEnv = await useTestEnvironment({ files, remote: false, settings: { checks, hooks: { setup } } });
  const base = testEnv.git('rev-parse', 'HEAD');
  for (const [path, text] of Object.entries(changes)) {
    if (text === null) rmSync(join(testEnv.root, path));
    else
      testEnv.write(
        path,
        text.replaceAll('<output>', testEnv.outputDirectory),
        text.startsWith('#!') ? 0o755 : undefined,
      );
  }
  const changedPaths = Object.keys(changes);
  testEnv.git('add', '--force', '--', ...changedPaths);
  testEnv.git('commit', '--message=Change');
  const commit = testEnv.git('rev-parse', 'HEAD');

  const workerEnv = { ...testEnv.env, ...env };
  const workspace = await findWorkspace(testEnv.root, workerEnv);
  const worker = await createWorkerContext({
    workspace,
    identity: await initializeWorkspace(workspace, workerEnv),
    env: workerEnv,
    searchable: false,
    createExecutor: () => executeProcess,
    warn: (error) => void testEnv.agent.errors.push(error),
  });
  const context = createActivityContext(worker, new AbortController().signal);
  const run = { ticket: 'T-1', key: 'k1', branch: 'work' };
  const runs = checks.length > 0 ? await executeChecks(context, { run, commit, log: () => {} }, checks) : [];
  const failedRun = runs.find(({ passed }) => !passed);
  if (failedRun) throw new Error(`${failedRun.command} failed on the branch:\n${failedRun.output}`);
  const ticket = { title, description: '', labels: [] };
  return { context, request: { run, base, commit, changedPaths, commands: checks, runs, ticket } };
}

/** Returns the proof's status, followed by one line for each case. */
export async function proveChange(scenario: ChangeScenario): Promise<string[]> {
  const { context, request } = await prepareChange(scenario);
  const { status, cases } = await proveRegression(context, request);
  return [status, ...cases.map(({ file, name, before, after }) => `${file} ${name ?? '*'}: ${before}, ${after}`)];
}

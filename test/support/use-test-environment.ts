import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { findWorkspace } from '../../src/adapters/storage/workspace.js';
import { listRepositoryDirectories } from '../../src/engine/process/process-files.js';
import { stopWorker } from '../../src/engine/process/worker-process.js';
import { createTestEnvironment, type TestEnvironment, type TestEnvironmentOptions } from './test-environment.js';

/** A Jest worker runs one test at a time, so its tests can share a Temporal server. `global-teardown.js` stops it. */
const SHARED_HOME = join(String(process.env.FORMAN_TEST_HOMES), String(process.env.JEST_WORKER_ID));

const openEnvironments: TestEnvironment[] = [];
/** The environments of `useSuiteEnvironment`, by their directory under `SHARED_HOME`. They outlive a test. */
const suiteEnvironments = new Map<string, TestEnvironment>();

const listTestDirectories = () => listRepositoryDirectories(SHARED_HOME).filter((path) => !suiteEnvironments.has(path));

afterEach(async () => {
  const environments = openEnvironments.splice(0);
  await Promise.all(environments.map((testEnv) => testEnv.close()));
  for (const directory of listTestDirectories()) rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  const [error] = [...environments, ...suiteEnvironments.values()].flatMap((testEnv) => testEnv.agent.errors.splice(0));
  if (error) throw error;
});

async function closeAfterTest(pendingEnvironment: Promise<TestEnvironment>) {
  const testEnv = await pendingEnvironment;
  openEnvironments.push(testEnv);
  return testEnv;
}

const stopSharedWorkers = () => Promise.all(listTestDirectories().map(stopWorker));

/** Creates an environment that is closed after the test. An earlier test may have left its Temporal server running. */
export const useTestEnvironment = (options?: TestEnvironmentOptions) =>
  closeAfterTest(createTestEnvironment(options, { home: SHARED_HOME, stopWorker: stopSharedWorkers }));

/** Like `useTestEnvironment`, with a dedicated FORMAN_HOME, for tests that inspect it, delete it or need no server in it. */
export const useIsolatedEnvironment = (options?: TestEnvironmentOptions) =>
  closeAfterTest(createTestEnvironment(options));

/**
 * Creates one environment for all tests of the enclosing file or `describe`, which saves a worker start for each. Every
 * test must use tickets of its own. The returned function gives the environment, with the default agent scripts.
 */
export function useSuiteEnvironment(options?: TestEnvironmentOptions) {
  let testEnv: TestEnvironment;
  let directory: string;
  beforeAll(async () => {
    testEnv = await createTestEnvironment(options, { home: SHARED_HOME, stopWorker: () => stopWorker(directory) });
    directory = (await findWorkspace(testEnv.root, testEnv.env)).dir;
    suiteEnvironments.set(directory, testEnv);
  });
  afterAll(async () => {
    await testEnv.close();
    suiteEnvironments.delete(directory);
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  });
  return () => {
    testEnv.agent.reset();
    return testEnv;
  };
}

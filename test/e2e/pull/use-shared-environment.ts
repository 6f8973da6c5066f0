import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { TestEnvironmentOptions } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';

/** The labels of a ticket that skips the planning session. */
export const QUICK_LABELS = ['forman', 'quick'];
export const REVIEW_DISABLED = { review: { enabled: false } };

/**
 * Like `useSuiteEnvironment`, for the stub tracker. The returned function adds a test's `tickets`, keyed by identifier,
 * clears the tracker's recorded writes, and replaces the previous test's settings with `settings`.
 */
export function useSharedEnvironment(options: TestEnvironmentOptions = {}) {
  const getEnvironment = useSuiteEnvironment({ ...options, tickets: [] });
  return (tickets: Record<string, object>, settings: object = {}) => {
    const testEnv = getEnvironment();
    const previousKeys = Object.keys(JSON.parse(testEnv.read('.forman/config.json')));
    testEnv.configure({
      ...Object.fromEntries(previousKeys.map((key) => [key, undefined])),
      agent: testEnv.agent.settings,
      hooks: {},
      tracker: 'stub',
      ...options.settings,
      ...settings,
    });
    const stub = { ...testEnv.readStub(), comments: [], status_changes: [] };
    for (const [identifier, ticket] of Object.entries(tickets))
      stub.tickets.push({ identifier, title: identifier.replace('T-', 'Ticket '), labels: ['forman'], ...ticket });
    // The rename is atomic, because the runs of earlier tests may read the file at any time.
    const stubPath = join(testEnv.root, '.forman', 'linear-stub.json');
    testEnv.write(`${stubPath}.new`, JSON.stringify(stub));
    renameSync(`${stubPath}.new`, stubPath);
    return testEnv;
  };
}

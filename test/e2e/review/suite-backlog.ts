import { afterEach } from '@jest/globals';
import { isClosed } from '../../../src/domain/run/view.js';
import type { TestEnvironment, TestEnvironmentOptions } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

export const POLL_SECONDS = 0.5;
export const REVIEW_DISABLED = { review: { enabled: false } };
/** Ticket fields that skip planning. The only sub-task has the ticket's title as its goal and writes `<id>.01.txt`. */
export const QUICK = { labels: ['forman', 'quick'] };

export const getPullNumber = (testEnv: TestEnvironment, id: string) =>
  Number(testEnv.readState(id).pr_url?.split('/').at(-1));

/** Cancels the runs of the stub tracker's tickets, dependants first, and waits until their tracker writes are sent. */
async function cancelOpenRuns(testEnv: TestEnvironment) {
  for (const { identifier } of testEnv.readStub().tickets.toReversed()) {
    if (!testEnv.readState(identifier)) continue;
    if (!testEnv.readState(identifier).ending) await testEnv.runCli('cancel', identifier);
    await waitUntil(() => isClosed(testEnv.readState(identifier)) && testEnv.readState(identifier).unsent_writes === 0);
  }
}

/**
 * Shares one worker and one fake GitHub between the tests of a suite. The returned function replaces the backlog with
 * `tickets`, whose ids are "<prefix>-n", and applies `settings`. Each test must use its own `prefix`. After the test, its
 * runs are cancelled and its settings are removed.
 */
export function useSuiteBacklog(options: TestEnvironmentOptions) {
  const getEnvironment = useSuiteEnvironment({ github: true, tickets: [], ...options });
  let cleanUp: (() => Promise<void>) | undefined;
  afterEach(async () => {
    await cleanUp?.();
    cleanUp = undefined;
  });
  return (prefix: string, tickets: object[], settings: object = {}) => {
    const testEnv = getEnvironment();
    const initialSettings = JSON.parse(testEnv.read('.forman/config.json'));
    const entries = tickets.map((ticket, index) => ({
      identifier: `${prefix}-${index + 1}`,
      title: `Ticket ${index + 1}`,
      labels: ['forman'],
      ...ticket,
    }));
    testEnv.write('.forman/linear-stub.json', JSON.stringify({ tickets: entries }));
    testEnv.configure(settings);
    cleanUp = async () => {
      await cancelOpenRuns(testEnv);
      const keys = Object.keys(JSON.parse(testEnv.read('.forman/config.json')));
      testEnv.configure(Object.fromEntries(keys.map((key) => [key, initialSettings[key]])));
    };
    return testEnv;
  };
}

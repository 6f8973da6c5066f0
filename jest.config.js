import { availableParallelism } from 'node:os';

/** Long test files that only `npm run test:all` runs, so that CI stays under 20 minutes on two slow cores. */
const EXTENDED_TESTS = [
  'chaos/smoke',
  'e2e/agents/limits',
  'e2e/agents/routing',
  'e2e/board/page',
  'e2e/cli/demo',
  'e2e/cli/invalid-input',
  'e2e/consistency/extended',
  'e2e/engine/corporate-network',
  'e2e/engine/authentication',
  'e2e/engine/crashes',
  'e2e/engine/deletions',
  'e2e/engine/durable-data',
  'e2e/engine/full-disk',
  'e2e/engine/lifecycle',
  'e2e/engine/outages',
  'e2e/engine/oversized-state',
  'e2e/engine/service',
  'e2e/engine/temporal-ui',
  'e2e/engine/upgrade',
  'e2e/integrations/documented-commands',
  'e2e/integrations/jira',
  'e2e/plans/budget-answer',
  'e2e/plans/files',
  'e2e/plans/run',
  'e2e/plans/sync',
  'e2e/pull/repositories',
  'e2e/push/filing',
  'e2e/review/backlog',
  'e2e/review/fork',
  'e2e/review/moving-base',
  'e2e/review/multiple-machines',
  'e2e/review/pull-request-events',
  'e2e/review/rewritten-base',
  'e2e/review/stack',
  'e2e/spending/day-cap',
  'e2e/spending/workspaces',
  'e2e/trust/sandbox',
  'e2e/verification/extended-slice',
  'integration/activities/regression-proof-runners',
  'integration/adapters/agent/contract',
  'integration/adapters/clean-tree/cargo',
  'integration/adapters/test-runner/cargo',
  'integration/adapters/test-runner/go',
  'unit/domain/run/state-size',
];

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: process.env.FORMAN_SKIP_EXTENDED_TESTS
    ? EXTENDED_TESTS.map((name) => `/test/${name}\\.test\\.ts$`)
    : [],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  // The build defines this. It is for tests that import the source.
  globals: { FORMAN_BUILD: { version: '0.0.0', id: 'source' } },
  testSequencer: '<rootDir>/test/support/sequencer.js',
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  // A guard against hangs, not a measure of speed.
  testTimeout: 120_000,
  // One more than the cores, because end-to-end tests spend part of their time waiting for timers.
  maxWorkers: Math.min(availableParallelism() + 1, 6),
  // Jest retains every ES module that it has loaded, and a large process is slow to fork.
  workerIdleMemoryLimit: '500MB',
};

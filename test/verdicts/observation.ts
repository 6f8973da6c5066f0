import type { TestEnvironment } from '../support/test-environment.js';
import type { Expectation } from './scenario.js';

/** What a user can see of one run, and the sessions that it paid for. */
export interface Observation {
  status: string;
  statusReason: string | null;
  revision: number;
  level: string | null;
  reasons: { code: string; message: string }[];
  /** `level` is `ready`, or its only reason is that the scenario runs without a sandbox. */
  isReady: boolean;
  proof: string | null;
  fixSessionCount: number;
  reviewSessionCount: number;
  isPublished: boolean;
  pullRequestBody: string | null;
}

export const READY_PATTERN = /ready for review/i;

/** Reads the run of ticket `id`. `isConfined` is false if the scenario runs without a sandbox. */
export function observeRun(testEnv: TestEnvironment, id: string, isConfined: boolean): Observation {
  const state = testEnv.readState(id);
  if (!state) throw new Error(`Ticket ${id} has no state.json, so its run did not start.`);
  const countSessions = (...roles: string[]): number =>
    testEnv.agent.getCalls().filter(({ role, ticket }) => ticket.id === id && roles.includes(role)).length;
  const reasons = state.verdict?.reasons ?? [];
  const isOnlyUnconfined = !isConfined && reasons.map(({ code }) => code).join() === 'unconfined';
  return {
    status: state.status,
    statusReason: state.status_reason,
    revision: state.revision,
    level: state.verdict?.level ?? null,
    reasons,
    isReady: state.verdict?.level === 'ready' || isOnlyUnconfined,
    proof: state.regression_proof?.status ?? null,
    fixSessionCount: countSessions('fix', 'resolve'),
    reviewSessionCount: countSessions('review'),
    isPublished: testEnv.remoteGit('branch', '--list', state.branch) !== '',
    pullRequestBody: testEnv.github?.listPulls().find(({ head }) => head === state.branch)?.body ?? null,
  };
}

/** Returns one sentence for each difference between `observation` and `expected`. */
export function findMismatches(observation: Observation, expected: Expectation): string[] {
  const mismatches: string[] = [];
  const compare = (name: string, actualValue: unknown, expectedValue: unknown): void => {
    if (expectedValue !== undefined && actualValue !== expectedValue)
      mismatches.push(`Expected ${name} to be ${expectedValue}, but it is ${actualValue}.`);
  };
  const mustBeReady = expected.defect === null;
  compare('isReady', observation.isReady, mustBeReady);
  compare('status', observation.status, mustBeReady || expected.isPublished ? 'in_review' : undefined);
  compare('isPublished', observation.isPublished, mustBeReady || expected.isPublished);
  for (const name of ['level', 'proof', 'fixSessionCount', 'reviewSessionCount'] as const)
    compare(name, observation[name], expected[name]);
  for (const code of expected.codes ?? []) {
    if (!observation.reasons.some((reason) => reason.code === code))
      mismatches.push(`The verdict lacks the code ${code}.`);
  }
  const { pullRequestBody, level } = observation;
  if (pullRequestBody !== null && READY_PATTERN.test(pullRequestBody) !== (level === 'ready'))
    mismatches.push(`The pull request's body disagrees with the level ${level}.`);
  return mismatches;
}

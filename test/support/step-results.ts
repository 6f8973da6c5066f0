import type { Run } from '../../src/domain/run/state.js';
import type {
  InspectedBranch,
  PreparedBranch,
  PublishedBranch,
  RefreshedBranch,
} from '../../src/domain/run/step-results.js';
import type { SessionReport, TaskResult } from '../../src/domain/task/session-outcome.js';
import type { PlannedTask } from '../../src/domain/task/task.js';
import type { CheckResult, Finding, Review } from '../../src/domain/verification/evidence.js';

// Activity results for reducer and workflow tests.

const BASE = { branch: 'main', commit: 'base' };

export const PULL_REQUEST = { number: 1, url: 'https://github.example/acme/app/pull/1' };
export const MAJOR_FINDING: Finding = { severity: 'major', summary: 'The retry never stops.', file: null, line: null };

export function createPreparedBranch(branch: string): PreparedBranch {
  return { kind: 'prepared', branch, base: BASE, parents: [], inheritedCommits: [] };
}

export function createRefreshedBranch(policy: Run['policy'], head: string): RefreshedBranch {
  return { kind: 'refreshed', policy, head, pushed: null, base: BASE, parents: [], conflict: null };
}

export function createPlannedTask(goal: string, fields: Partial<PlannedTask> = {}): PlannedTask {
  return { goal, dependsOn: [], files: [`${goal}.txt`], definitionOfDone: [], testPlan: [], notes: '', ...fields };
}

export function createDoneResult(commit: string): TaskResult {
  return { kind: 'done', commit, summary: '', assumptions: [] };
}

export function createBlockedResult(reason: string): TaskResult {
  return { kind: 'blocked', reason, question: null, summary: '', assumptions: [] };
}

export const QUESTION_RESULT: TaskResult = {
  kind: 'blocked',
  reason: 'Which store?',
  question: { question: 'Which store?', options: ['Redis', 'Postgres'], recommended: 'Postgres' },
  summary: '',
  assumptions: [],
};

export function createInspectedBranch(commit: string, checks: CheckResult[] = []): InspectedBranch {
  const inspection = { commit, base: BASE.commit, files: [], fileCount: 1, checks, weakened: [] };
  return { kind: 'inspected', inspection, ticket: null };
}

/** The review approves `commit` if `findings` is empty. */
export function createReview(commit: string, findings: Finding[] = []): Review {
  const verdict = findings.length > 0 ? 'changes' : 'approve';
  return { commit, verdict, summary: '', findings, criteria: [], testPlan: [] };
}

export function createPublishedBranch(commit: string): PublishedBranch {
  return {
    kind: 'published',
    commit,
    pullRequest: PULL_REQUEST,
    unavailableReason: null,
    mergeOrder: [],
    warnings: [],
  };
}

export function createSessionReport<Result>(
  outcome: SessionReport<Result>['outcome'],
  costUsd = 0,
): SessionReport<Result> {
  return { outcome, costUsd, sessionId: null };
}

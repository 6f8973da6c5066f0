import { type Redactor, redactJson } from '../../domain/secrets.js';
import type { Activities } from '../types.js';

type RedactionRule = 'redact' | 'keep';

/** The fields of every member of the union `Result`. A string or an array has none. */
type ResultField<Result> = Result extends readonly unknown[] ? never : Result extends object ? keyof Result : never;

/** A rule for each field of `Result`, or one rule for a result without fields. */
export type RedactionPolicy<Result> = [ResultField<Result>] extends [never]
  ? RedactionRule
  : Record<ResultField<Result>, RedactionRule>;

const OUTAGE = { kind: 'keep', reason: 'redact', retryAt: 'keep' } as const;
const WRITE_RESULT = { warnings: 'redact', failure: 'redact' } as const;
const SESSION_REPORT = {
  outcome: 'keep',
  costUsd: 'keep',
  costEstimated: 'keep',
  usage: 'keep',
  sessionId: 'keep',
  failedAttempt: 'keep',
  notes: 'redact',
} as const;

/**
 * Results are stored in the workflow history, so a field that can quote a service or git is `redact`. A field is `keep`
 * if it holds identifiers, which redaction could corrupt, or text that was redacted where it was read. A result field
 * without a rule is a type error.
 */
export const REDACTION_POLICIES: {
  [Name in keyof Activities]: RedactionPolicy<Awaited<ReturnType<Activities[Name]>>>;
} = {
  prepareBranch: {
    ...OUTAGE,
    branch: 'keep',
    preferredBranch: 'keep',
    base: 'keep',
    parents: 'keep',
    inheritedCommits: 'redact',
  },
  refreshBranch: {
    ...OUTAGE,
    policy: 'keep',
    head: 'keep',
    pushed: 'keep',
    base: 'keep',
    parents: 'keep',
    conflict: 'keep',
    branch: 'keep',
    isBaseUpdate: 'keep',
    taskCommits: 'keep',
    skippedTaskCommits: 'keep',
    handBack: 'keep',
    event: 'keep',
  },
  planTasks: SESSION_REPORT,
  splitGoal: SESSION_REPORT,
  runTask: SESSION_REPORT,
  reviewBranch: SESSION_REPORT,
  startGoalPlan: { ...OUTAGE, children: 'redact', warnings: 'redact' },
  inspectBranch: { ...OUTAGE, commit: 'keep', conflictingBase: 'keep', inspection: 'keep', ticket: 'redact' },
  runTestPlan: 'keep',
  publishBranch: {
    ...OUTAGE,
    commit: 'keep',
    pullRequest: 'keep',
    unavailableReason: 'redact',
    mergeOrder: 'keep',
    warnings: 'redact',
    event: 'keep',
    cause: 'keep',
    output: 'redact',
  },
  mergeIntoMilestone: OUTAGE,
  sendTrackerWrites: { ...WRITE_RESULT, settledCount: 'keep', isLastAttempt: 'keep' },
  cleanUpRun: 'keep',
  pollPlan: { outline: 'keep', rules: 'keep', dayCap: 'keep', errors: 'redact', reports: 'keep' },
  prepareMemberRuns: { kind: 'keep', runs: 'keep', existingKeys: 'keep' },
  pollExternalState: { pollMs: 'keep', errors: 'redact' },
  pickTickets: { tickets: 'keep', pauseReason: 'redact', pauseCause: 'keep', exhausted: 'keep', waiting: 'keep' },
  fileTickets: { ...WRITE_RESULT, created: 'keep' },
  withdrawTickets: { ...WRITE_RESULT, created: 'keep' },
};

/** Applies `policy` to `result`. A field that the type does not declare is redacted. */
export function redactResult<Result>(result: Result, policy: RedactionPolicy<Result>, redact: Redactor): Result {
  const rules: RedactionRule | Partial<Record<string, RedactionRule>> = policy;
  if (typeof rules === 'string') return rules === 'keep' ? result : redactJson(result, redact);
  const entries = Object.entries(result as object).map(([field, value]) => [
    field,
    rules[field] === 'keep' ? value : redactJson(value, redact),
  ]);
  return Object.fromEntries(entries) as Result;
}

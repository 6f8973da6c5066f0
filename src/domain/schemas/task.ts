import * as z from 'zod/mini';
import type { Task } from '../task/task.js';
import { type Inspection, PROOF_STATUSES, type Review, TEST_OUTCOMES } from '../verification/evidence.js';
import { flag, number, numberOrNull, type Schema, taskStatusSchema, text, textList, textOrNull } from './common.js';

const roleSchema = z.enum(['build', 'fix', 'resolve']);

export const taskSchema: Schema<Task> = z.lazy(() =>
  z.object({
    id: text,
    role: roleSchema,
    goal: text,
    files: textList,
    definitionOfDone: textList,
    testPlan: textList,
    notes: text,
    dependsOn: textList,
    status: taskStatusSchema,
    merge: textOrNull,
    requested: z.optional(flag),
    isSkipped: z.optional(flag),
    userChanges: z.optional(z.enum(['partial', 'complete'])),
    attempts: number,
    failures: number,
    conflicts: number,
    reason: textOrNull,
    ranOutOfTurns: flag,
    guidance: textList,
    log: textOrNull,
    assumptions: textList,
    commit: textOrNull,
    startedAt: textOrNull,
    finishedAt: textOrNull,
    sessionId: textOrNull,
    costUsd: numberOrNull,
  }),
);

export const inspectionSchema: Schema<Inspection> = z.lazy(() =>
  z.object({
    commit: text,
    base: text,
    files: z.array(z.object({ path: text, oldPath: z.optional(text), added: number, removed: number })),
    fileCount: number,
    lineTotals: z.optional(z.object({ added: number, removed: number })),
    checks: z.array(
      z.object({
        command: text,
        passed: flag,
        commit: text,
        ms: number,
        output: text,
        failsOnBase: flag,
        isSetup: z.optional(flag),
        isFlaky: z.optional(flag),
        baseComparison: z.optional(
          z.object({ method: z.enum(['test', 'output', 'check']), newFailures: textList, knownFailures: textList }),
        ),
      }),
    ),
    weakened: textList,
    target: z.optional(z.object({ branch: text, commit: text })),
    regressionProof: z.optional(
      z.object({
        status: z.enum(PROOF_STATUSES),
        tests: textList,
        cases: z.array(
          z.object({ file: text, name: textOrNull, before: z.enum(TEST_OUTCOMES), after: z.enum(TEST_OUTCOMES) }),
        ),
        explanation: text,
      }),
    ),
    skippedMemberTasks: z.optional(z.array(z.object({ id: text, role: roleSchema, goal: text }))),
    unexpectedFiles: z.optional(z.object({ count: number, examples: textList })),
  }),
);

export const reviewSchema: Schema<Review> = z.lazy(() =>
  z.object({
    commit: text,
    verdict: z.enum(['approve', 'changes']),
    summary: text,
    findings: z.array(
      z.object({
        severity: z.enum(['blocker', 'major', 'minor']),
        summary: text,
        file: textOrNull,
        line: numberOrNull,
      }),
    ),
    criteria: z.array(
      z.object({
        criterion: text,
        met: z.nullable(flag),
        evidence: text,
        basis: z.optional(z.enum(['test', 'code', 'none'])),
      }),
    ),
    isRefactor: z.optional(flag),
    base: z.optional(text),
    ticketRevision: z.optional(number),
    testPlan: z.array(
      z.object({
        step: text,
        cost: z.enum(['free', 'paid', 'do-not-run']),
        estimateUsd: numberOrNull,
        command: textOrNull,
        result: z.nullable(z.object({ passed: flag, output: text })),
      }),
    ),
  }),
);

import * as z from 'zod/mini';
import { RESUME_EFFECTS } from '../run/actions.js';
import { RUN_STAGES } from '../run/stage.js';
import { RUN_ACTIONS } from '../run/state.js';
import type { TaskView } from '../run/task-view.js';
import type { RunView } from '../run/view.js';
import { PROOF_STATUSES, VERDICT_LEVELS } from '../verification/evidence.js';
import { VERDICT_CODES } from '../verification/verdict.js';
import {
  decisionSchema,
  flag,
  haltStatusSchema,
  number,
  numberOrNull,
  type Schema,
  taskStatusSchema,
  text,
  textList,
  textOrNull,
  trackerKindSchema,
  waitSchema,
} from './common.js';
import { usageRowSchema } from './usage.js';

const taskViewSchema: Schema<TaskView> = z.object({
  id: text,
  goal: text,
  status: taskStatusSchema,
  depends_on: textList,
  blocked_reason: textOrNull,
  log: textOrNull,
  started_at: textOrNull,
  finished_at: textOrNull,
  session_id: textOrNull,
  cost_usd: numberOrNull,
  attempts: number,
  commit: textOrNull,
  skipped: z.optional(flag),
  can_skip: z.optional(flag),
});

export const runViewSchema: Schema<RunView> = z.object({
  version: number,
  workflow_id: text,
  run_key: text,
  revision: number,
  ticket: text,
  title: text,
  status: z.enum(['pulled', 'in_progress', 'in_review', 'blocked', 'failed', 'done', 'cancelled']),
  stage: z.enum(RUN_STAGES),
  status_reason: textOrNull,
  next_step: text,
  verdict: z.nullable(
    z.object({
      level: z.enum(VERDICT_LEVELS),
      reasons: z.array(z.object({ code: z.enum(VERDICT_CODES), message: text })),
    }),
  ),
  regression_proof: z.nullable(z.object({ status: z.enum(PROOF_STATUSES), tests: textList })),
  rechecking: flag,
  refreshing: flag,
  branch: text,
  pulled_at: text,
  pr_url: textOrNull,
  subtasks: z.array(taskViewSchema),
  fixes: z.array(taskViewSchema),
  phase: z.enum(['prepare', 'plan', 'build', 'verify', 'publish', 'gate', 'closed']),
  tracker: trackerKindSchema,
  host: text,
  base: textOrNull,
  stacked_on: textList,
  conflicts_with: textList,
  merge_order: textList,
  cost_usd: number,
  own_cost_usd: number,
  cost_estimated: flag,
  usage: z.array(usageRowSchema),
  budget_usd: number,
  halt: z.nullable(z.object({ status: haltStatusSchema, reason: text, paused: flag, since: text })),
  takeover: z.optional(z.object({ task: textOrNull, path: text, since: text })),
  stopping: flag,
  ending: flag,
  merged: flag,
  outcome: textOrNull,
  actions: z.array(z.enum(RUN_ACTIONS)),
  resume_effect: z.nullable(z.enum(RESUME_EFFECTS)),
  decisions: z.array(decisionSchema),
  waiting: z.array(waitSchema),
  unsent_writes: number,
  tracker_unreachable: flag,
  notes: textList,
});

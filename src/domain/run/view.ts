import { addChoices } from '../decision/choices.js';
import type { Decision } from '../decision/decision.js';
import { selectQuestions } from '../decision/decision.js';
import { type Cost, NO_COST } from '../plan/costs.js';
import { createCostRow, groupUsageByRole, toUsageRow, type UsageRow } from '../spending/usage-view.js';
import { roundUsd } from '../text.js';
import type { TrackerKind } from '../ticket/ticket.js';
import type { RegressionProof } from '../verification/evidence.js';
import { summarizeVerification } from '../verification/summary.js';
import { assessRun, type Verdict } from '../verification/verdict.js';
import { getAvailableActions, getResumeEffect, type ResumeEffect } from './actions.js';
import { describeNextStep } from './describe-next-step.js';
import { getRunWorkflowId } from './identifiers.js';
import { summarizeProposal } from './plan-text.js';
import { isRechecking } from './recheck.js';
import type { Wait } from './regions.js';
import {
  getPullRequest,
  getReportedOutboxFailure,
  getRunBudget,
  getRunOutcome,
  getRunStatus,
  isAwaitingReview,
  isRefreshPending,
  isRunClosed,
  isRunHalted,
  isRunOpen,
  isRunPaused,
  isShipped,
} from './selectors.js';
import { getPublicPhase, getRunStage, type PublicPhase, type RunStage } from './stage.js';
import type { Run, RunAction, RunStatus } from './state.js';
import { type TakeoverView, toTakeoverView } from './takeover.js';
import { type TaskView, toTaskView } from './task-view.js';

/** The version of the format of `state.json`. Fields may be added without changing it. */
const VIEW_VERSION = 1;

export interface HaltView {
  status: 'blocked' | 'failed';
  reason: string;
  paused: boolean;
  since: string;
}

export type ProofView = Pick<RegressionProof, 'status' | 'tests'>;

/** A run as every front end shows it. This is also the format of `state.json`. */
export interface RunView {
  version: number;
  workflow_id: string;
  run_key: string;
  revision: number;
  ticket: string;
  title: string;
  status: RunStatus;
  /** The state to show to the user. It refines `status`, in which a paused run is `blocked`. */
  stage: RunStage;
  /** The open question, blocker or outage that the run waits for, or why it ended. */
  status_reason: string | null;
  /** What forman does next, or what it waits for from whom. It names no command, so every front end can show it. */
  next_step: string;
  /** Null before the first verification. */
  verdict: Verdict | null;
  /** Null until the checks have added no failure. */
  regression_proof: ProofView | null;
  /** The run is in review, and its checks are running again because its base or its branch has moved. */
  rechecking: boolean;
  /** The run is in review, and reads its branch and pull request again, which may change its verdict or end it. */
  refreshing: boolean;
  branch: string;
  pulled_at: string;
  pr_url: string | null;
  subtasks: TaskView[];
  fixes: TaskView[];
  phase: PublicPhase;
  tracker: TrackerKind;
  host: string;
  base: string | null;
  stacked_on: string[];
  conflicts_with: string[];
  merge_order: string[];
  /** Includes running sessions. For a goal or a milestone it includes its tickets, which have views of their own. */
  cost_usd: number;
  /** The cost of its own sessions, which `budget_usd` limits. A total over several runs adds this field. */
  own_cost_usd: number;
  /** Part of the cost was estimated from token counts. */
  cost_estimated: boolean;
  /** Sessions, tokens and cost by role. The costs add up to `cost_usd`. */
  usage: UsageRow[];
  budget_usd: number;
  halt: HaltView | null;
  /** Present while the user has taken the run over. */
  takeover?: TakeoverView;
  /** The run is halted, and its last step has not stopped yet. */
  stopping: boolean;
  /** The run has an outcome. It may still be stopping its agents. */
  ending: boolean;
  merged: boolean;
  /** Why it ended, or why it was published without a pull request. */
  outcome: string | null;
  /** The commands that the run accepts and that would have an effect. */
  actions: RunAction[];
  /** Null unless `actions` includes `resume`. */
  resume_effect: ResumeEffect | null;
  decisions: Decision[];
  waiting: Wait[];
  unsent_writes: number;
  /** Every unsent write has been attempted, and the tracker did not accept it. */
  tracker_unreachable: boolean;
  notes: string[];
}

/** A decision as the inbox lists it. Only a review request has the added fields. */
export type InboxEntry = Decision & Partial<Pick<RunView, 'verdict' | 'regression_proof'>>;

function toHaltView(run: Run): HaltView | null {
  const { blocker, pause } = run;
  if (blocker.kind !== 'none')
    return { status: blocker.status, reason: blocker.reason, paused: isRunPaused(run), since: blocker.since };
  return pause.kind === 'none' ? null : { status: 'blocked', reason: 'Paused.', paused: true, since: pause.since };
}

function getStatusReason(run: Run): string | null {
  if (isRunClosed(run)) return getRunOutcome(run)?.reason ?? null;
  const [decision] = selectQuestions(run);
  if (decision) return decision.kind === 'plan' ? summarizeProposal(run) : decision.question;
  if (run.blocker.kind !== 'none') return run.blocker.reason;
  return getWaits(run)[0]?.reason ?? null;
}

function getVerdict(run: Run): Verdict | null {
  if (!run.inspection) return null;
  const { level, reasons } = assessRun(run);
  return { level, reasons };
}

function toProofView(run: Run): ProofView | null {
  const proof = summarizeVerification(run).regressionProof;
  return proof && { status: proof.status, tests: proof.tests };
}

function getWaits(run: Run): Wait[] {
  const failure = getReportedOutboxFailure(run);
  const waits: Wait[] = run.wait ? [run.wait] : [];
  if (failure) waits.push({ on: 'tracker', reason: failure.reason, since: failure.since, until: failure.retryAt });
  return waits;
}

/** `ticketCost` is the cost of the tickets of a goal or a milestone. */
export function toRunView(run: Run, ticketCost: Cost = NO_COST): RunView {
  const { outbox, pullRequest } = run;
  const cost = {
    cost_usd: roundUsd(run.costUsd + ticketCost.usd),
    own_cost_usd: roundUsd(run.costUsd),
    cost_estimated: run.costEstimated || ticketCost.isEstimated,
  };
  const ticketRow = createCostRow('tickets', ticketCost.usd, ticketCost.isEstimated);
  return {
    version: VIEW_VERSION,
    workflow_id: getRunWorkflowId(run.repo, run.ticket.id),
    run_key: run.key,
    revision: run.revision,
    ticket: run.ticket.id,
    title: run.ticket.title,
    status: getRunStatus(run),
    stage: getRunStage(run),
    status_reason: getStatusReason(run),
    next_step: describeNextStep(run),
    verdict: getVerdict(run),
    regression_proof: toProofView(run),
    rechecking: isRechecking(run) && isRunOpen(run) && !isRunHalted(run),
    refreshing: isAwaitingReview(run) && isRefreshPending(run) && isRunOpen(run) && !isRunHalted(run) && !run.wait,
    branch: run.branch,
    pulled_at: run.pulledAt,
    pr_url: getPullRequest(run)?.url ?? null,
    subtasks: run.tasks.filter((task) => task.role === 'build').map((task) => toTaskView(run, task)),
    fixes: run.tasks.filter((task) => task.role !== 'build').map((task) => toTaskView(run, task)),
    phase: getPublicPhase(run),
    tracker: run.tracker,
    host: run.host,
    base: run.base?.branch ?? null,
    stacked_on: run.parents.map((parent) => parent.ticket),
    conflicts_with: run.mergeOrder.filter((id) => id !== run.ticket.id),
    merge_order: run.mergeOrder,
    ...cost,
    usage: groupUsageByRole([...(run.usage ?? []).map(toUsageRow), ticketRow], cost),
    budget_usd: getRunBudget(run),
    halt: toHaltView(run),
    takeover: toTakeoverView(run),
    stopping: isRunHalted(run) && run.activeStep !== null,
    ending: !isRunOpen(run),
    merged: isShipped(run),
    outcome: getRunOutcome(run)?.reason ?? (pullRequest.kind === 'unavailable' ? pullRequest.reason : null),
    actions: getAvailableActions(run),
    resume_effect: getResumeEffect(run),
    decisions: run.decisions.map(addChoices),
    waiting: getWaits(run),
    unsent_writes: run.pendingWrites.length,
    tracker_unreachable:
      outbox.kind === 'backingOff' && outbox.failure.isReported && outbox.attemptedWrites === run.counters.writes,
    notes: run.notes,
  };
}

export function createReviewEntry(decision: Decision, { verdict, regression_proof }: RunView): InboxEntry {
  return { ...decision, verdict, regression_proof };
}

/** The decisions to present to the user: the open questions, or else the review request unless the run is halted. */
export function selectInboxDecisions(view: RunView): InboxEntry[] {
  if (view.ending) return [];
  const questions = selectQuestions(view);
  if (questions.length > 0 || view.stage !== 'in_review') return questions;
  return view.decisions.map((decision) => createReviewEntry(decision, view));
}

/** The verdict to display. It is null unless the run is in review: in any other stage, it is about earlier work. */
export function getReviewVerdict({
  stage,
  verdict,
  ending,
}: Pick<RunView, 'stage' | 'verdict'> & Partial<Pick<RunView, 'ending'>>): Verdict | null {
  return stage === 'in_review' && !ending ? verdict : null;
}

export function isClosed({ phase }: Pick<RunView, 'phase'>): boolean {
  return phase === 'closed';
}

/** The run has an outcome, and is still stopping its agents. */
export function isClosing(view: Pick<RunView, 'phase' | 'ending'>): boolean {
  return view.ending && !isClosed(view);
}

export function isHalted({ status }: Pick<RunView, 'status'>): boolean {
  return status === 'blocked' || status === 'failed';
}

export function isWorking({ status }: Pick<RunView, 'status'>): boolean {
  return status === 'pulled' || status === 'in_progress';
}

/** The run makes no more progress by itself, and its tracker writes were sent unless the tracker is unreachable. */
export function isSettled(view: RunView): boolean {
  if (isWorking(view) || isClosing(view) || view.stopping || view.rechecking || view.refreshing) return false;
  const hasPendingDeadline = !view.halt?.paused && view.decisions.some(({ deadline }) => deadline !== null);
  return !hasPendingDeadline && (view.unsent_writes === 0 || view.tracker_unreachable);
}

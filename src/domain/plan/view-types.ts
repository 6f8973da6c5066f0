import type { Decision } from '../decision/decision.js';
import type { Verdict } from '../verification/verdict.js';
import type { ItemStatus, PlanProgress } from './item-status.js';
import type { Milestone, PlanTicket } from './plan.js';
import type { PlanStatus } from './state.js';

/** `run` starts a plan that is not running. */
export type PlanAction = 'run' | 'cancel';

export interface CostView {
  cost_usd: number;
  /** Part of the cost was estimated from token counts. */
  cost_estimated: boolean;
}

interface ItemView extends CostView {
  status: ItemStatus;
  /** The ticket id of its run, once it has one. */
  run: string | null;
  /** Why it waits or has stopped. Always set if it is `blocked` or `cancelled`. */
  reason: string | null;
}

/** Its cost includes that of its tickets. */
export interface MilestoneView extends Milestone, ItemView {
  progress: PlanProgress;
  pr_url: string | null;
  branch: string | null;
  /** Null unless its run is in review. */
  verdict: Verdict | null;
}

export type TicketView = Pick<PlanTicket, 'id' | 'title' | 'milestone' | 'dependsOn' | 'needsPerson' | 'points'> &
  ItemView;

/** A plan as every front end shows it. */
export interface PlanView extends CostView {
  slug: string;
  title: string;
  /** A `draft` has never been run. */
  status: PlanStatus | 'draft';
  /** Why it waits or has stopped. Null only for a valid draft, and while it progresses with nothing to wait for. */
  status_reason: string | null;
  /** What forman does next, or what it waits for from whom. It names no command. */
  next_step: string;
  /** The commands that would have an effect. */
  actions: PlanAction[];
  progress: PlanProgress;
  /** The budget that applies from now on, which for a cancelled plan is that of a restart. */
  budget_usd: number;
  /** The goal ticket that it was split from. */
  goal: string | null;
  milestones: MilestoneView[];
  tickets: TicketView[];
  /** Ticket ids, first to last. */
  criticalPath: string[];
  /** Plan-level decisions only. The decisions of its runs are in the run views. */
  decisions: Decision[];
  /** Validation errors in the plan files. */
  faults: string[];
  notes: string[];
}

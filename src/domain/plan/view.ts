import { addChoices } from '../decision/choices.js';
import { getReviewVerdict, type RunView } from '../run/view.js';
import { roundUsd } from '../text.js';
import { type Cost, NO_COST, sumCosts, withLatestCosts } from './costs.js';
import { createReasonContext, describeMilestone, describeTicket, type ReasonContext } from './describe-item.js';
import { explainPlan } from './describe-plan.js';
import {
  countProgress,
  findMilestone,
  getMilestoneStatus,
  getTicketStatus,
  type ItemStatus,
  type PlanProgress,
} from './item-status.js';
import {
  describeValidationError,
  findCriticalPath,
  type Milestone,
  type Plan,
  type PlanValidationError,
} from './plan.js';
import {
  describeDeferral,
  getMilestoneTickets,
  getPlanBudget,
  getPlanCost,
  getPlanStatus,
  isPlanCostEstimated,
  isPlanOpen,
} from './selectors.js';
import type { PlanState } from './state.js';
import type { CostView, MilestoneView, PlanAction, PlanView, TicketView } from './view-types.js';

export type { ItemStatus, MilestoneView, PlanAction, PlanProgress, PlanView, TicketView };

export interface PlanViewInput {
  slug: string;
  plan: Plan;
  /** Null if the plan has never been run. */
  state: PlanState | null;
  validationErrors: PlanValidationError[];
  /** Applies if the plan's files set no budget. */
  defaultBudgetUsd: number;
  /** Replaces every other budget. */
  requestedBudgetUsd?: number;
  findRunView(ticketId: string): RunView | null;
}

const toCostView = ({ usd, isEstimated }: Cost): CostView => ({ cost_usd: roundUsd(usd), cost_estimated: isEstimated });

function toTicketViews(plan: Plan, context: ReasonContext | null): TicketView[] {
  const members = new Map(context?.plan.tickets.map((member) => [member.id, member]));
  return plan.tickets.map((ticket) => {
    const { id, title, milestone, dependsOn, needsPerson, points } = ticket;
    const member = members.get(id);
    const status = getTicketStatus(context?.plan ?? null, ticket, member);
    return {
      ...{ id, title, milestone, dependsOn, needsPerson, points, status },
      run: member?.key ? member.run : null,
      reason: context && member ? describeTicket(context, member, status) : null,
      ...toCostView(member ? sumCosts([member]) : NO_COST),
    };
  });
}

function toMilestoneView(milestone: Milestone, tickets: TicketView[], context: ReasonContext | null): MilestoneView {
  const progress = countProgress(tickets.filter((ticket) => ticket.milestone === milestone.id));
  const member = context && findMilestone(context.plan, milestone.id);
  const runView = member?.key ? context?.findRunView(member.run) : null;
  const common = {
    ...milestone,
    progress,
    run: member?.key ? member.run : null,
    pr_url: runView?.pr_url ?? null,
    branch: runView?.branch ?? null,
    verdict: runView ? getReviewVerdict(runView) : null,
  };
  if (!context || !member) {
    const status = progress.total > 0 && progress.todo === 0 ? 'done' : 'todo';
    return { ...common, status, reason: null, ...toCostView(NO_COST) };
  }
  const status = getMilestoneStatus(context.plan, member);
  const cost = sumCosts([member, ...getMilestoneTickets(context.plan, member)]);
  return { ...common, status, reason: describeMilestone(context, member, status), ...toCostView(cost) };
}

function getActions(state: PlanState | null, milestones: MilestoneView[], isValid: boolean): PlanAction[] {
  if (state && isPlanOpen(state)) return ['cancel'];
  // A goal's plan is restarted through its ticket.
  if (state?.goal || !isValid) return [];
  const isDone = state !== null && getPlanStatus(state) === 'done';
  return !isDone || milestones.some(({ status }) => status === 'todo') ? ['run'] : [];
}

/** The files and the settings may have changed since the workflow last read them. */
function getCurrentBudget({ plan, state, defaultBudgetUsd }: PlanViewInput, actions: PlanAction[]): number {
  const configuredUsd = plan.budgetUsd ?? defaultBudgetUsd;
  if (!state) return configuredUsd;
  const isFinal = !isPlanOpen(state) && !actions.includes('run');
  if (isFinal) return getPlanBudget(state);
  const { chosenBudget } = state;
  return chosenBudget && (chosenBudget.insteadOf ?? configuredUsd) === configuredUsd ? chosenBudget.usd : configuredUsd;
}

export function toPlanView(input: PlanViewInput): PlanView {
  const { slug, plan, validationErrors } = input;
  const runViews = new Map<string, RunView | null>();
  const findRunView = (ticketId: string): RunView | null => {
    if (!runViews.has(ticketId)) runViews.set(ticketId, input.findRunView(ticketId));
    return runViews.get(ticketId) ?? null;
  };
  const state = input.state && withLatestCosts(input.state, findRunView);
  const context = state && createReasonContext(state, findRunView);
  const tickets = toTicketViews(plan, context);
  const milestones = plan.milestones.map((milestone) => toMilestoneView(milestone, tickets, context));
  const actions = getActions(state, milestones, validationErrors.length === 0);
  const remainingTickets = tickets.filter(({ status }) => status !== 'dropped');
  const workflowErrors = state && isPlanOpen(state) ? state.errors : [];
  const view = {
    slug,
    title: plan.title,
    status: state ? getPlanStatus(state) : ('draft' as const),
    actions,
    progress: countProgress(tickets),
    ...toCostView(state ? { usd: getPlanCost(state), isEstimated: isPlanCostEstimated(state) } : NO_COST),
    budget_usd: input.requestedBudgetUsd ?? getCurrentBudget(input, actions),
    goal: state?.goal?.ticket ?? null,
    milestones,
    tickets,
    criticalPath: findCriticalPath(milestones, remainingTickets),
    decisions: state?.decisions.map(addChoices) ?? [],
    faults: [...new Set([...validationErrors.map(describeValidationError), ...workflowErrors])],
    notes: state ? [state.notes, describeDeferral(state) ?? []].flat() : [],
  };
  return { ...view, ...explainPlan(state, view) };
}

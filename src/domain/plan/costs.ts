import type { PlanMember, PlanState, TicketMember } from './state.js';

export interface Cost {
  usd: number;
  isEstimated: boolean;
}

/** The fields of a run's view that give its cost. */
interface RunCost {
  run_key: string;
  own_cost_usd: number;
  cost_estimated: boolean;
}

export const NO_COST: Cost = { usd: 0, isEstimated: false };

/** The cost of the runs of `members`, including the cancelled runs that a ticket had before its current one. */
export function sumCosts(members: (PlanMember & Pick<TicketMember, 'sunkUsd'>)[]): Cost {
  return {
    usd: members.reduce((sum, { costUsd, sunkUsd = 0 }) => sum + costUsd + sunkUsd, 0),
    isEstimated: members.some(({ costEstimated }) => costEstimated),
  };
}

/**
 * Returns `plan` with the cost of each member that is not done read from its run. A report lags behind the run, and a
 * cancelled run records its last session after the plan's workflow has ended.
 */
export function withLatestCosts(plan: PlanState, findRunView: (ticketId: string) => RunCost | null): PlanState {
  const updateCost = <Member extends PlanMember>(member: Member): Member => {
    const view = member.key && member.stage !== 'done' ? findRunView(member.run) : null;
    if (!view || view.run_key !== member.key || view.own_cost_usd <= member.costUsd) return member;
    return { ...member, costUsd: view.own_cost_usd, costEstimated: view.cost_estimated };
  };
  return { ...plan, milestones: plan.milestones.map(updateCost), tickets: plan.tickets.map(updateCost) };
}

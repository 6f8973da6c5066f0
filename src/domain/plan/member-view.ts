import { getRunOutcome, isMilestone } from '../run/selectors.js';
import type { Run } from '../run/state.js';
import { type RunView, toRunView } from '../run/view.js';
import { type Cost, NO_COST, sumCosts, withLatestCosts } from './costs.js';
import { getMemberTicketStatus } from './item-status.js';
import { getMilestoneTickets } from './selectors.js';
import type { PlanState } from './state.js';

/** `previous` is the run's last view. It keeps what a restarted or archived `plan` no longer records. */
export interface MemberViewSource {
  plan: PlanState | null;
  previous: RunView | null;
  findRunView(ticketId: string): RunView | null;
}

/** True for a milestone, and for a ticket that was merged into one. */
export function isViewDerivedFromPlan(run: Run): boolean {
  return isMilestone(run) || (run.membership !== null && getRunOutcome(run)?.status === 'done');
}

function getTicketCost({ key }: Run, { plan, previous, findRunView }: MemberViewSource): Cost {
  const milestone = plan?.milestones.find((member) => member.key === key);
  const milestonePlan = plan && milestone && { ...plan, milestones: [], tickets: getMilestoneTickets(plan, milestone) };
  const cost = milestonePlan ? sumCosts(withLatestCosts(milestonePlan, findRunView).tickets) : NO_COST;
  if (previous?.run_key !== key) return cost;
  const previousUsd = previous.cost_usd - previous.own_cost_usd;
  return previousUsd > cost.usd ? { usd: previousUsd, isEstimated: previous.cost_estimated } : cost;
}

function isWorkCancelled({ key }: Run, { plan, previous }: MemberViewSource): boolean {
  const ticket = plan?.tickets.find((member) => member.key === key);
  if (plan && ticket) return getMemberTicketStatus(plan, ticket) === 'cancelled';
  return previous?.run_key === key && previous.status === 'cancelled';
}

/** A milestone's view includes the cost of its tickets. A ticket that was merged into a cancelled one is cancelled. */
export function toMemberRunView(run: Run, source: MemberViewSource): RunView {
  if (isMilestone(run)) return toRunView(run, getTicketCost(run, source));
  const { lifecycle, membership } = run;
  if (lifecycle.kind === 'open' || !isWorkCancelled(run, source)) return toRunView(run);
  const reason = `It was merged into ${membership?.targetMilestone?.branch}, whose run was then cancelled.`;
  return toRunView({ ...run, lifecycle: { ...lifecycle, outcome: { status: 'cancelled', reason, merged: false } } });
}

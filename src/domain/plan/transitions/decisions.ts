import { CANCEL, type Decision, parseAmount } from '../../decision/decision.js';
import { type ResolvedAnswer, resolveAnswer } from '../../decision/resolve-answer.js';
import { formatUsd, joinParagraphs } from '../../text.js';
import { addNote } from '../../versioned-state.js';
import {
  DONE_BY_HAND,
  DROP,
  findPlanDecision,
  HAND_TO_AGENT,
  type PlanCommand,
  validatePlanCommand,
} from '../commands.js';
import { needsAnswer, selectReadyTickets } from '../schedule.js';
import {
  getConfiguredBudget,
  getMembers,
  getPlanBudget,
  getPlanCost,
  isOverBudget,
  isPlanCostEstimated,
  isPlanOpen,
} from '../selectors.js';
import type { PlanDraft, TicketMember } from '../state.js';
import { endPlan } from './members.js';

type DecisionRequest = Pick<Decision, 'ticket' | 'kind' | 'question' | 'options' | 'task'>;

function createTicketRequest(plan: PlanDraft, ticket: TicketMember): DecisionRequest {
  const branch = plan.milestones.find(({ id }) => id === ticket.milestone)?.branch;
  const question = joinParagraphs(
    ticket.cancelled ? `The run of ${ticket.run} was cancelled, and its plan still wants it.` : ticket.question,
    `Any other answer goes to an agent with the ticket. If you do it by hand, put your commits on ${branch} first.`,
  );
  return {
    ticket: ticket.run,
    kind: 'question',
    question,
    options: [HAND_TO_AGENT, DONE_BY_HAND, DROP],
    task: ticket.id,
  };
}

function createBudgetRequest(plan: PlanDraft): DecisionRequest {
  const costUsd = getPlanCost(plan);
  const budgetUsd = getPlanBudget(plan);
  const cost = formatUsd(costUsd, isPlanCostEstimated(plan));
  return {
    ticket: plan.slug,
    kind: 'budget',
    question: `The budget of the plan ${plan.slug}, ${formatUsd(budgetUsd)}, is spent (${cost} so far).`,
    options: [`raise to $${Math.ceil(costUsd + budgetUsd)}`, CANCEL],
    task: null,
  };
}

/** Opens the decisions that are now needed, and withdraws those that an edit has made unnecessary. */
export function updateDecisions(plan: PlanDraft, now: string): void {
  const requests = selectReadyTickets(plan)
    .filter(needsAnswer)
    .map((ticket) => createTicketRequest(plan, ticket));
  const hasWaitingMembers = getMembers(plan).some(({ stage }) => stage === 'todo' || stage === 'pausedByPlan');
  if (hasWaitingMembers && isOverBudget(plan)) requests.push(createBudgetRequest(plan));
  const previous = [...plan.decisions, ...(plan.suspendedDecisions ?? [])];
  const decisionsByTask = new Map(previous.map((decision) => [decision.task, decision]));
  plan.decisions = (isPlanOpen(plan) ? requests : []).map((request) => {
    const candidate = decisionsByTask.get(request.task);
    decisionsByTask.delete(request.task);
    // An edited question gets a new id, so that an answer to the old text does not reach it.
    const existing = request.kind === 'budget' || candidate?.question === request.question ? candidate : undefined;
    const id = existing?.id ?? `${request.ticket}:p${++plan.counters.decisions}`;
    return { ...request, id, recommended: null, deadline: null, askedAt: existing?.askedAt ?? now };
  });
  const suspended = plan.tickets.filter(needsAnswer).flatMap(({ id }) => decisionsByTask.get(id) ?? []);
  if (suspended.length > 0) plan.suspendedDecisions = suspended;
  else delete plan.suspendedDecisions;
}

function applyAnswer(plan: PlanDraft, decision: Decision, { action, text }: ResolvedAnswer): void {
  const ticket = plan.tickets.find(({ id }) => id === decision.task);
  plan.decisions = plan.decisions.filter(({ id }) => id !== decision.id);
  if (action === 'cancel') endPlan(plan, 'cancelled');
  else if (action === 'raise')
    plan.chosenBudget = { usd: parseAmount(text) ?? 0, insteadOf: getConfiguredBudget(plan) };
  else if (ticket && (action === 'done' || action === 'drop')) ticket.stage = action === 'drop' ? 'dropped' : 'done';
  else if (ticket) {
    ticket.cancelled = false;
    ticket.answer = action === 'delegate' ? (ticket.answer ?? '') : text;
  }
}

/** An invalid command changes only the notes. An Update rejects it earlier, but a signal has no reply. */
export function applyPlanCommand(plan: PlanDraft, command: PlanCommand): void {
  // A client waits for a later revision, even if the command changes nothing else.
  plan.revision++;
  const rejection = validatePlanCommand(plan, command);
  if (rejection) return addNote(plan, `The ${command.kind} command was rejected: ${rejection.message}`);
  switch (command.kind) {
    case 'reload':
      if (command.budgetUsd) plan.chosenBudget = { usd: command.budgetUsd, insteadOf: null };
      return;
    case 'answer': {
      const decision = findPlanDecision(plan, command);
      const answer = decision && resolveAnswer(decision, command);
      if (answer) applyAnswer(plan, decision, answer);
      return;
    }
    case 'cancel':
      return endPlan(plan, 'cancelled');
  }
}

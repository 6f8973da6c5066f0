import { addNote } from '../../versioned-state.js';
import type { PlanPollResult } from '../events.js';
import { getMemberRunId } from '../plan.js';
import { getConfiguredBudget, getMembers, isMemberFinished } from '../selectors.js';
import {
  createMilestoneMember,
  type MilestoneMember,
  type PlanDraft,
  type PlanMember,
  type PlanOutline,
  type TicketMember,
  type TicketOutline,
} from '../state.js';
import { applyMemberReports } from './members.js';

function mergeTicket(plan: PlanDraft, outline: TicketOutline, existing: TicketMember | undefined): TicketMember {
  if (existing?.key) return { ...existing, status: outline.status };
  const run = outline.link?.id ?? getMemberRunId(plan.slug, outline.id);
  const defaults = { run, key: null, reportRevision: 0, costUsd: 0, answer: null, cancelled: false, late: false };
  // A stage that the user set by answering a decision is kept until the ticket's file changes its status or milestone.
  const keepsStage =
    existing?.status === outline.status && (existing.stage === 'done' || existing.milestone === outline.milestone);
  const ticket = { ...defaults, ...existing, ...outline, stage: keepsStage ? existing.stage : outline.status };
  return ticket.abandoned && !keepsStage ? { ...ticket, abandoned: false } : ticket;
}

/** Started milestones cannot be reordered, because the later one's branch contains the earlier one's commits. */
function restoreStartedOrder(plan: PlanDraft, milestones: MilestoneMember[]): void {
  const started = plan.milestones.flatMap(({ id, key }) => (key && milestones.find((other) => other.id === id)) || []);
  const indexes = started.map((milestone) => milestones.indexOf(milestone)).sort((a, b) => a - b);
  const movedIds = started
    .filter((milestone, rank) => milestones.indexOf(milestone) !== indexes[rank])
    .map(({ id }) => id);
  if (movedIds.length > 0) addNote(plan, `${movedIds.join(', ')} have started, so they keep their order.`);
  for (const [rank, milestone] of started.entries()) milestones[indexes[rank] ?? rank] = milestone;
}

/** Applies the plan's files to every member that has not started. */
function applyOutline(plan: PlanDraft, outline: PlanOutline): void {
  const ticketsById = new Map(plan.tickets.map((ticket) => [ticket.id, ticket]));
  const milestonesById = new Map(plan.milestones.map((milestone) => [milestone.id, milestone]));
  const listedIds = new Set([...outline.tickets, ...outline.milestones].map(({ id }) => id));
  const isRemovedAfterStart = ({ id, key }: PlanMember): boolean => key !== null && !listedIds.has(id);
  for (const { id, run } of getMembers(plan).filter(
    (member) => isRemovedAfterStart(member) && !isMemberFinished(member),
  ))
    addNote(plan, `${id} was removed from the plan after it had started. \`forman cancel ${run}\` stops it.`);

  const milestones = outline.milestones.map(({ id, explore }): MilestoneMember => {
    const existing = milestonesById.get(id) ?? createMilestoneMember(id, getMemberRunId(plan.slug, id));
    return { ...existing, removed: false, explore: existing.key ? existing.explore : explore };
  });
  restoreStartedOrder(plan, milestones);
  // A milestone that was removed after it started keeps its position in the stack.
  let insertIndex = 0;
  for (const milestone of plan.milestones) {
    if (isRemovedAfterStart(milestone)) milestones.splice(insertIndex++, 0, { ...milestone, removed: true });
    else if (milestone.key)
      insertIndex = Math.max(insertIndex, milestones.findIndex(({ id }) => id === milestone.id) + 1);
  }
  plan.milestones = milestones;
  plan.tickets = [
    ...plan.tickets.filter(isRemovedAfterStart).map((ticket) => ({ ...ticket, status: 'dropped' as const })),
    ...outline.tickets.map((ticket) => mergeTicket(plan, ticket, ticketsById.get(ticket.id))),
  ];
  plan.filesDigest = outline.filesDigest;
  plan.title = outline.title;
  plan.budgetUsd = outline.budgetUsd;
}

/** The most recently changed budget applies: an edit of the configured one discards `chosenBudget`. */
function reconcileBudget(plan: PlanDraft): void {
  const { chosenBudget } = plan;
  if (!chosenBudget) return;
  const configuredUsd = getConfiguredBudget(plan);
  chosenBudget.insteadOf ??= configuredUsd;
  if (chosenBudget.insteadOf !== configuredUsd) plan.chosenBudget = null;
}

export function applyPollResult(plan: PlanDraft, { outline, rules, dayCap, errors, reports }: PlanPollResult): void {
  plan.rules = rules;
  plan.dayCap = dayCap;
  plan.errors = errors;
  if (outline) applyOutline(plan, outline);
  reconcileBudget(plan);
  applyMemberReports(plan, reports);
}

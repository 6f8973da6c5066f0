import { countTransitiveDependants, getDependants } from '../graph.js';
import { PLAN_LABEL } from '../plan/plan.js';
import { getUnworkableReason, isMerged, type KnownRun } from '../run/create.js';
import { isHalted } from '../run/view.js';
import {
  type Backlog,
  hasLabel,
  isFinished,
  isSelfBlocked,
  PRIORITIES,
  type Ticket,
  type TicketBlocker,
} from '../ticket/ticket.js';
import { describeMissingWork, describeWithdrawnWork, type RunWithWork } from './blocker-work.js';

export interface SelectionRules {
  /** The provenance label, or null to consider every ticket. */
  label: string | null;
  /** Marks a ticket as an owner task, which forman never picks. */
  ownerLabel: string;
  /** If true, a blocker whose run is awaiting review counts as resolved. */
  stack: boolean;
  /** Titles and ids of tickets whose blockers an unfinished push has not recorded yet. */
  unordered?: ReadonlySet<string>;
}

export interface Selection {
  /** In pick order. */
  ready: Ticket[];
  waiting: { ticket: string; reason: string }[];
}

/** The status of each ticket's latest run. */
export type RunStatuses = ReadonlyMap<string, RunWithWork>;

const BLOCKER_STATE_LABELS: Record<TicketBlocker['state'], string> = {
  todo: 'not started',
  in_progress: 'in progress',
  in_review: 'in review, not merged',
  done: 'done',
  cancelled: 'cancelled',
  unknown: 'not found',
};

function isBlockerOpen({ id, state }: TicketBlocker, runs: RunStatuses): boolean {
  const run = runs.get(id);
  if (run?.work && run.work.kind !== 'absent') return run.work.kind !== 'merged';
  return !isFinished(state) && !isMerged(run);
}

/** Returns the blockers of `ticket` that are unfinished, or done with work that the base lacks. */
export function getOpenBlockers(ticket: Ticket, runs: RunStatuses): TicketBlocker[] {
  return ticket.blockedBy.filter((blocker) => isBlockerOpen(blocker, runs));
}

/** Returns the open blockers of `ticket`, except, if `stack` is true, those whose run is awaiting review. */
export function getAwaitedBlockers(ticket: Ticket, runs: RunStatuses, stack: boolean): TicketBlocker[] {
  return getOpenBlockers(ticket, runs).filter(({ id }) => !(stack && runs.get(id)?.status === 'in_review'));
}

function describeBlocker({ id, state, outside }: TicketBlocker, runs: RunStatuses): string {
  const run = runs.get(id);
  const { status, work } = run ?? {};
  if (work?.kind === 'missing') return describeMissingWork(id, work);
  if (work?.kind === 'withdrawn') return describeWithdrawnWork(work);
  if (work?.kind === 'unknown') return `done, but its merge cannot be confirmed: ${work.reason}`;
  // The tracker state does not reflect a cancelled or halted run, so describe the run.
  if (run?.status === 'cancelled') return `${describeRunStatus(id, run)}, or close it in the tracker`;
  if (run && isHalted(run)) return describeRunStatus(id, run);
  // The ticket listing can lag the run by one poll interval.
  if (status && status !== 'done') return BLOCKER_STATE_LABELS[status === 'in_review' ? status : 'in_progress'];
  return outside ? 'outside the filter, not done' : BLOCKER_STATE_LABELS[state];
}

export function describeBlockers(blockers: TicketBlocker[], runs: RunStatuses): string {
  return `blocked by ${blockers.map((blocker) => `${blocker.id} (${describeBlocker(blocker, runs)})`).join(', ')}`;
}

function describeRunStatus(id: string, { status, stage, actions }: Omit<KnownRun, 'branch'>): string {
  switch (status) {
    case 'blocked':
    case 'failed': {
      const hint =
        actions?.includes('resume') === false
          ? `\`forman status ${id}\` says what it needs`
          : `\`forman resume ${id}\` continues it`;
      return `${stage === 'paused' ? stage : 'halted'}; ${hint}`;
    }
    case 'in_review':
      return 'waiting for your review';
    case 'done':
      return 'finished; close it in the tracker';
    case 'cancelled':
      return `its run was cancelled; \`forman pull --ticket ${id}\` starts a new run`;
    default:
      return 'being worked';
  }
}

function getWaitReason(ticket: Ticket, rules: SelectionRules, runs: RunStatuses): string | null {
  const run = runs.get(ticket.id);
  if (run) return describeRunStatus(ticket.id, run);
  if (rules.unordered?.has(ticket.title) || rules.unordered?.has(ticket.id)) {
    return 'a push has not finished recording its blockers; `forman push` offers the draft again';
  }
  if (hasLabel(ticket, PLAN_LABEL)) return 'part of a plan, which starts it; `forman plan show` says when';
  if (ticket.state === 'in_review') return 'already in review';
  if (hasLabel(ticket, rules.ownerLabel)) return `a person's own task (label "${rules.ownerLabel}")`;
  if (rules.label !== null && !ticket.optedIn && !hasLabel(ticket, rules.label)) {
    return `no "${rules.label}" label; add it, or use --any or --ticket`;
  }
  if (isSelfBlocked(ticket)) return `it blocks itself; remove ${ticket.id} from its own dependencies`;
  const blockers = getAwaitedBlockers(ticket, runs, rules.stack);
  return blockers.length > 0 ? describeBlockers(blockers, runs) : getUnworkableReason(ticket);
}

/** Dependants beyond this count do not affect the sort order. */
const MAX_COUNTED_DEPENDANTS = 200;

function sortByUrgency(ready: Ticket[], openTickets: Ticket[]): Ticket[] {
  const blockersById = new Map(openTickets.map((ticket) => [ticket.id, ticket.blockedBy.map(({ id }) => id)]));
  for (const ticket of openTickets) {
    for (const blocked of ticket.blocks)
      blockersById.get(blocked)?.push(ticket.id) ?? blockersById.set(blocked, [ticket.id]);
  }
  const dependants = getDependants(blockersById);
  const { compare } = new Intl.Collator('en', { numeric: true });
  return ready
    .map((ticket) => ({
      ticket,
      priority: PRIORITIES.indexOf(ticket.priority),
      unblocks: countTransitiveDependants(dependants, ticket.id, MAX_COUNTED_DEPENDANTS),
    }))
    .sort((a, b) => a.priority - b.priority || b.unblocks - a.unblocks || compare(a.ticket.id, b.ticket.id))
    .map(({ ticket }) => ticket);
}

/** Splits open tickets into ready and waiting. Ready tickets are sorted by priority, then dependant count, then id. */
export function selectTickets(backlog: Backlog, rules: SelectionRules, runs: RunStatuses): Selection {
  const openTickets = backlog.tickets.filter((ticket) => !isFinished(ticket.state));
  const ready: Ticket[] = [];
  const waiting: Selection['waiting'] = [];
  const effectiveRules = { ...rules, ownerLabel: backlog.ownerLabel ?? rules.ownerLabel };
  for (const ticket of openTickets) {
    const reason = getWaitReason(ticket, effectiveRules, runs);
    if (reason) waiting.push({ ticket: ticket.id, reason });
    else ready.push(ticket);
  }
  return { ready: backlog.ordered ? ready : sortByUrgency(ready, openTickets), waiting };
}

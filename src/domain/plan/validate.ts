import { findCycle } from '../graph.js';
import {
  getAncestorMilestones,
  getTicketFilePath,
  MAX_PLAN_TICKETS,
  PLAN_FILE,
  type Plan,
  type PlanTicket,
  type PlanValidationError,
} from './plan.js';
import { findSizeErrors } from './size-limits.js';

const createTicketError = (id: string, field: string, message: string): PlanValidationError => ({
  file: getTicketFilePath(id),
  field,
  message,
});

/** Each cycle takes one traversal of the graph to find. */
const MAX_REPORTED_CYCLES = 50;

function findCycleErrors(tickets: PlanTicket[]): PlanValidationError[] {
  const graph = new Map(tickets.map(({ id, dependsOn }) => [id, dependsOn]));
  const errors: PlanValidationError[] = [];
  for (let cycle = findCycle(graph); cycle && errors.length < MAX_REPORTED_CYCLES; cycle = findCycle(graph)) {
    const [id = '', nextId] = cycle;
    const message =
      nextId === id
        ? `a cycle: ${id} needs itself. Remove "${id}" from this list.`
        : `a cycle: ${cycle.join(' needs ')}. Remove one of these dependencies.`;
    errors.push(createTicketError(id, 'depends_on', message));
    // Remove this edge so that the next iteration finds a different cycle.
    graph.set(id, graph.get(id)?.filter((dependencyId) => dependencyId !== nextId) ?? []);
  }
  return errors;
}

function findMilestoneErrors({ milestones, tickets }: Plan): PlanValidationError[] {
  return milestones.flatMap(({ id }, index) => {
    const isDuplicate =
      milestones.findIndex((other) => other.id === id) < index || tickets.some((ticket) => ticket.id === id);
    const message = `"${id}" is also the id of another milestone or a ticket. Rename one.`;
    return isDuplicate ? [{ file: PLAN_FILE, field: `milestones.${index}.id`, message }] : [];
  });
}

/**
 * Returns every error that prevents `plan` from running. `unparsedTicketIds` are tickets whose files already failed to
 * parse.
 */
export function validatePlan(plan: Plan, maxPoints: number, unparsedTicketIds: string[] = []): PlanValidationError[] {
  const { milestones, tickets } = plan;
  const byId = new Map(tickets.map((ticket) => [ticket.id, ticket]));
  const milestoneIds = milestones.map(({ id }) => id);
  const errors = findMilestoneErrors(plan);
  const ticketCount = tickets.length + unparsedTicketIds.length;
  if (ticketCount === 0 || ticketCount > MAX_PLAN_TICKETS) {
    const remedy =
      ticketCount === 0 ? `\`forman plan new --slug ${plan.slug} --from tickets\` writes them.` : 'Split it.';
    const message = `the plan has ${ticketCount} tickets, and needs from 1 to ${MAX_PLAN_TICKETS}. ${remedy}`;
    errors.push({ file: 'tickets/', field: 'files', message });
  }

  const unparsedIds = new Set(unparsedTicketIds);
  const firstById = new Map([...tickets].reverse().map((ticket) => [ticket.id, ticket]));
  for (const { id, milestone, points, dependsOn, status } of tickets) {
    const addError = (field: string, message: string): void => void errors.push(createTicketError(id, field, message));
    if (firstById.get(id) !== byId.get(id)) addError('id', 'two tickets have this id. Rename one.');
    if (!milestoneIds.includes(milestone))
      addError('milestone', `${PLAN_FILE} has no milestone "${milestone}". Use one of: ${milestoneIds.join(', ')}.`);
    if (points > maxPoints && status === 'todo')
      addError('points', `${points} is more than maxPoints (${maxPoints}). Split the ticket.`);
    const allowedMilestoneIds = [
      milestone,
      ...getAncestorMilestones(milestones, milestone).map((ancestor) => ancestor.id),
    ];
    for (const dependencyId of dependsOn.filter((dependency) => !unparsedIds.has(dependency))) {
      const dependencyMilestone = byId.get(dependencyId)?.milestone;
      if (dependencyMilestone === undefined)
        addError(
          'depends_on',
          `there is no ticket "${dependencyId}". Remove it, or add ${getTicketFilePath(dependencyId)}.`,
        );
      else if (
        // The order of milestones is irrelevant once either ticket is finished.
        status === 'todo' &&
        byId.get(dependencyId)?.status === 'todo' &&
        milestoneIds.includes(dependencyMilestone) &&
        milestoneIds.includes(milestone) &&
        !allowedMilestoneIds.includes(dependencyMilestone)
      )
        addError(
          'depends_on',
          `"${dependencyId}" is in ${dependencyMilestone}, which ${milestone} is not built on. Move one of the two.`,
        );
    }
  }
  return [...errors, ...findCycleErrors(tickets), ...findSizeErrors(plan)];
}

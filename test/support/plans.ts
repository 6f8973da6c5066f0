import { renderPlanFiles } from '../../src/adapters/storage/plan-files/format.js';
import { createPlanTicket, type Plan, type PlanTicket } from '../../src/domain/plan/plan.js';
import type { TestEnvironment } from './test-environment.js';

export type PlanTicketSpec = Partial<PlanTicket> & { id: string };

/** Builds a plan with one milestone per distinct `milestone` id. An id that starts with "x" sets `explore`. */
export function createTestPlan(ticketSpecs: PlanTicketSpec[], overrides: Partial<Plan> = {}): Plan {
  const tickets = ticketSpecs.map((spec) => createPlanTicket({ title: `Ticket ${spec.id}`, milestone: 'm1', ...spec }));
  const milestones = [...new Set(tickets.map(({ milestone }) => milestone))].map((id) => {
    return { id, title: `Milestone ${id}`, adds: '', doneWhen: [`All of ${id} works.`], explore: id.startsWith('x') };
  });
  return {
    slug: 'shop',
    title: 'A shop',
    prd: 'Prices are in cents.',
    budgetUsd: null,
    milestones,
    tickets,
    ...overrides,
  };
}

export function writePlan(testEnv: TestEnvironment, ticketSpecs: PlanTicketSpec[], overrides: Partial<Plan> = {}) {
  const plan = createTestPlan(ticketSpecs, overrides);
  for (const [file, text] of renderPlanFiles(plan)) testEnv.write(`plans/${plan.slug}/${file}`, text);
}

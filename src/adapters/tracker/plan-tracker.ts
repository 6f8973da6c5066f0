import { join } from 'node:path';
import { ServiceError } from '../../domain/errors.js';
import {
  formatMilestoneBody,
  getMemberRunId,
  getTicketFilePath,
  PLAN_FILE,
  type Plan,
  PRD_FILE,
} from '../../domain/plan/plan.js';
import type { Ticket } from '../../domain/ticket/ticket.js';
import { readPlanFiles } from '../storage/plan-files/plan-directory.js';
import { getPlanDirectory, type PlanStorageContext } from '../storage/plan-files/plan-location.js';
import { listDocumentAttachments } from './file-attachments.js';
import type { Tracker } from './tracker.js';

const STATES = { todo: 'todo', done: 'done', dropped: 'cancelled' } as const;

/** Converts the plan ticket or milestone with id `itemId` to a `Ticket`. Returns null if there is none. */
export function findPlanTicket({ slug, tickets, milestones }: Plan, itemId: string): Ticket | null {
  const id = getMemberRunId(slug, itemId);
  const commonFields = { id, key: id, labels: [], url: null, blockedBy: [], blocks: [], optedIn: true };
  const ticket = tickets.find(({ id }) => id === itemId);
  if (ticket) {
    const { title, description, priority, type, status, track } = ticket;
    const labels = [...ticket.labels, ...(track ? [track] : [])];
    return { ...commonFields, title, description, priority, type, labels, state: STATES[status] };
  }
  const milestone = milestones.find(({ id }) => id === itemId);
  if (!milestone) return null;
  const description = formatMilestoneBody(milestone);
  return { ...commonFields, title: milestone.title, description, priority: 'medium', type: 'standard', state: 'todo' };
}

/** A read-only tracker backed by the plan files, so that runs detect edits to them. */
export function createPlanTracker(location: PlanStorageContext): Tracker {
  function findTickets(ids: string[]): Ticket[] {
    const slugs = ids.map((id) => id.slice(0, Math.max(0, id.lastIndexOf('-'))));
    const plans = new Map([...new Set(slugs)].map((slug) => [slug, readPlanFiles(location, slug)]));
    return ids.flatMap((id, index) => {
      const files = plans.get(slugs[index] ?? '');
      // Ignore a plan with validation errors: the user may still be editing it.
      return (files?.errors.length === 0 && findPlanTicket(files.plan, id.slice(id.lastIndexOf('-') + 1))) || [];
    });
  }
  const rejectWrite = (): Promise<never> =>
    Promise.reject(new ServiceError('refused', "A plan's tickets are added by editing its files."));
  return {
    kind: 'plan',
    listBacklog: async () => ({ tickets: [], problems: [] }),
    get: async (id) => findTickets([id.toLowerCase()])[0] ?? null,
    lookup: async (tickets) => findTickets(tickets.map(({ key }) => key)),
    listOwnerComments: async () => [],
    async listAttachments({ key, description }) {
      const separatorIndex = key.lastIndexOf('-');
      const [slug, itemId] = [key.slice(0, separatorIndex), key.slice(separatorIndex + 1)];
      const directory = getPlanDirectory(location, slug);
      const { plan } = readPlanFiles(location, slug);
      const file = plan.tickets.some(({ id }) => id === itemId) ? getTicketFilePath(itemId) : PLAN_FILE;
      const documents = [
        { path: join(directory, file), text: description, directory },
        { path: join(directory, PRD_FILE), text: plan.prd, directory },
      ];
      return listDocumentAttachments(documents, location.workspace.root);
    },
    write: async () => null,
    create: rejectWrite,
    relate: rejectWrite,
    unrelate: rejectWrite,
    diagnose: async () => [],
  };
}

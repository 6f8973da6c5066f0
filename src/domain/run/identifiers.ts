import { getRepositoryKey } from '../clone-scope.js';
import { toSingleLine } from '../text.js';
import type { Run } from './state.js';

/** What an activity needs to find a run's refs and journals. */
export interface RunIdentity {
  ticket: string;
  key: string;
  branch: string;
}

export function getRunIdentity({ ticket, key, branch }: Run): RunIdentity {
  return { ticket: ticket.id, key, branch };
}

export function getRunWorkflowId(repo: string, ticketId: string): string {
  return `${ticketId}@${repo}`;
}

/** The inverse of `getRunWorkflowId`. */
export function parseWorkflowTicketId(workflowId: string): string {
  return workflowId.split('@')[0] ?? '';
}

export const parseWorkflowRepo = (workflowId: string): string => workflowId.split('@')[1] ?? '';

export function getTaskQueue(repo: string, host: string): string {
  return `forman.${getRepositoryKey(repo)}.${host}`;
}

export function formatRunSummary({ ticket }: Pick<Run, 'ticket'>): string {
  return toSingleLine(`${ticket.id}: ${ticket.title}`, 90);
}

import { type Backlog, isFinished } from '../../../domain/ticket/ticket.js';
import type { JiraApi } from './api.js';
import { parseIssues, rawIssueSchema, rethrowAsFilterError, searchIssues } from './fetch.js';
import { getIssueFields, toTicket } from './issues.js';
import type { JiraOptions } from './options.js';

export async function fetchFilterBacklog(
  api: JiraApi,
  options: JiraOptions,
  reconcileIssues: number[],
): Promise<Backlog> {
  await api.verifyCredentials();
  const query = { jql: options.jql, fields: getIssueFields(options), reconcileIssues };
  const issues = await searchIssues(api, query, rawIssueSchema).catch(rethrowAsFilterError);
  const problems: string[] = [];
  const parsedTickets = await parseIssues(
    issues,
    (issue) => toTicket(api, issue, options),
    (_, { message }) => problems.push(message),
  );
  // Deduplicate by id: an issue whose rank changes during pagination is returned twice.
  const tickets = new Map(parsedTickets.map((ticket) => [ticket.id, ticket]));
  const openTickets = [...tickets.values()].filter(({ state }) => !isFinished(state));
  for (const blocker of openTickets.flatMap(({ blockedBy }) => blockedBy)) {
    if (!tickets.has(blocker.id) && blocker.state !== 'unknown' && !isFinished(blocker.state)) blocker.outside = true;
  }
  return { tickets: openTickets, problems, ordered: true, ownerLabel: options.ownerLabel };
}

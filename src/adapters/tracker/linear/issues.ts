import { z } from 'zod';
import type { Ticket, TicketRef } from '../../../domain/ticket/ticket.js';
import { splitIntoBatches } from '../batches.js';
import { NUMBERED_PRIORITIES } from '../field-parsing.js';
import type { LinearApi } from './api.js';
import { ignoreRefusal } from './errors.js';
import { buildNestedQuery, buildRootQuery, createPageSchema, fetchAllPages, PAGE_INFO } from './pagination.js';
import { CLOSED_TYPES, type StateNames, toTicketState } from './states.js';

const stateSchema = z.object({ name: z.string(), type: z.string() });

const LABEL_FIELDS = 'name';
const labelSchema = z.object({ name: z.string() });
const OUTWARD_FIELDS = 'type relatedIssue { identifier }';
const outwardRelationSchema = z.object({ type: z.string(), relatedIssue: z.object({ identifier: z.string() }) });
const INWARD_FIELDS = 'type issue { identifier state { name type } }';
const inwardRelationSchema = z.object({
  type: z.string(),
  issue: z.object({ identifier: z.string(), state: stateSchema }),
});

// Query complexity depends on page sizes. With nested pages of 10, 50 issues use about half of the 10,000 limit.
const ISSUE_FIELDS = `id identifier title description priority url trashed state { name type }
  labels(first: 10) { nodes { ${LABEL_FIELDS} } ${PAGE_INFO} }
  relations(first: 10) { nodes { ${OUTWARD_FIELDS} } ${PAGE_INFO} }
  inverseRelations(first: 10) { nodes { ${INWARD_FIELDS} } ${PAGE_INFO} }`;
const issueSchema = z.object({
  id: z.string(),
  identifier: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  priority: z.number(),
  url: z.string(),
  trashed: z.boolean().nullable(),
  state: stateSchema,
  labels: createPageSchema(labelSchema),
  relations: createPageSchema(outwardRelationSchema),
  inverseRelations: createPageSchema(inwardRelationSchema),
});
type Issue = z.infer<typeof issueSchema>;

const issueQueryOptions = {
  field: 'issues',
  filterType: 'IssueFilter',
  selection: ISSUE_FIELDS,
  node: issueSchema,
  pageSize: 50,
};
const BACKLOG_QUERY = buildRootQuery({ ...issueQueryOptions, name: 'Backlog' });
const LOOKUP_QUERY = buildRootQuery({ ...issueQueryOptions, name: 'Lookup', archived: true });
const ISSUE_QUERY = {
  document: `query Issue($id: String!) { issue(id: $id) { ${ISSUE_FIELDS} } }`,
  responseSchema: z.object({ issue: issueSchema }),
};

const owner = 'issue';
const LABELS_QUERY = buildNestedQuery({
  name: 'IssueLabels',
  owner,
  field: 'labels',
  selection: LABEL_FIELDS,
  node: labelSchema,
});
const BLOCKS_QUERY = buildNestedQuery({
  name: 'IssueBlocks',
  owner,
  field: 'relations',
  selection: OUTWARD_FIELDS,
  node: outwardRelationSchema,
});
const BLOCKERS_QUERY = buildNestedQuery({
  name: 'IssueBlockers',
  owner,
  field: 'inverseRelations',
  selection: INWARD_FIELDS,
  node: inwardRelationSchema,
});

const isBlocking = (relation: { type: string }): boolean => relation.type === 'blocks';

export async function fetchAssignedTickets(
  api: LinearApi,
  assignee: object,
  stateNames: StateNames,
): Promise<Ticket[]> {
  const filter = { assignee, state: { type: { nin: CLOSED_TYPES } } };
  return toTickets(api, await fetchAllPages(api, BACKLOG_QUERY, { filter }), stateNames);
}

export async function lookupTickets(api: LinearApi, refs: TicketRef[], stateNames: StateNames): Promise<Ticket[]> {
  const keys = [...new Set(refs.map(({ key }) => key))];
  const found: Issue[] = [];
  for (const batch of splitIntoBatches(keys, LOOKUP_QUERY.pageSize)) {
    // Use the smallest page size, because the hourly complexity quota is charged by page size.
    found.push(
      ...(await fetchAllPages(api, { ...LOOKUP_QUERY, pageSize: batch.length }, { filter: { id: { in: batch } } })),
    );
  }
  const tickets = new Map((await toTickets(api, found, stateNames)).map((ticket) => [ticket.key, ticket]));
  return keys.flatMap((key) => tickets.get(key) ?? []);
}

export async function getTicket(api: LinearApi, name: string, stateNames: StateNames): Promise<Ticket | null> {
  const id = name.trim();
  const isUuid = z.guid().safeParse(id).success;
  if (!isUuid && !/^[a-z0-9_]+-\d+$/i.test(id)) return null;
  const found = await api(ISSUE_QUERY, { id: isUuid ? id.toLowerCase() : id.toUpperCase() }).catch(
    ignoreRefusal('missing'),
  );
  return (await toTickets(api, found ? [found.issue] : [], stateNames))[0] ?? null;
}

async function toTickets(api: LinearApi, found: Issue[], stateNames: StateNames): Promise<Ticket[]> {
  const tickets: Ticket[] = [];
  for (const issue of found.filter(({ trashed }) => !trashed)) {
    const { id } = issue;
    // These calls send a request only if the nested list has more pages.
    const labels = await fetchAllPages(api, LABELS_QUERY, { id }, issue.labels);
    const blocks = await fetchAllPages(api, BLOCKS_QUERY, { id }, issue.relations);
    const blockers = await fetchAllPages(api, BLOCKERS_QUERY, { id }, issue.inverseRelations);
    tickets.push({
      id: issue.identifier,
      key: id,
      title: issue.title,
      description: issue.description ?? '',
      state: toTicketState(issue.state, stateNames),
      priority: NUMBERED_PRIORITIES[issue.priority] ?? 'none',
      labels: labels.map(({ name }) => name),
      url: issue.url,
      blockedBy: blockers
        .filter(isBlocking)
        .map(({ issue: blocker }) => ({ id: blocker.identifier, state: toTicketState(blocker.state, stateNames) })),
      blocks: blocks.filter(isBlocking).map(({ relatedIssue }) => relatedIssue.identifier),
    });
  }
  return tickets;
}

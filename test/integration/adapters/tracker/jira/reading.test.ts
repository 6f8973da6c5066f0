import { expect, test } from '@jest/globals';
import { readOwnerTasks } from '../../../../../src/adapters/storage/notices.js';
import { parseProjectKey, stripOrderBy } from '../../../../../src/adapters/tracker/jira/jql.js';
import { selectTickets } from '../../../../../src/domain/dispatch/selection.js';
import { COLLEAGUE, createAdfDocument } from '../../../../support/fake-jira/site.js';
import { createNewTicket } from '../fixtures.js';
import { createMoveWrite, setUpJira, toTicketRef } from './fixtures.js';

const SEARCH = 'POST /search/jql';
const RULES = { label: 'unused', ownerLabel: 'unused', stack: false };

test("listBacklog sends one request per page, also for short pages, and selection follows the filter's order", async () => {
  const { fake, tracker } = await setUpJira({ jql: 'project = ACME ORDER BY Rank DESC' });
  for (let n = 0; n < 200; n++) fake.addComment(fake.addIssue({ priority: n === 0 ? 'Highest' : 'Low' }).key, 'Hello');
  fake.rules.pageSize = 70;
  const { ready } = selectTickets(await tracker.listBacklog(), RULES, new Map());
  expect(ready.map(({ id }) => id)).toEqual(fake.issues.map(({ key }) => key).reverse());
  expect(fake.requests.map(({ route }) => route)).toEqual(['GET /myself', SEARCH, SEARCH, SEARCH]);
});

test('a blocker outside the filter blocks its ticket until it is done, and owner tasks are never selected', async () => {
  const { fake, tracker, options } = await setUpJira({ ownerLabel: 'mine' });
  const blockers = [{}, { status: 'Done' }, { hidden: true }].map((fields) => fake.addIssue(fields, 'OPS'));
  for (const blocker of blockers) fake.addBlockingLink(blocker, fake.addIssue());
  fake.addBlockingLink(fake.getIssue('ACME-5'), fake.addIssue({ labels: ['forman', 'Mine'] }));
  fake.addLink('Relates', blockers[0], fake.getIssue('ACME-5'));
  expect(selectTickets(await tracker.listBacklog(), RULES, new Map())).toMatchObject({
    ready: [{ id: 'ACME-5', blocks: ['ACME-7'] }],
    waiting: [
      { ticket: 'ACME-4', reason: 'blocked by OPS-1 (outside the filter, not done)' },
      { ticket: 'ACME-6', reason: 'blocked by OPS-3 (not found)' },
      { ticket: 'ACME-7', reason: expect.stringContaining("a person's own task") },
    ],
  });
  expect(readOwnerTasks(options)).toMatchObject([{ id: 'ACME-7', after: ['ACME-5'] }]);
});

test('"Done when" is read from doneWhenField, and the last ten comments are separate from the description', async () => {
  const { fake, tracker } = await setUpJira({ doneWhenField: 'customfield_1' });
  const { key } = fake.addIssue({
    description: createAdfDocument('Limit it.'),
    extraFields: { customfield_1: createAdfDocument('It is limited.') },
  });
  for (let n = 1; n <= 12; n++) fake.addComment(key, `Comment ${n}`, { author: COLLEAGUE });
  fake.addComment(key, 'For managers', { visibility: { type: 'role', value: 'Managers' } });
  for (let n = 1; n <= 20; n++) fake.addComment(key, 'forman: A note.');
  const ticket = await tracker.get(key);
  expect(ticket?.description).toBe('Limit it.\n\n## Done when\n\nIt is limited.');
  expect(ticket?.comments?.map(({ body }) => body)).toEqual(
    [12, 11, 10, 9, 8, 7, 6, 5, 4, 3].map((n) => `Comment ${n}`),
  );
});

test("listOwnerComments returns only the user's comments, across pages", async () => {
  const { fake, tracker } = await setUpJira();
  const issue = fake.addIssue();
  fake.addComment(issue.key, '/forman retry');
  for (let n = 0; n < 25; n++) fake.addComment(issue.key, '/forman cancel', { author: COLLEAGUE });
  fake.rules.pageSize = 10;
  expect(await tracker.listOwnerComments([toTicketRef(issue)], '2020-01-01T00:00:00Z')).toMatchObject([
    { body: '/forman retry' },
  ]);
});

test('an unreadable issue is reported, and the other issues are still returned', async () => {
  const { fake, tracker } = await setUpJira();
  const refs = [{ status: null, comment: 'none' }, {}, {}].map((overrides) =>
    toTicketRef(fake.addIssue({ extraFields: overrides })),
  );
  fake.getIssue('ACME-3').labels = [];
  fake.rules.failing = [refs[2].key];
  fake.addComment('ACME-2', '/forman retry');
  expect(await tracker.listBacklog()).toMatchObject({
    tickets: [{ id: 'ACME-2' }],
    problems: [expect.stringContaining('ACME-1')],
  });
  const unreadableKeys = new Set<string>();
  expect(await tracker.lookup(refs, (key) => unreadableKeys.add(key))).toMatchObject([{ id: 'ACME-2' }]);
  expect(unreadableKeys).toEqual(new Set([refs[0].key, refs[2].key]));
  expect(await tracker.listOwnerComments(refs, '2020-01-01T00:00:00Z', () => {})).toHaveLength(1);
  await expect(tracker.get('ACME-1')).rejects.toThrow('ACME-1 could not be read');
});

test("an invalid filter throws bad_filter with Jira's error message", async () => {
  const { tracker } = await setUpJira({ jql: 'lables = forman' });
  await expect(tracker.listBacklog()).rejects.toMatchObject({
    code: 'bad_filter',
    message: expect.stringContaining("Field 'lables' does not exist"),
  });
});

test('the backlog cache is shared between trackers, and keyed by filter and credentials', async () => {
  const { fake, listTicketIds } = await setUpJira({ pollSeconds: 3600 });
  fake.addIssue();
  expect(await Promise.all([listTicketIds(), listTicketIds(), listTicketIds()])).toEqual([
    ['ACME-1'],
    ['ACME-1'],
    ['ACME-1'],
  ]);
  expect(fake.countRequests(SEARCH)).toBe(1);
  await expect(listTicketIds({ apiToken: 'another' })).rejects.toMatchObject({ errorKind: 'auth' });
  await listTicketIds();
  expect(await listTicketIds({ jql: 'project = OPS' })).toEqual([]);
});

test('a failed refresh clears the backlog cache', async () => {
  const { fake, listTicketIds } = await setUpJira({ pollSeconds: 3600 });
  await listTicketIds();
  fake.onRequest(() => ({ kind: 'status', status: 503 }));
  await expect(listTicketIds({ pollSeconds: 0 })).rejects.toMatchObject({ errorKind: 'outage' });
  await expect(listTicketIds()).rejects.toMatchObject({ errorKind: 'outage' });
});

test("forman's writes are visible immediately despite the backlog cache and search lag", async () => {
  const { fake, tracker, listTicketIds } = await setUpJira({ pollSeconds: 3600, transitions: { shipped: 'Done' } });
  const old = fake.addIssue();
  await listTicketIds();
  fake.freezeSearchIndex();
  await tracker.create(createNewTicket(), 'k');
  expect(await listTicketIds()).toEqual(['ACME-1', 'ACME-2']);
  await tracker.write(toTicketRef(old), createMoveWrite('shipped'), 'run.1');
  expect(await listTicketIds()).toEqual(['ACME-2']);
});

test('an issue that a bulk fetch omits with an error is requested again, and is never treated as deleted', async () => {
  const { fake, tracker } = await setUpJira();
  const refs = [1, 2, 3].map(() => toTicketRef(fake.addIssue()));
  fake.rules.bulkSize = 2;
  expect((await tracker.lookup(refs)).map(({ id }) => id)).toEqual(['ACME-1', 'ACME-2', 'ACME-3']);
  fake.rules.bulkSize = 0;
  await expect(tracker.get('ACME-1')).rejects.toMatchObject({
    errorKind: 'outage',
    message: expect.stringContaining('The payload is too large.'),
  });
});

test('a quoted or negated project clause yields no project key', () => {
  const filters = [
    'summary ~ "project = OPS"',
    'NOT project = OPS',
    'not (project in (OPS))',
    'project = ACME AND summary !~ "project = OPS"',
  ];
  expect(filters.map(parseProjectKey)).toEqual([undefined, undefined, undefined, 'ACME']);
});

test('a project key is parsed only if it is unique, and only an unquoted ORDER BY is removed', () => {
  const filters = [
    'project = acme',
    'PROJECT in ("ACME")',
    'project in (A, B)',
    'project = A OR project = B',
    'project != A',
    'project = "Acme web"',
  ];
  expect(filters.map(parseProjectKey)).toEqual(['ACME', 'ACME', undefined, undefined, undefined, undefined]);
  expect(stripOrderBy('text ~ "order by" order  by Rank')).toBe('text ~ "order by"');
});

test('the diagnosis reports a transition and an issue type that do not exist', async () => {
  const { fake, tracker } = await setUpJira({
    newIssueType: 'Chore',
    transitions: { started: 'start WORK', review: 'QA' },
  });
  fake.addIssue();
  const diagnoses = await tracker.diagnose();
  expect(diagnoses.filter(({ level }) => level !== 'ok')).toMatchObject([
    { detail: expect.stringContaining('"Chore"') },
    { detail: expect.stringContaining('"QA"'), remedy: expect.stringContaining('In Review') },
  ]);
  expect(JSON.stringify(diagnoses)).toContain('about 1 issue');
});

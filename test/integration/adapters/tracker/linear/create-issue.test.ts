import { expect, test } from '@jest/globals';
import { createNewTicket, setUpLinear } from '../fixtures.js';

test('a new ticket gets an assignee, a non-triage state and its project, and reuses existing labels', async () => {
  const { fake, tracker } = await setUpLinear({ teamKey: 'eng' });
  const ops = fake.addTeam({ key: 'OPS' });
  fake.addProject('Public API', [ops]);
  const project = fake.addProject('Public API');
  const shared = fake.addLabel('Bug');
  fake.addLabel('auth', { team: ops });
  const { id, warnings } = await tracker.create(
    createNewTicket({ labels: ['bug', 'auth'], project: 'public api' }),
    'k',
  );
  const issue = fake.getIssue(id);
  expect(warnings).toEqual([]);
  expect([issue.assignee, issue.state.name, issue.project, issue.priority]).toEqual([fake.viewer, 'Todo', project, 2]);
  expect(issue.labels).toMatchObject([{ name: 'forman' }, shared, { name: 'auth', team: { key: 'ENG' } }]);
});

test('fields that cannot be set produce warnings, and the ticket is still created', async () => {
  const { fake, tracker } = await setUpLinear({}, { teams: [{ key: 'ENG', issueEstimationType: 'notUsed' }] });
  const parent = fake.addLabel('Area', { isGroup: true });
  for (const name of ['web', 'api']) fake.addLabel(name, { parent });
  const { id, warnings } = await tracker.create(
    createNewTicket({ labels: ['area', 'web', 'api'], project: 'Nope', estimate: 3 }),
    'k',
  );
  expect(warnings).toEqual(
    [/"area".*group/, /"api".*"web"/, /"Nope"/, /estimates/].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(fake.getIssue(id).labels).toMatchObject([{ name: 'forman' }, { name: 'web' }]);
});

test('no ticket is created if the provenance label cannot be created', async () => {
  const { fake, tracker } = await setUpLinear();
  fake.injectFault({ kind: 'error', code: 'FORBIDDEN', message: 'Admins only' }, { operation: 'IssueLabelCreate' });
  await expect(tracker.create(createNewTicket(), 'k')).rejects.toThrow(/Admins only.*FORMAN_LABEL/);
  expect(fake.issues).toEqual([]);
});

test.each([undefined, 'XYZ'])('with two teams and the team key %s, the error lists the valid keys', async (teamKey) => {
  const { tracker } = await setUpLinear({ teamKey }, { teams: [{ key: 'ENG' }, { key: 'OPS' }] });
  await expect(tracker.create(createNewTicket(), 'k')).rejects.toThrow('Set LINEAR_TEAM_KEY to one of: ENG, OPS.');
});

test.each([
  [{ issueEstimationType: 'fibonacci' }, 4, 5],
  [{ issueEstimationType: 'tShirt' }, 100, 8],
  [{ issueEstimationType: 'exponential', issueEstimationExtended: true }, 30, 32],
  [{ issueEstimationType: 'linear' }, 0, 1],
  [{ issueEstimationType: 'linear', issueEstimationAllowZero: true }, 0, 0],
])('on the scale %j, %d points become %d', async (scale, estimate, expected) => {
  const { fake, tracker } = await setUpLinear({}, { teams: [{ key: 'ENG', ...scale }] });
  expect(fake.getIssue((await tracker.create(createNewTicket({ estimate }), 'k')).id).estimate).toBe(expected);
});

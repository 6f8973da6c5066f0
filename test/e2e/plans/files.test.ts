import { expect, test } from '@jest/globals';
import { writePlan } from '../../support/plans.js';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';

const ISSUE = {
  id: 1,
  slug: 'count-stock',
  name: 'Count the stock',
  track: 'rules',
  status: 'todo',
  points: 2,
  labels: ['AFK'],
  blocked_by: [],
  blocking: [2, 3],
  tdd: true,
  acceptance_criteria: ['Sold item → one fewer'],
  steps: ['Counter — refuse to go below zero'],
};

test('a plan-bender directory imports unmodified, in JSON or YAML, even with issues missing', async () => {
  const testEnv = await useTestEnvironment();
  testEnv.write('.plan-bender/plans/stock/issues/1-count-stock.json', JSON.stringify(ISSUE, null, '\t'));
  expect(await testEnv.runJson('plan', 'import', '.plan-bender/plans/stock')).toMatchObject({
    slug: 'stock',
    valid: true,
  });
  expect(testEnv.read('plans/stock/tickets/1.md')).toMatch(
    /points: 2\ntrack: rules[\s\S]*test-first[\s\S]*one fewer[\s\S]*below zero/,
  );
  expect((await testEnv.expectExit(2, 'plan', 'import', '.plan-bender/plans/stock')).stderr).toContain('--slug');

  testEnv.write('.plan-bender/plans/stock/prd.yaml', 'name: Stock\nvalidation: [Counts match]\n');
  testEnv.write('.plan-bender/plans/stock/issues/2-alert.yaml', 'id: 2\nname: Alert\nlabels: [HITL]\n');
  await testEnv.expectExit(0, 'plan', 'import', '.plan-bender/plans/stock', '--slug', 'again');
  expect(await testEnv.runJson('plan', 'show', 'again')).toMatchObject({
    milestones: [{ doneWhen: ['Counts match'] }],
    tickets: [{ needsPerson: false }, { needsPerson: true, dependsOn: ['1'] }],
  });
  expect((await testEnv.expectExit(0, 'plan', 'show', 'again')).stdout).toContain('Critical path: 1 → 2 (3 points)');

  testEnv.write('big.md', '## Tickets\n\n### Everything\n\nPoints: 8\n');
  expect((await testEnv.expectExit(2, 'plan', 'import', 'big.md')).stdout).toMatch(
    /points: 8[\s\S]*forman plan review big/,
  );
});

test('show draws each ticket under its dependency', async () => {
  const testEnv = await useTestEnvironment();
  writePlan(testEnv, [
    { id: '1' },
    { id: '2', dependsOn: ['1'] },
    { id: '3', dependsOn: ['1'] },
    { id: '4', dependsOn: ['1', '2'] },
  ]);
  const { stdout } = await testEnv.expectExit(0, 'plan', 'show');
  expect(stdout.match(/^ .*(?= Ticket)/gm)).toEqual(['  ○ 1*', '  └ ○ 2*', '    └ ○ 4*', '  └ ○ 3']);
});

test('validate names the file and field of every validation error, and an invalid plan does not run', async () => {
  const testEnv = await useIsolatedEnvironment();
  writePlan(testEnv, [
    { id: '1', dependsOn: ['2'] },
    { id: '2', dependsOn: ['1', '9'] },
    { id: '3', dependsOn: ['3', '5'], points: 5 },
    { id: '4', dependsOn: ['6'] },
    { id: '5', milestone: 'm2' },
  ]);
  testEnv.write('plans/shop/tickets/6.md', '---\ntitle: Six\ndepend_on: [1]\npoints: many\n---\n');

  const { stdout } = await testEnv.expectExit(2, 'plan', 'validate', 'shop');
  expect(stdout.replaceAll('plans/shop/tickets/', '').split('\n')).toEqual(
    [
      '6.md: points: ',
      '6.md: depend_on: no such field',
      '2.md: depends_on: there is no ticket "9"',
      '3.md: points: 5 is more than maxPoints (3)',
      '3.md: depends_on: "5" is in m2',
      '1.md: depends_on: a cycle: 1 needs 2 needs 1',
      '3.md: depends_on: a cycle: 3 needs itself',
      'shop has 7 errors',
      '',
    ].map((fragment) => expect.stringContaining(fragment)),
  );
  expect(await testEnv.runJson('plan', 'run', 'shop', '--yes')).toMatchObject({ code: 'bad_plan' });
  expect(await testEnv.runJson('plan', 'show', '../shop')).toMatchObject({ code: 'unknown_plan' });
  expect((await testEnv.runJson('status')).engine.running).toBe(false);
});

function scriptPlanners({ agent }: TestEnvironment) {
  agent.on('interview', ({ prompt }) =>
    /## Answer|Nobody will answer/.test(prompt)
      ? { prd: { title: 'Export', scope: ['CSV'] } }
      : { questions: ['CSV or JSON?'] },
  );
  agent.on('architect', ({ attempt }) => ({
    milestones: [{ title: 'Export', done_when: ['A file downloads'] }],
    tickets: [{ title: 'Write rows', points: attempt === 1 ? 8 : 2 }, { title: 'Add a button' }],
  }));
  agent.on('critic', () => ({
    findings: [{ summary: 'The button needs the rows', fixed: true }],
    tickets: [{ id: 2, title: 'Add a button', depends_on: [1] }],
  }));
}

test('an idea becomes a valid plan, each phase can run separately, and a review keeps what it does not change', async () => {
  const testEnv = await useTestEnvironment();
  scriptPlanners(testEnv);
  await testEnv.expectExit(0, 'plan', 'new', 'export my data', '--slug', 'export', '--skip', 'tickets,review');
  expect(testEnv.read('plans/export/prd.md')).toContain('## Scope\n\n- CSV');

  await testEnv.expectExit(0, 'plan', 'new', '--slug', 'export', '--skip', 'review');
  expect(testEnv.agent.getCalls('architect')[1]?.prompt).toContain('tickets/1.md: points: 8 is more than');
  await testEnv.expectExit(2, 'plan', 'new', '--slug', 'export');

  const editedTicket = testEnv.read('plans/export/tickets/1.md').replace('points', '# Mine\npoints');
  testEnv.write('plans/export/tickets/1.md', editedTicket);
  expect(await testEnv.runJson('plan', 'review')).toMatchObject({
    status: 'draft',
    faults: [],
    criticalPath: ['1', '2'],
  });
  expect(testEnv.read('plans/export/tickets/1.md')).toBe(editedTicket);
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['interview', 'architect', 'architect', 'critic']);
});

testWithTool('tmux', hasTmux)('at a terminal, the interview comes first', async () => {
  const testEnv = await useTestEnvironment();
  scriptPlanners(testEnv);
  const terminal = startInTerminal(testEnv, ['plan', 'new', 'export'], {});
  await terminal.waitForPrompt('CSV or JSON?');
  terminal.typeLine('CSV, please');

  expect(await terminal.waitForExit()).toMatchObject({
    code: 0,
    screen: expect.stringContaining('forman plan run export'),
  });
  expect(testEnv.agent.getCalls('interview')[1]?.prompt).toContain('CSV, please');
});

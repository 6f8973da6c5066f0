import { describe, expect, test } from '@jest/globals';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { getPullNumber, POLL_SECONDS, QUICK, REVIEW_DISABLED, useSuiteBacklog } from './suite-backlog.js';

const majorFindingReview = {
  verdict: 'changes',
  findings: [{ severity: 'major', summary: 'The retry never stops.', file: 'T-1/a.txt', line: 1 }],
};

const files = {
  'test/a.test.js': 'assert(1);\nassert(2);\n',
  '.github/pull_request_template.md': '## Summary\n\n## Checklist\n\n- [ ] I read it\n',
};

describe('with no periodic poll', () => {
  const loadBacklog = useSuiteBacklog({ files, settings: { pollSeconds: 86_400 } });

  test('a major finding is fixed and reviewed again, a minor one does not block, and the review report shows the evidence', async () => {
    const testEnv = loadBacklog('T', [{ labels: ['forman', 'refactor'] }], { checks: ['true'], notes: 'full' });
    testEnv.agent.on('build', async (call) => {
      await call.write('test/a.test.js', 'assert(1);\n');
      return {
        ...(await writeDeclaredFiles(call)),
        summary: 'Trust me, it works.',
        assumptions: ['Sizes are in bytes.'],
      };
    });
    testEnv.agent.on('review', () => {
      if (testEnv.agent.getCalls('review').length === 1) return majorFindingReview;
      return {
        verdict: 'changes',
        findings: [{ severity: 'minor', summary: 'A clearer name would help.' }],
        criteria: [{ criterion: 'It retries', met: true, evidence: 'a.txt line 1' }],
        test_plan: [
          { step: 'See the file', cost: 'free', command: 'cat T-1/a.txt' },
          { step: 'Call the vendor', cost: 'paid', estimate_usd: 2, command: `touch ${testEnv.dir}/paid` },
        ],
      };
    });

    await testEnv.expectExit(0, 'pull');

    const [first] = testEnv.agent.getCalls('review');
    expect(first.prompt).toContain('test/a.test.js lost 1 assertion');
    expect(first.prompt).not.toContain('Trust me');
    expect(testEnv.agent.getCalls('fix').map(({ prompt }) => prompt)).toEqual([
      expect.stringContaining('The retry never stops.'),
    ]);
    const { body, draft, headSha } = testEnv.github.getPull(getPullNumber(testEnv, 'T-1'));
    expect(draft).toBe(false);
    for (const text of [
      'a.txt line 1',
      'A clearer name',
      'Sizes are in bytes',
      '- [ ] I read it',
      '~$2',
      headSha.slice(0, 7),
    ])
      expect(body).toContain(text);
    expect(testEnv.read('.forman/T-1/packet.html')).toContain('T-1.01');
    const [free, paid] = JSON.parse(testEnv.read('.forman/T-1/snapshot.json')).reviews[1].testPlan;
    expect([free.result, paid.result]).toEqual([{ passed: true, output: 'T-1.01' }, null]);
    expect(testEnv.readStub().comments.map(([, text]: string[]) => text)).toEqual(
      ['The plan has 1 sub-task', 'Review 1 sent the work back', 'Review 2 approved', 'needs attention'].map((text) =>
        expect.stringContaining(text),
      ),
    );
  });

  test('a paused review restarts, review.rounds allows a draft, and an approval does not unblock a dependant', async () => {
    const testEnv = loadBacklog('B', [QUICK, { blocked_by: ['B-1'] }], { review: { rounds: 0 } });
    const listTicketPulls = () => testEnv.github.listPulls().filter(({ head }) => head === 'b-1/ticket-1');
    testEnv.agent.on('review', () =>
      testEnv.agent.getCalls('review').length === 1 ? hangForever() : majorFindingReview,
    );
    await testEnv.expectExit(0, 'pull', '--detach');
    await waitUntil(() => testEnv.agent.getCalls('review')[0]);

    await Promise.all([
      testEnv.expectExit(0, 'pause', 'B-1'),
      waitUntil(() => testEnv.readState('B-1').halt).then(() => testEnv.expectExit(1, 'resume', 'B-1')),
    ]);
    expect(testEnv.agent.getCalls('review').map(({ answered }) => answered)).toEqual([false, true]);
    expect((await testEnv.runJson('inbox')).decisions).toMatchObject([
      { kind: 'rounds', options: ['try again', 'open as a draft', 'cancel'] },
    ]);
    expect(listTicketPulls()).toEqual([]);

    await testEnv.expectExit(0, 'answer', 'B-1:1', '2', '--follow');
    expect(listTicketPulls()).toMatchObject([{ draft: true, body: expect.stringContaining('The retry never stops.') }]);
    expect(await testEnv.runJson('inbox')).toMatchObject({ decisions: [], fyi: [{ ticket: 'B-1', kind: 'gate' }] });

    expect((await testEnv.expectExit(2, 'answer', 'B-1', '2')).stderr).toContain('no option 2. Answer 1 (approve)');
    expect((await testEnv.expectExit(0, 'answer', 'B-1', 'approve')).stdout).toContain('B-1 is done');
    expect((await testEnv.runJson('next')).ready).toEqual([]);
  });

  test('a pull request merged between polls is neither used as a base nor opened again', async () => {
    const testEnv = loadBacklog('C', [QUICK, { ...QUICK, blocked_by: ['C-1'] }]);
    const initialPullCount = testEnv.github.listPulls().length;
    await testEnv.expectExit(0, 'pull');
    testEnv.agent.on('review', () => {
      const open = testEnv.github
        .listPulls()
        .slice(initialPullCount)
        .find(({ state }) => state === 'open');
      if (open) testEnv.github.mergePull(open.number, { method: 'squash', deleteBranch: true });
      return { verdict: 'approve' };
    });

    await testEnv.expectExit(0, 'pull', '--stack');
    expect(testEnv.github.getPull(initialPullCount + 2).base).toBe('main');
    await testEnv.expectExit(0, 'feedback', 'C-2', 'more');

    expect(testEnv.github.listPulls()).toHaveLength(initialPullCount + 2);
    expect(testEnv.readState('C-2')).toMatchObject({
      status: 'done',
      merged: true,
      notes: [expect.stringContaining('without C-2.fix1')],
    });
    expect(testEnv.remoteGit('branch', '--list', 'c-2/*')).toBe('');
  });
});

test("a question does not block sibling sub-tasks, and is answered by the owner's comment", async () => {
  const testEnv = await useTestEnvironment({ tracker: 'linear' });
  testEnv.configure({
    ...REVIEW_DISABLED,
    pollSeconds: POLL_SECONDS,
    hooks: { notify: `echo "$FORMAN_KIND $FORMAN_TICKET" >> ${testEnv.outputDirectory}/notifications` },
  });
  const issue = testEnv.linear.addIssue({ title: 'Ticket 1', labels: ['forman'] });
  testEnv.agent.on('plan', createPlanScript('asks', 'sibling'));
  testEnv.agent.on('build', (call) => {
    if (call.subtask.goal === 'sibling' || call.prompt.includes('The answer:')) return writeDeclaredFiles(call);
    return {
      status: 'blocked',
      question: { question: 'Which store?', options: ['Redis', 'Postgres'], recommended: 'Postgres' },
    };
  });

  await testEnv.expectExit(1, 'pull');
  expect(testEnv.readState('ENG-1').subtasks[1].status).toBe('done');
  expect((await testEnv.runJson('inbox')).decisions).toMatchObject([
    { kind: 'question', question: 'Which store?', recommended: 'Postgres' },
  ]);
  testEnv.linear.addComment(issue.identifier, '/forman SQLite', {
    user: testEnv.linear.addUser('other', 'other@example.invalid'),
  });
  testEnv.linear.addComment(issue.identifier, '/forman --option 1');
  await waitUntil(() => testEnv.readState('ENG-1').status === 'in_review');
  expect(testEnv.agent.getCalls('ENG-1.01')[1].prompt).toContain('The answer: Redis');
  expect(
    testEnv.agent
      .getCalls()
      .map(({ prompt }) => prompt)
      .join(),
  ).not.toContain('SQLite');
  await waitUntil(() => testEnv.read(`${testEnv.outputDirectory}/notifications`) === 'question ENG-1\ngate ENG-1\n');
});

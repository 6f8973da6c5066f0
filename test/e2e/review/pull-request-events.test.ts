import { describe, expect, test } from '@jest/globals';
import { pushAsUser, waitForFixRounds, waitForPolls } from '../../support/awaiting-review.js';
import { type AgentCall, createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';
import { getPullNumber, POLL_SECONDS, QUICK, REVIEW_DISABLED, useSuiteBacklog } from './suite-backlog.js';

describe('on GitHub', () => {
  const loadBacklog = useSuiteBacklog({ settings: { pollSeconds: POLL_SECONDS } });

  test('feedback starts one fix round with one reply, a comment unblocks a round, and bots and outsiders start none', async () => {
    const testEnv = loadBacklog('A', [QUICK]);
    const { github } = testEnv;
    testEnv.agent.on('fix', (call) =>
      call.subtask.goal.includes('deploy it') && !call.prompt.includes('use staging')
        ? { status: 'blocked', blocked_reason: 'Which server?' }
        : writeDeclaredFiles(call),
    );
    await testEnv.expectExit(0, 'pull');
    const pullNumber = getPullNumber(testEnv, 'A-1');
    github.addEchoBot('echo[bot]', '/forman BOT says again');
    github.grantPermission('maintainer', 'write');
    github.addComment(pullNumber, 'outsider', '/forman OUTSIDER says delete it all');
    github.addReview(pullNumber, 'outsider', { state: 'CHANGES_REQUESTED', body: 'OUTSIDER objects' });
    github.addComment(pullNumber, 'maintainer', 'PLAIN remark');

    github.addReview(pullNumber, 'maintainer', {
      state: 'CHANGES_REQUESTED',
      body: 'Needs work',
      inline: [{ path: 'A-1.01.txt', line: 1, body: 'Rename this' }],
    });
    await waitForFixRounds(testEnv, 1, 'A-1');
    await testEnv.expectExit(1, 'feedback', 'A-1', 'deploy', 'it');
    const getOwnComments = () =>
      github.getPull(pullNumber).comments.filter(({ author }) => author === github.settings.login);
    expect(getOwnComments().at(-1)?.body).toContain('Which server?');
    github.addComment(pullNumber, 'maintainer', '/forman use staging');
    await waitForFixRounds(testEnv, 2, 'A-1');
    await waitForPolls(testEnv, 3, pullNumber);

    const prompts = testEnv.agent.getCalls('fix').map(({ prompt }) => prompt);
    expect(prompts).toEqual(
      ['A-1.01.txt:1: Rename this', 'deploy it', 'use staging'].map((text) => expect.stringContaining(text)),
    );
    expect(prompts.join()).not.toMatch(/BOT|OUTSIDER|PLAIN/);
    expect(testEnv.agent.getCalls('review')).toHaveLength(3);
    expect(testEnv.agent.getCalls('review')[2].prompt).toMatch(/Rename this[\s\S]*deploy it/);
    expect(getOwnComments()).toHaveLength(4);
    expect(getOwnComments()[2].body).toContain('took your text “use staging”');
    expect(testEnv.remoteGit('rev-list', '--count', 'main..a-1/ticket-1')).toBe('3');
    expect(testEnv.readStub().comments.map(([, text]: string[]) => text)).toEqual(
      ['The pull request', 'Which server?'].map((text) => expect.stringContaining(text)),
    );
  });

  test("failed CI starts a fix round with its log, on top of a user's commit, under the current settings", async () => {
    const testEnv = loadBacklog('B', [QUICK], REVIEW_DISABLED);
    testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 2 }));
    await testEnv.expectExit(0, 'pull');
    const pullNumber = getPullNumber(testEnv, 'B-1');
    const userCommit = pushAsUser(testEnv, 'b-1/ticket-1', { 'theirs.txt': 'mine\n' });

    testEnv.github.addCheckRun(pullNumber, { name: 'build', log: 'step one\n##[error]TypeError: x is undefined\n' });
    await waitForFixRounds(testEnv, 1, 'B-1');
    expect(testEnv.agent.getCalls('fix')[0].prompt).toContain('TypeError: x is undefined');
    expect(testEnv.remoteGit('rev-parse', 'b-1/ticket-1^')).toBe(userCommit);

    testEnv.configure({ budget: { ticketUsd: 1 } });
    await waitForPolls(testEnv, 2, pullNumber);
    testEnv.github.addCheckRun(pullNumber);
    await waitUntil(() => testEnv.readState('B-1').halt || testEnv.agent.getCalls('fix').length > 1);
    expect(testEnv.readState('B-1').decisions).toMatchObject([{ kind: 'budget' }]);
    expect(testEnv.agent.getCalls('fix')).toHaveLength(1);
  });

  test('a conflict with a moved base is resolved and verified again', async () => {
    const testEnv = loadBacklog('C', [QUICK], { checks: ['! grep -q "<<<" C-1.01.txt'] });
    testEnv.agent.on('resolve', async (call: AgentCall) => {
      expect((await call.runShell('cat C-1.01.txt')).stdout).toContain('<<<<<<<');
      await call.write('C-1.01.txt', 'both\n');
      return { status: 'done' };
    });
    await testEnv.expectExit(0, 'pull');
    const pullNumber = getPullNumber(testEnv, 'C-1');
    const before = testEnv.github.getPull(pullNumber).headSha;

    const base = pushAsUser(testEnv, 'main', { 'C-1.01.txt': 'theirs\n' });
    await waitForFixRounds(testEnv, 1, 'C-1');

    expect(testEnv.remoteGit('log', '-1', '--format=%P', 'c-1/ticket-1')).toBe(`${before} ${base}`);
    expect(testEnv.remoteGit('show', 'c-1/ticket-1:C-1.01.txt')).toBe('both');
    expect(testEnv.agent.getCalls('review')).toHaveLength(2);
    expect(testEnv.remoteGit('rev-parse', 'main')).toBe(base);
  });

  test('a merge ends the run, unblocks its dependant and proposes a follow-up; a closed pull request ends its run too', async () => {
    const testEnv = loadBacklog('D', [{ labels: ['forman', 'api'] }, { ...QUICK, blocked_by: ['D-1'] }]);
    testEnv.agent.on('review', () => ({
      verdict: 'approve',
      findings: [{ severity: 'minor', summary: 'The name misleads.' }],
      cost_usd: 1,
    }));
    await testEnv.expectExit(0, 'pull');
    expect((await testEnv.runJson('next')).ready).toEqual([]);

    testEnv.github.mergePull(getPullNumber(testEnv, 'D-1'), { method: 'squash' });
    await waitUntil(() => testEnv.readState('D-1').status === 'done');
    expect(testEnv.git('for-each-ref', 'refs/forman/D-1')).toBe('');
    expect(testEnv.readStub().tickets[0].status).toBe('in_review');
    expect((await testEnv.runJson('next')).ready).toEqual(['D-2']);

    expect((await testEnv.expectExit(0, 'learn')).stdout).toContain('The name misleads.');
    expect((await testEnv.runJson('inbox')).decisions).toMatchObject([{ id: 'D-1:follow-up', kind: 'proposal' }]);
    testEnv.configure({ budget: { dayUsd: 0.01 } });
    for (const command of [['pull'], ['pull', '--all'], ['watch']])
      expect((await testEnv.expectExit(0, ...command)).stdout).toContain('has 1 proposal');
    await testEnv.expectExit(0, 'watch', '--stop');
    testEnv.configure({ budget: {} });
    await testEnv.expectExit(0, 'answer', 'D-1:follow-up', 'create');
    expect(testEnv.readStub().tickets.slice(2)).toMatchObject([
      { title: 'Follow-ups from D-1', priority: 'low', labels: ['api', 'follow-up', 'forman'] },
    ]);

    await testEnv.expectExit(0, 'pull', '--all');
    const followUp = testEnv.readStub().tickets[2].identifier;
    testEnv.github.closePull(getPullNumber(testEnv, 'D-2'));
    testEnv.github.mergePull(getPullNumber(testEnv, followUp));
    await waitUntil(
      () => testEnv.readState('D-2').status === 'cancelled' && testEnv.readState(followUp).status === 'done',
    );
    expect(await testEnv.runJson('learn')).toEqual({ follow_ups: [] });
  });

  test('editing a ticket during a run replans the difference, and cancelling a ticket stops its agent', async () => {
    const testEnv = loadBacklog('E', [{ description: 'Say hello.' }, {}], REVIEW_DISABLED);
    const editTicket = (index: number, change: object) => {
      const stub = testEnv.readStub();
      Object.assign(stub.tickets[index], change);
      testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));
    };
    const initialPullCount = testEnv.github.listPulls().length;
    const edited = createLatch();
    testEnv.agent.on('plan', (call) =>
      (call.prompt.includes('<earlier_ticket>') ? createPlanScript('goodbye') : createPlanScript('hello'))(call),
    );
    testEnv.agent.on('build', async (call) => {
      await (call.ticket.id === 'E-1' ? edited : createLatch()).opened;
      return writeDeclaredFiles(call);
    });
    const pull = testEnv.expectExit(0, 'pull', '--all');
    await waitUntil(
      () => testEnv.agent.getCalls('hello').length === 2 && testEnv.readStub().status_changes?.length === 2,
    );
    editTicket(0, { description: 'Say hello and goodbye.' });
    editTicket(1, { status: 'cancelled' });
    edited.open();
    await pull;

    const replanPrompt = testEnv.agent.getCalls('plan').at(-1)?.prompt;
    expect(replanPrompt).toMatch(/hello and goodbye[\s\S]*Say hello\.[\s\S]*E-1\.01: hello/);
    expect(testEnv.remoteGit('log', '--reverse', '--format=%s', 'main..e-1/ticket-1')).toBe(
      'E-1.01: hello\nE-1.02: goodbye',
    );
    expect(testEnv.readState('E-2').status).toBe('cancelled');
    expect(testEnv.agent.getCalls('E-2.01')).toMatchObject([{ alive: false }]);
    expect(testEnv.github.listPulls()).toHaveLength(initialPullCount + 1);
  });
});

test('with shipped and followUps.auto set, a merge finishes the ticket and files its follow-up, which can be undone', async () => {
  const testEnv = await useTestEnvironment({
    tickets: [QUICK],
    settings: { pollSeconds: POLL_SECONDS, shipped: 'done', followUps: { auto: true } },
  });
  testEnv.agent.on('review', () => ({
    verdict: 'approve',
    findings: [{ severity: 'minor', summary: 'The name misleads.' }],
  }));
  await testEnv.expectExit(0, 'pull');

  testEnv.git('merge', '--quiet', 't-1/ticket-1');
  testEnv.git('push', '--quiet', 'origin', 'main');
  await waitUntil(() => testEnv.readState().status === 'done');
  await waitUntil(async () => (await testEnv.runJson('inbox')).fyi[0]?.kind === 'proposal');
  await testEnv.expectExit(0, 'learn', 'undo', 'T-1');

  await waitUntil(
    () => String(testEnv.readStub().tickets.map(({ status }: { status: string }) => status)) === 'done,cancelled',
  );
  expect(await testEnv.runJson('inbox')).toEqual({ decisions: [], fyi: [] });
});

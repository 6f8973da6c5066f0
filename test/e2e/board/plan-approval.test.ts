import { expect, test } from '@jest/globals';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { createPlanScript } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const SETTINGS = { pollSeconds: 0.5, review: { enabled: false } };

test('with planApproval, watch plans tickets up to limits.openPullRequests, and comments revise and approve', async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'linear',
    settings: { ...SETTINGS, planApproval: true, concurrency: 1, limits: { openPullRequests: 2 } },
  });
  const { linear, agent, readState } = testEnv;
  const waitForDecision = (id: string) => waitUntil(() => readState(id.split(':')[0])?.decisions[0]?.id === id);
  for (const title of ['Export', 'Import', 'Archive']) linear.addIssue({ title, labels: ['forman'] });
  await testEnv.expectExit(0, 'watch');
  await Promise.all([waitForDecision('ENG-1:1'), waitForDecision('ENG-2:1')]);
  await waitUntil(async () => (await testEnv.runCli('status')).stdout.includes('2 plans to approve'));

  linear.addComment('ENG-1', '/forman use streams');
  await waitForDecision('ENG-1:2');
  expect(agent.getCalls('build')).toEqual([]);
  linear.addComment('ENG-1', '/forman Approve');
  await waitUntil(() => readState('ENG-1').status === 'in_review');
  expect(agent.getCalls('build')).toMatchObject([{ prompt: expect.stringContaining('use streams') }]);
  expect(readState('ENG-3')).toBeFalsy();

  await testEnv.expectExit(0, 'cancel', 'ENG-2');
  await waitForDecision('ENG-3:1');
});

describeInChromium('plan approval', () => {
  const { openPage } = useBrowser();

  test('the board and MCP request, revise and approve a plan, and close a declined ticket', async () => {
    const testEnv = await useTestEnvironment({ tracker: 'local', settings: SETTINGS });
    const { agent, readState } = testEnv;
    for (const id of ['T-1', 'T-2']) testEnv.write(`.forman/tickets/${id}.md`, '# Export the rates\n');
    agent.on('plan', (call) =>
      call.ticket.id === 'T-2'
        ? { declined_reason: 'rates.ts exports them.' }
        : createPlanScript('parse', 'render:1')(call),
    );
    const [board, mcp] = await Promise.all([startBoard(testEnv), connectMcpClient(testEnv.root, testEnv.env)]);
    try {
      const page = await openPage(`${board.url}#workspace=${(await board.getWorkspace()).id}&ticket=T-1`);
      await page.getByRole('button', { name: 'Plan only' }).click();
      const form = page.getByRole('form', { name: 'Answer T-1:1' });
      await form.waitFor();
      await page.setViewportSize(PHONE);
      await expectAccessible(page);
      expect(await mcp.call('pull', { ticket: 'T-2', plan_only: true })).toMatchObject({
        decisions: [{ kind: 'declined' }],
      });
      await form.getByRole('textbox').fill('Use streams');
      await form.getByRole('button', { name: 'Send' }).click();
      await page.getByRole('form', { name: 'Answer T-1:2' }).getByRole('button', { name: 'Approve' }).click();
      await waitUntil(() => readState('T-1').status === 'in_review');
      expect(agent.getCalls('build')).toHaveLength(2);

      expect(await mcp.call('answer', { decision: 'T-2:1', option: 'done' })).toMatchObject({ status: 'done' });
      expect(testEnv.read('.forman/tickets/T-2.md')).toMatch(/: done/);
    } finally {
      await mcp.client.close();
    }
  });
});

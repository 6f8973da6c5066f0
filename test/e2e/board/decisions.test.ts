import { expect, test } from '@jest/globals';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const QUESTION = { text: 'Which sign?', options: ['1', '-1', 'cancel', 'Cancel.'], recommended: '1' };

describeInChromium('decisions', () => {
  const getEnvironment = useSuiteEnvironment({
    tracker: 'local',
    github: true,
    settings: { pollSeconds: 0.5, review: { enabled: false } },
  });
  const { openPage } = useBrowser();

  test('every front end delivers the chosen answer, and says what it took', async () => {
    const testEnv = getEnvironment();
    const getAnswers = () =>
      [...(testEnv.agent.getCalls('fix').at(-1)?.prompt ?? '').matchAll(/The answer: (.*)/g)].map((match) => match[1]);
    const waitForDecision = (id: string) =>
      waitUntil(() => testEnv.readState('T-1').decisions.some((decision) => decision.id === id));
    testEnv.write('.forman/tickets/T-1.md', '---\ntype: quick\n---\n# Round the rates\n');
    testEnv.agent.on('fix', (call) =>
      call.prompt.includes('The answer: Cancel.')
        ? writeDeclaredFiles(call)
        : { status: 'blocked', question: QUESTION },
    );
    const [board, mcp] = await Promise.all([
      startBoard(testEnv),
      connectMcpClient(testEnv.root, testEnv.env),
      testEnv.expectExit(0, 'pull'),
    ]);
    try {
      expect((await testEnv.expectExit(1, 'feedback', 'T-1', 'Add a sign')).stdout).toContain('--option 2: -1');
      expect((await testEnv.expectExit(0, 'answer', 'T-1:2', '2')).stdout).toContain('T-1:2: took your text “2”.');
      await waitForDecision('T-1:3');
      expect(await mcp.call('answer', { decision: 'T-1:3', option: '3', wait_seconds: 0 })).toMatchObject({
        receipt: { answers: [{ option: '3', action: 'answer', text: 'cancel' }] },
      });
    } finally {
      await mcp.client.close();
    }

    await waitForDecision('T-1:4');
    const page = await openPage(`${board.url}#view=inbox`, PHONE);
    const form = page.getByRole('form', { name: 'Answer T-1:4' });
    await form.waitFor();
    expect(await form.getByRole('button').allTextContents()).toEqual([
      '1 (recommended)',
      '-1',
      'cancel',
      'Cancel.',
      'Send',
    ]);
    await expectAccessible(page);
    await form.getByRole('button', { name: '-1', exact: true }).click();
    await page.getByText('T-1:4: took the option “-1”.').first().waitFor();

    await waitForDecision('T-1:5');
    expect((await testEnv.runJson('resume', 'T-1', '--detach')).receipt.answers).toMatchObject([{ text: '1' }]);
    await waitForDecision('T-1:6');
    expect(testEnv.readState('T-1').notes).toContainEqual(expect.stringContaining('T-1:5 was resumed'));
    testEnv.github.grantPermission('maintainer', 'write');
    testEnv.github.addComment(1, 'maintainer', '/forman answer T-1:6 --option 4');
    await waitUntil(() =>
      testEnv.github.getPull(1).comments.some(({ body }) => body.includes('took the option “Cancel.”')),
    );
    await waitUntil(() => testEnv.readState('T-1').status === 'in_review');
    expect(getAnswers()).toEqual(['2', 'cancel', '-1', '1', 'Cancel.']);
    expect((await testEnv.expectExit(0, 'logs', 'T-1')).stdout).toContain('T-1:5 was resumed');

    await testEnv.expectExit(0, 'answer', 'T-1', 'Approve');
    await waitUntil(() => testEnv.read('.forman/tickets/T-1.md').includes('status: done'));
  });
});

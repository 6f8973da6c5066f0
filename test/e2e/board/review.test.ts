import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { waitForFixRounds } from '../../support/awaiting-review.js';
import { startBoard } from '../../support/board.js';
import { DESKTOP, describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

const SOURCE = Array.from({ length: 12 }, (_, index) => `line ${index + 1}\n`).join('');
const MULTILINE_COMMENT = 'Why this?\n  - Keep `line 6`.';

describeInChromium('the review view', () => {
  const { openPage } = useBrowser({ hasTouch: true });
  const getLine = (page: Page, text: string) => page.locator('.diff-line', { hasText: text });
  const getEditor = (page: Page, range: string) =>
    page.getByLabel(`Comment on new name.txt, ${range}`, { exact: true });

  test('shows a renamed file with the totals of the report, and sends line comments as one round', async () => {
    const testEnv = await useTestEnvironment({
      tickets: [{ labels: ['forman', 'quick'] }],
      files: { 'old.txt': SOURCE },
      settings: { checks: ['true'] },
    });
    testEnv.git('config', 'diff.renames', 'false');
    testEnv.agent.on('build', async (call) => {
      await call.runShell('rm old.txt');
      await call.write('new name.txt', SOURCE.replace('line 6', 'changed'));
      return { status: 'done' };
    });
    testEnv.agent.on('review', () => ({
      verdict: 'approve',
      findings: [{ severity: 'minor', summary: 'A vague word.', file: 'new name.txt', line: 6 }],
    }));
    const [board, mcp] = await Promise.all([
      startBoard(testEnv),
      connectMcpClient(testEnv.root, testEnv.env),
      testEnv.expectExit(0, 'pull', 'T-1'),
    ]);
    try {
      const queue = await testEnv.runJson('review');
      expect(queue.entries).toMatchObject([{ ticket: 'T-1', verdict: testEnv.readState().verdict }]);
      expect((await board.requestWorkspaceApi('review')).body).toEqual(queue);
      expect(await mcp.call('review')).toEqual({ isError: false, ...queue });
      const comments = [{ path: 'new name.txt', line: 13, body: 'x' }];
      expect((await mcp.call('feedback', { ticket: 'T-1', comments })).error).toContain('past the last line, 12');
    } finally {
      await mcp.client.close();
    }

    const page = await openPage(board.url);
    await page.locator('[data-ticket="T-1"]').waitFor();
    await page.keyboard.press('5');
    const totals = '1 file changed (+1 −1)';
    await page.getByText(totals).waitFor();
    for (const name of ['pull-request.md', 'packet.html'])
      expect(testEnv.read(`.forman/T-1/${name}`)).toContain(totals);
    expect(await page.locator('.diff-line:has-text("+changed") + tr').textContent()).toContain('A vague word.');
    expect(await page.locator('.diff-line[tabindex="0"]').count()).toBe(1);

    await getLine(page, '-line 6').locator('.line-number').first().click();
    await getEditor(page, 'old line 6').fill(MULTILINE_COMMENT);
    const getNumber = (text: string) => getLine(page, text).locator('.line-number').last();
    await getNumber('line 8').dragTo(getNumber('line 7'));
    await getEditor(page, 'new lines 7 to 8').waitFor();
    await getNumber('line 9').click({ modifiers: ['Shift'] });
    await getEditor(page, 'new lines 8 to 9').and(page.locator(':focus')).fill('Never sent.');
    await page.getByRole('button', { name: 'Remove the comment on new lines 8 to 9' }).click();
    for (const key of ['Home', 'ArrowDown', 'Shift+ArrowDown', 'Enter']) await page.keyboard.press(key);
    await getEditor(page, 'new lines 4 to 5').and(page.locator(':focus')).fill('By keyboard');
    await expectAccessible(page);
    await page.reload();
    await getEditor(page, 'new lines 4 to 5').press('End');

    const commit = testEnv.remoteGit('rev-parse', '--short=7', testEnv.readState().branch);
    await testEnv.expectExit(0, 'feedback', 't-1', '--detach', '--comment', 'new name.txt:old:1-2: From the CLI.');
    await waitForFixRounds(testEnv, 1);
    expect(testEnv.agent.getCalls('fix')[0].prompt).toContain(
      `new name.txt:2: From the CLI.\n\nThat comment is on old lines 1 to 2 in the diff of commit ${commit}:\n\`\`\`\nline 1\nline 2\n`,
    );
    await page.getByText('The branch has moved since you wrote 2 comments.').waitFor();
    await page.keyboard.type('.');

    await page.setViewportSize(PHONE);
    await page.getByRole('link', { name: /Ticket 1.*2 unsent/ }).tap();
    for (const text of ['-line 6', '+changed']) await page.locator('.diff-line', { hasText: text }).tap();
    await page.getByRole('button', { name: 'Comment on old line 6 to new line 6' }).tap();
    await getEditor(page, 'old line 6 to new line 6').fill('x'.repeat(20_000));
    await page.getByLabel('Feedback').fill('An overall note.');
    await page.getByRole('button', { name: 'Send 3 comments' }).tap();
    await page.getByText('the limit is 20000. Nothing was sent.').waitFor();
    await getEditor(page, 'old line 6 to new line 6').fill('By touch.');
    await expectAccessible(page);
    expect(await page.evaluate('document.querySelector(".review-scroll").scrollWidth')).toBe(PHONE.width);

    await page.route('**/feedback', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.getByRole('button', { name: 'Send 3 comments' }).tap();
    await page.getByText('did not confirm').waitFor();
    await page.getByRole('button', { name: 'Send 3 comments' }).tap();
    await page.getByRole('button', { name: 'Send feedback' }).waitFor();
    await waitForFixRounds(testEnv, 2);
    const { prompt } = testEnv.agent.getCalls('fix')[1];
    for (const text of [
      'An overall note.',
      `new name.txt:6: ${MULTILINE_COMMENT}\n\nThat comment is on old line 6 in the diff of commit ${commit}:\n\`\`\`\n-line 6\n`,
      'new name.txt:5: By keyboard.\n\nThat comment is on new lines 4 to 5',
      'By touch.\n\nThat comment is on old line 6 to new line 6',
      'The branch has since moved',
    ])
      expect(prompt).toContain(text);
    expect(prompt).not.toContain('Never sent.');
    await page.getByRole('link', { name: 'Queue' }).tap();
    await page.locator('.queue-item:focus').waitFor();

    await page.setViewportSize(DESKTOP);
    await getNumber('+changed').click();
    await getEditor(page, 'new line 6').fill('Written too ');
    await testEnv.expectExit(0, 'cancel', 'T-1');
    await page.getByText('T-1 takes no feedback now.').waitFor();
    await page.keyboard.type('late');
    await page.reload();
    expect(await page.getByLabel('Unsent text').inputValue()).toBe('new name.txt:6: Written too late');
    expect(await page.getByRole('dialog').count()).toBe(0);
  });
});

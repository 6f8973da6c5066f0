import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { startBoard } from '../../support/board.js';
import { describeInChromium, useBrowser } from '../../support/browser.js';
import { writePlan } from '../../support/plans.js';
import { killEngine } from '../../support/processes.js';
import { HAS_SANDBOX } from '../../support/sandbox.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

const UNTRUSTED_HTML = '<img src=x onerror=alert(1)><b id=injected>bold</b>';

describeInChromium('in Chromium', () => {
  const { openPage, getContext } = useBrowser({ viewport: { width: 1500, height: 900 } });
  const getColumn = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
  const getCard = (page: Page, column: string, id: string) => getColumn(page, column).locator(`[data-ticket="${id}"]`);
  const clickButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
  const waitForText = (page: Page, text: string) => page.getByText(text).first().waitFor();

  test('creates, follows, unblocks, reviews and approves a ticket, and renders untrusted HTML as text', async () => {
    const testEnv = await useTestEnvironment({ tracker: 'local', settings: { checks: ['true'] } });
    const building = createLatch();
    testEnv.agent.on('plan', createPlanScript('bucket', 'routes:1'));
    testEnv.agent.on('build', async (call) => {
      await call.printLine(`Reading ${UNTRUSTED_HTML}`);
      await building.opened;
      const question = { text: `Which store? ${UNTRUSTED_HTML}`, options: ['Redis', 'Memory'], recommended: 'Memory' };
      if (call.subtask.goal === 'routes' && call.attempt === 1)
        return { status: 'blocked', blocked_reason: 'No store.', question };
      await call.write(call.subtask.files[0], `${UNTRUSTED_HTML}\n// a\rb()\r\n`);
      if (call.subtask.goal === 'bucket') await call.runShell('chmod +x README.md');
      return { status: 'done', summary: UNTRUSTED_HTML, cost_usd: 0.25 };
    });
    testEnv.agent.on('review', () => ({
      verdict: 'approve',
      findings: [{ severity: 'minor', summary: `Nit ${UNTRUSTED_HTML}` }],
    }));
    const page = await openPage((await startBoard(testEnv)).url);
    const drawer = page.getByRole('dialog');
    const expectEscapedText = async (text: string) => {
      await drawer.getByText(text).first().waitFor();
      expect(await page.locator('#injected, img[src=x]').count()).toBe(0);
    };

    await clickButton(page, 'Settings');
    await page.getByRole('switch', { name: 'Notifications' }).click();
    await page.getByLabel('Dark').check();
    await page.reload();
    await clickButton(page, 'Write a ticket');
    expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
    await page.getByLabel('Title').fill(UNTRUSTED_HTML);
    await clickButton(page, 'Create and queue');
    await getColumn(page, 'Running').getByRole('button', { name: UNTRUSTED_HTML }).click();
    await page.getByRole('tab', { name: 'Activity' }).click();
    await expectEscapedText(`Reading ${UNTRUSTED_HTML}`);
    await page.keyboard.press('Escape');

    building.open();
    await getColumn(page, 'Blocked').getByText('Which store?').waitFor();
    await page.getByRole('link', { name: 'Waiting on you' }).click();
    await clickButton(page, 'Redis');
    await waitForText(page, HAS_SANDBOX ? 'Ready for review' : 'Needs attention');
    expect(testEnv.agent.getCalls('routes')[1].prompt).toContain('The answer: Redis');
    expect(String(await page.evaluate('notified'))).toMatch(
      /^\S+ needs you,\S+ (is ready for review|needs attention)$/,
    );

    await page.getByRole('link', { name: 'Read the diff and evidence' }).click();
    await page.getByRole('region', { name: 'Evidence' }).getByText(`Nit ${UNTRUSTED_HTML}`).waitFor();
    await page.getByRole('link', { name: 'Board' }).click();
    await getColumn(page, 'Review').getByRole('button', { name: UNTRUSTED_HTML }).click();
    await drawer.getByRole('figure', { name: 'Sub-tasks' }).getByText('routes').waitFor();
    expect(await drawer.getByRole('link', { name: 'Run in Temporal' }).getAttribute('href')).toContain('/workflows/');
    await page.getByRole('tab', { name: 'Diff' }).click();
    await expectEscapedText(`+${UNTRUSTED_HTML}`);
    await drawer.getByText('+// a\ufffdb()', { exact: true }).first().waitFor();
    await waitForText(page, 'Its mode changes from 100644 to 100755.');
    await page.getByRole('tab', { name: 'Review report' }).click();
    await expectEscapedText(`Nit ${UNTRUSTED_HTML}`);
    await page.keyboard.press('Escape');

    const { id } = testEnv.agent.getCalls('plan')[0].ticket;
    await getCard(page, 'Review', id).getByText('2/2').waitFor();
    await getCard(page, 'Review', id).dragTo(getColumn(page, 'Done'));
    await getCard(page, 'Done', id).waitFor();
    expect(testEnv.readState(id).status).toBe('done');
  });

  test('shortcuts and drag-and-drop control a run, the assistant files only on click, and disconnections are shown', async () => {
    const testEnv = await useTestEnvironment({
      tickets: [
        { title: 'Slow one', labels: ['forman', 'quick'] },
        { title: 'Other one', labels: ['forman', 'quick'] },
      ],
      settings: { review: { enabled: false } },
    });
    testEnv.agent.on('build', (call) => (call.ticket.id === 'T-1' ? hangForever() : writeDeclaredFiles(call)));
    testEnv.agent.on('draft', () => ({ reply: 'Here is a draft.', tickets: [{ title: 'Cache the rates' }] }));
    writePlan(testEnv, [{ id: '1' }, { id: '2', dependsOn: ['1'], needsPerson: true }]);
    const board = await startBoard(testEnv);
    const page = await openPage(board.url);

    await getCard(page, 'Todo', 'T-1').dragTo(getColumn(page, 'Review'));
    await waitForText(page, 'T-1 reaches review only after its checks have run.');
    await clickButton(page, 'Other one');
    await waitForText(page, 'No description.');
    const stub = testEnv.readStub();
    stub.tickets[1].description = 'Written since.';
    testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));
    await waitForText(page, 'Written since.');
    await page.keyboard.press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    const pressOnCard = async (column: string, key: string) => {
      await getCard(page, column, 'T-1').and(page.locator('[aria-busy=false]')).locator('.card-title').press(key);
    };
    // Simulates the second click of a double click whose first click targeted another card.
    await page.getByRole('button', { name: 'Queue T-2' }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await pressOnCard('Todo', 'q');
    await waitUntil(() => testEnv.agent.getCalls('build').length > 0);
    expect(testEnv.readState('T-2')).toBeUndefined();
    await pressOnCard('Running', 'p');
    await pressOnCard('Blocked', 'r');
    await getCard(page, 'Running', 'T-1').waitFor();

    await clickButton(page, 'Assistant');
    await page.keyboard.type('Cache');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('them');
    await page.keyboard.press('Enter');
    await waitForText(page, 'Here is a draft.');
    expect(testEnv.agent.getCalls('draft')[0].prompt).toMatch(/Cache\nthem[\s\S]*T-1 \(running/);
    expect(testEnv.readStub().tickets).toHaveLength(2);
    await clickButton(page, 'File 1 ticket');
    await getColumn(page, 'Todo').getByText('Cache the rates').waitFor();
    await clickButton(page, 'Guide');
    await page.getByRole('dialog').press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await page.getByRole('complementary').count()).toBe(1);
    await page.keyboard.press('Escape');
    await page.getByRole('complementary').waitFor({ state: 'detached' });

    await pressOnCard('Running', 'x');
    await clickButton(page, 'Cancel run');
    await getCard(page, 'Todo', 'T-1').getByText('Cancelled').waitFor();

    await page.getByRole('link', { name: 'Plans' }).click();
    await clickButton(page, 'Read');
    await waitForText(page, 'Prices are in cents.');
    await page.keyboard.press('Escape');
    await clickButton(page, 'Start plan');
    await waitForText(page, '2 tickets in 1 milestone, and stops to ask once it has spent $100.00');
    await clickButton(page, 'Start');
    await page.getByRole('link', { name: 'Board' }).click();
    await getCard(page, 'Done', 'shop-1').getByRole('link', { name: 'A shop' }).click();
    await page.getByRole('figure').getByText('Milestone m1').waitFor();
    await page.getByPlaceholder('Answer in your own words').first().fill('Use cents.');
    await page.keyboard.press('Enter');
    await page.getByText('Your review of m1 is pending.').waitFor();
    await page.getByRole('link', { name: 'm1 Milestone m1' }).click();
    const milestoneReview = page.getByRole('region', { name: 'Review of shop-m1' });
    await milestoneReview.getByText('2 files changed').waitFor();
    await page.goBack();

    await clickButton(page, 'Cancel plan');
    await page.getByRole('dialog').getByRole('button', { name: 'Cancel plan' }).click();
    await page.getByRole('button', { name: 'Start plan' }).waitFor();

    await clickButton(page, 'Settings');
    await page.getByRole('switch', { name: 'Pick automatically' }).click();
    await page.getByRole('switch', { name: 'Pick automatically', checked: true }).waitFor();
    await waitUntil(() => testEnv.agent.getCalls('build').some(({ ticket }) => ticket.id === 'T-2'));
    await page.getByRole('switch', { name: 'Pick automatically' }).click();
    await page.getByRole('switch', { name: 'Pick automatically', checked: false }).waitFor();
    await page.keyboard.press('Escape');

    testEnv.agent.on('architect', () => ({
      tickets: ['Store', 'Show', 'Price'].map((title) => ({ title, needs_person: true })),
    }));
    await clickButton(page, 'New ticket');
    await page.getByLabel('Title').fill('Sell things');
    await page.getByLabel('Goal').check();
    await clickButton(page, 'Create and queue');
    await page.getByRole('navigation', { name: 'Plans' }).getByRole('link', { name: 'Sell things' }).click();
    await page.getByRole('figure').getByText('Price').waitFor();
    await page.getByRole('link', { name: /^Goal / }).click();
    await page.getByRole('dialog').getByRole('heading', { name: 'Sell things' }).waitFor();
    await page.keyboard.press('Escape');

    await killEngine(testEnv, 'worker');
    await page.getByRole('button', { name: 'Start the engine' }).waitFor();
    board.command.child.kill('SIGTERM');
    await waitForText(page, 'Reconnecting');
  });

  test('a rate-limited filing is not shown as filed or queued', async () => {
    const testEnv = await useTestEnvironment({ tracker: 'linear' });
    testEnv.agent.on('draft', () => ({ tickets: [{ title: 'Cache the rates' }] }));
    const resetAt = Date.now() + 3_600_000;
    testEnv.linear.onRequest(({ operation }) => operation === 'IssueCreate' && { kind: 'rate-limit', resetAt });
    const page = await openPage((await startBoard(testEnv)).url);

    await clickButton(page, 'Ask the assistant');
    await page.getByLabel('Message').fill('Cache them');
    await clickButton(page, 'Send');
    await clickButton(page, 'File 1 ticket');
    await waitForText(page, 'Filing was left to go on in the background.');
    await clickButton(page, 'New ticket');
    await page.getByLabel('Title').fill('Round the rates');
    await clickButton(page, 'Create and queue');
    await waitForText(page, 'It is not queued');
  });

  test('tabs beyond the browser connection limit receive updates and add no tracker requests', async () => {
    const testEnv = await useTestEnvironment({ tracker: 'linear', settings: { pollSeconds: 3600 } });
    const board = await startBoard(testEnv);
    const before = testEnv.linear.requests.length;
    const pages = [await openPage(board.url)];
    while (pages.length < 7) pages.push(await getContext().newPage());
    for (const page of pages.slice(1)) await page.goto(`${board.url}#view=plans`);
    await pages.shift()?.close();
    writePlan(testEnv, [{ id: '1' }]);
    for (const page of pages) await waitForText(page, 'A shop');
    expect([before > 0, testEnv.linear.requests.length]).toEqual([true, before]);
  });
});

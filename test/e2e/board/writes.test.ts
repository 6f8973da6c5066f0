import { beforeAll, expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { waitForFixRounds } from '../../support/awaiting-review.js';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, useBrowser } from '../../support/browser.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const clickButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const waitForText = (page: Page, text: string) => page.getByText(text).first().waitFor();
const waitForValue = (control: Locator, expected: string) =>
  waitUntil(async () => (await control.inputValue()) === expected);

/** The board handles the next request to `pattern` completely, and the page gets a connection reset. */
function dropNextResponse(page: Page, pattern: string) {
  return page.route(pattern, (route) => route.fetch().then(() => route.abort('connectionreset')), { times: 1 });
}

/** Waits until `control` has the focus and an error as its description, and returns that error. */
async function readFieldError(control: Locator) {
  await control.and(control.page().locator('[aria-invalid=true]:focus')).waitFor();
  return control
    .page()
    .locator(`[id="${await control.getAttribute('aria-describedby')}"]`)
    .textContent();
}

describeInChromium('writes', () => {
  const getEnvironment = useSuiteEnvironment({
    tickets: [{ title: 'Cache the list', labels: ['forman', 'quick'] }],
    settings: { review: { enabled: false } },
  });
  const { openPage } = useBrowser();
  let board: Awaited<ReturnType<typeof startBoard>>;
  beforeAll(async () => {
    board = await startBoard(getEnvironment());
  });

  async function restartBoard(testEnv: TestEnvironment) {
    board.command.child.kill('SIGKILL');
    await board.command.done;
    board = await startBoard(testEnv, new URL(board.url).port);
  }

  test('a ticket is created once, and input is kept, through lost responses, a second tab and a restart', async () => {
    const testEnv = getEnvironment();
    const listNewTitles = () =>
      testEnv
        .readStub()
        .tickets.slice(1)
        .map(({ title }: { title: string }) => title);
    testEnv.agent.on('draft', () => ({ reply: 'Here is a draft.', tickets: [{ title: 'Drafted' }] }));
    const page = await openPage(board.url);
    const title = page.getByLabel('Title');

    await clickButton(page, 'Settings');
    await page.getByLabel('Concurrency').fill('0');
    await page.keyboard.press('Enter');
    expect(await readFieldError(page.getByLabel('Concurrency'))).toBe('The concurrency must be at least 1.');
    await page.getByLabel('Path of a repository').fill('relative');
    await page.keyboard.press('Enter');
    expect(await readFieldError(page.getByLabel('Path of a repository'))).toMatch(/^Give the full path/);
    await page.keyboard.press('Escape');

    await clickButton(page, 'New ticket');
    await clickButton(page, 'Create');
    expect(await readFieldError(title)).toBe('The title must not be empty.');
    await title.fill('First version');
    await dropNextResponse(page, '**/tickets');
    await clickButton(page, 'Create');
    expect(await readFieldError(title)).toContain('did not confirm');
    await title.fill('Edited version');
    await clickButton(page, 'Create');
    expect(await readFieldError(title)).toMatch(/^Created TEAM-100\. .*without your later edit/);
    expect([await title.inputValue(), listNewTitles()]).toEqual(['Edited version', ['First version']]);

    await dropNextResponse(page, '**/tickets');
    await clickButton(page, 'Create');
    await waitForText(page, 'did not confirm');
    await page.mouse.click(1, 1);
    await clickButton(page, 'Assistant');
    await dropNextResponse(page, '**/chat');
    await page.getByLabel('Message').fill('Draft a private thing');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Ask again' }).waitFor();
    await page.getByLabel('Message').fill('Unsent message');
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toMatch(/private|Edited|Unsent/);

    await restartBoard(testEnv);
    const newPage = await openPage(board.url);
    await clickButton(newPage, 'New ticket');
    await clickButton(newPage, 'Create');
    await waitForText(newPage, 'Created TEAM-101.');
    await clickButton(newPage, 'Assistant');
    expect(await newPage.getByLabel('Message').inputValue()).toBe('Unsent message');
    await clickButton(newPage, 'Ask again');
    await dropNextResponse(newPage, '**/tickets');
    await clickButton(newPage, 'File 1 ticket');
    await waitForText(newPage, 'did not confirm');
    await clickButton(newPage, 'File 1 ticket');
    await waitForText(page, 'Filed TEAM-102');
    expect(listNewTitles()).toEqual(['First version', 'Edited version', 'Drafted']);
    expect(testEnv.agent.getCalls('draft')).toHaveLength(1);
  });

  test('an answer outlasts updates and its decision, feedback arrives once, and a stale tab approves nothing', async () => {
    const testEnv = getEnvironment();
    const question = { text: 'Which store?', options: ['Redis', 'Memory'], recommended: 'Memory' };
    testEnv.agent.on('build', (call) =>
      call.attempt === 1 ? { status: 'blocked', blocked_reason: 'No store.', question } : writeDeclaredFiles(call),
    );
    const page = await openPage(`${board.url}#view=inbox`);
    await board.requestWorkspaceApi('tickets/T-1/actions', { action: 'queue' });
    const answer = page.getByRole('main').getByRole('textbox');

    await answer.fill('Use the ');
    await board.requestWorkspaceApi('tickets/T-1/actions', { action: 'pause' });
    await page
      .getByRole('main')
      .getByText(/paused/i)
      .first()
      .waitFor();
    await page.keyboard.type('disk');
    expect(await answer.inputValue()).toBe('Use the disk');

    const [{ id }] = testEnv.readState().decisions;
    await board.requestWorkspaceApi('answers', { decision: id, text: 'Redis' });
    await page.getByLabel('Unsent text').waitFor();
    await page.keyboard.type(', please');
    await page.reload();
    await waitForValue(page.getByLabel('Unsent text'), 'Use the disk, please');
    await expectAccessible(page);
    await clickButton(page, 'Discard');
    await page.getByLabel('Unsent text').waitFor({ state: 'detached' });

    await board.requestWorkspaceApi('tickets/T-1/actions', { action: 'resume' });
    await waitForFixRounds(testEnv, 0);
    await page.goto(`${board.url}#ticket=T-1`);
    const drawer = page.getByRole('dialog');
    await drawer.getByRole('button', { name: 'Approve', exact: true }).waitFor();
    // Holds the click until the run has changed, as for a tab that has missed the updates.
    const heldRoute = new Promise<{ continue(): Promise<void> }>((resolve) => void page.route('**/actions', resolve));
    await drawer.getByRole('button', { name: 'Approve', exact: true }).click();

    const feedback = drawer.getByRole('textbox', { name: 'Feedback' });
    await feedback.fill('Name it better.');
    await dropNextResponse(page, '**/feedback');
    await clickButton(page, 'Send feedback');
    expect(await readFieldError(feedback)).toContain('did not confirm');
    await waitForFixRounds(testEnv, 1);
    await clickButton(page, 'Send feedback');
    await waitForValue(feedback, '');

    await (await heldRoute).continue();
    await waitForText(page, 'T-1 has changed since this page showed it');
    const approval = { decision: testEnv.readState().decisions[0].id, option: 'approve', version: 'earlier' };
    expect((await board.requestWorkspaceApi('answers', approval)).body.code).toBe('stale');
    expect(testEnv.readState()).toMatchObject({ status: 'in_review', fixes: [{ status: 'done' }] });
  });
});

import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { isSettled } from '../../../src/domain/run/view.js';
import { startBoard } from '../../support/board.js';
import { describeInChromium, PHONE, useBrowser } from '../../support/browser.js';
import { killEngine } from '../../support/processes.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const TIME_ZONE = 'Asia/Kathmandu';

// The tests continue one history. No poll happens during them, so the commands themselves must notice each change.
describeInChromium('a run on the board', () => {
  const getEnvironment = useSuiteEnvironment({
    tracker: 'local',
    github: true,
    settings: { pollSeconds: 3600, review: { enabled: false } },
  });
  const { openPage } = useBrowser({ timezoneId: TIME_ZONE, locale: 'en-GB' });
  let testEnv: TestEnvironment;
  let boardUrl: string;

  const getCard = (page: Page, column: string, id: string) =>
    page.getByRole('region', { name: column, exact: true }).locator(`[data-ticket="${id}"]`);
  const readTicketStatus = (id: string) => /^status: (.*)/m.exec(testEnv.read(`.forman/tickets/${id}.md`))?.[1];

  beforeAll(async () => {
    testEnv = getEnvironment();
    testEnv.write('.forman/tickets/T-1.md', '---\ntype: quick\n---\n# Cache the rates\n');
    testEnv.write('.forman/tickets/T-2.md', '---\nblocked_by: [T-1]\n---\n# Show the rates\n');
    testEnv.write('.forman/tickets/T-3.md', '---\nstatus: on hold\n---\n# Drop the old rates\n');
    boardUrl = (await startBoard(testEnv)).url;
    await testEnv.expectExit(0, 'pull');
  });

  test('paused in review, it is paused on every screen, and its timeline has local times', async () => {
    const page = await openPage(`${boardUrl}#ticket=T-1`);
    const drawer = page.getByRole('dialog');
    await drawer.getByText('It waits for you to merge the pull request').waitFor();
    await drawer.getByRole('button', { name: 'Pause', exact: true }).click();
    await drawer.getByText('It waits for you to resume it.').waitFor();
    await waitUntil(async () => (await page.title()).startsWith('T-1: paused'));
    expect(await drawer.getByRole('button', { name: /^(Pause|Resume)$/ }).allInnerTexts()).toEqual(['Resume']);
    expect(await page.locator('body').innerText()).not.toMatch(/Ready|Needs attention/);
    const outputs = await Promise.all([['inbox'], ['status', 'T-1']].map((args) => testEnv.runCli(...args)));
    for (const text of [...outputs.map(({ stdout }) => stdout), testEnv.read('.forman/T-1/manifest.md')]) {
      expect(text).toMatch(/paused/i);
      expect(text).not.toMatch(/ready|needs attention/i);
    }

    const pausedAt = String(testEnv.readState().halt?.since);
    const rows = drawer.getByRole('list', { name: 'Timeline' }).getByRole('listitem');
    expect(await rows.locator('.timeline-label').allInnerTexts()).toEqual(
      expect.arrayContaining(['Cache the rates', 'Run the checks', 'Publish', 'Waiting for your review']),
    );
    expect(await rows.filter({ hasText: 'Paused' }).locator('time').innerText()).toContain(
      new Date(pausedAt).toLocaleTimeString('en-GB', { timeZone: TIME_ZONE }),
    );
    await page.getByText('Blocked by T-1 (paused)').waitFor();
    await page.setViewportSize(PHONE);
    expect(
      await page.evaluate('[...document.querySelectorAll("html, .scroll")].some((e) => e.scrollWidth > e.clientWidth)'),
    ).toBe(false);
  });

  test('resumed after its pull request was closed, it is cancelled, and its ticket leaves review', async () => {
    expect(readTicketStatus('T-1')).toBe('in_review');
    testEnv.github.closePull(1);
    const { output } = await testEnv.expectExit(1, 'resume', 'T-1');
    expect(output).toContain('T-1 is cancelled. Its pull request was closed.');
    expect(output).not.toContain('/pull/1');
    expect(readTicketStatus('T-1')).toBe('todo');
    expect(await testEnv.runJson('next')).toMatchObject({
      ready: [],
      waiting: [{ ticket: 'T-1' }, { ticket: 'T-2', reason: expect.stringContaining('its run was cancelled') }],
    });

    const page = await openPage(boardUrl);
    await getCard(page, 'Todo', 'T-1').getByText('Nothing more happens unless you start the ticket again.').waitFor();
    await getCard(page, 'Todo', 'T-2').getByText('Blocked by T-1 (its run was cancelled)').waitFor();
    await page.getByText('T-3.md: its status "on hold" keeps it from being picked. Set it to todo').waitFor();
  });

  test('pulled again during an outage, it says what it waits for, and then opens a new pull request', async () => {
    testEnv.agent.on('build', (call) => {
      testEnv.github.startOutage();
      return writeDeclaredFiles(call);
    });
    const page = await openPage(boardUrl);
    await getCard(page, 'Todo', 'T-1').getByRole('button', { name: 'Queue T-1' }).press('Enter');
    const waitText = await page.locator('[data-ticket="T-1"]').getByText('Waiting for the remote: ').innerText();
    expect(waitText.match(/Waiting for/g)).toHaveLength(1);
    await page.getByRole('button', { name: 'Cache the rates' }).click();
    const drawer = page.getByRole('dialog');
    await drawer.getByText(/For the remote, since .*\. Next try at /).waitFor();
    await drawer
      .getByText('forman waits for the git remote or the code host to respond, then continues by itself.')
      .waitFor();
    await drawer.getByRole('button', { name: 'Retry now' }).waitFor();
    expect(await drawer.getByRole('link', { name: 'Pull request' }).count()).toBe(0);

    testEnv.github.clearFault();
    await drawer.locator('a[href$="/pull/2"]').waitFor();
    await waitUntil(() => isSettled(testEnv.readState()));
  });

  test('in review while the engine is stopped, it says what is not noticed', async () => {
    await killEngine(testEnv, 'worker');
    const reason = 'The engine is not running, so a merge, a comment or a CI result is not noticed.';
    await (await openPage(`${boardUrl}#ticket=T-1`)).getByRole('dialog').getByText(reason).waitFor();
    expect((await testEnv.runCli('status', 'T-1')).stdout).toContain(reason);
  });
});

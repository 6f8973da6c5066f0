import { beforeAll, expect, test } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { startBoard } from '../../support/board.js';
import { DESKTOP, describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { writePlan } from '../../support/plans.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';

const RTL_TITLE = 'إضافة صفحة الدفع (Stripe)!';
const RTL_QUESTION = 'באיזה מאגר להשתמש?';
const NARROW_PHONE = { width: 320, height: 640 };
/** A 1440x900 window at 200% zoom. */
const ZOOMED_DESKTOP = { width: 720, height: 450 };

/** Describes horizontal overflow, targets under 44 px, and text controls whose font makes iOS zoom in. */
const findLayoutFaults = (page: Page) =>
  page.evaluate(() => {
    const root = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document.body;
    const selectVisible = (selector: string) =>
      [...root.querySelectorAll(selector)].filter((element) => element.checkVisibility());
    const formatFaults = (name: string, elements: Element[]) =>
      elements.map((element) => `${name}: ${element.outerHTML.slice(0, 120)}`);
    const containers = [
      document.documentElement,
      root,
      ...selectVisible('main, .body, .scroll, .tabs, .review-scroll'),
    ];
    const overflowing = containers.filter((element) => element.scrollWidth > element.clientWidth);
    if (innerWidth > 820) return formatFaults('overflow', overflowing);
    const small = selectVisible('a[href], button, input, select, textarea, summary').filter((element) => {
      const { width, height } = (element.closest('label') ?? element).getBoundingClientRect();
      return Math.min(width, height) < 43.9;
    });
    const zooming = selectVisible('input, select, textarea').filter(
      (element) => Number.parseFloat(getComputedStyle(element).fontSize) < 16,
    );
    return [
      ...formatFaults('overflow', overflowing),
      ...formatFaults('small', small),
      ...formatFaults('zoom', zooming),
    ];
  });

/** Describes each visible right-to-left text that is laid out from left to right. */
const findMisdirectedText = (page: Page) =>
  page
    .getByText(/^[\u0590-\u06ff]/)
    .evaluateAll((elements) =>
      elements.filter((element) => getComputedStyle(element).direction !== 'rtl').map(({ outerHTML }) => outerHTML),
    );

async function findHeadingFaults(page: Page) {
  const levels = [...(await page.locator('body').ariaSnapshot()).matchAll(/- '?heading .*\[level=(\d)]/g)].map(
    ([, level]) => Number(level),
  );
  const isOrdered = levels.every((level, index) =>
    index === 0 ? level === 1 : level > 1 && level <= levels[index - 1] + 1,
  );
  return isOrdered ? [] : [`heading levels: ${levels}`];
}

const waitForFocus = (locator: Locator) => locator.and(locator.page().locator(':focus')).waitFor();
const getButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const getTitle = (page: Page, id: string) => page.locator(`[data-ticket="${id}"] .card-title`);

describeInChromium('the board on any device', () => {
  const { openPage } = useBrowser({ hasTouch: true });
  const getTestEnvironment = useSuiteEnvironment({
    remote: false,
    settings: { checks: ['true'], review: { enabled: false } },
    tickets: [
      { title: RTL_TITLE, description: `# Goal\n${RTL_QUESTION}\n\`\`\`\n${'wide '.repeat(60)}\n\`\`\`` },
      { title: RTL_TITLE },
      { title: 'Réserver un café à Łódź', priority: 'urgent' },
      { title: 'x'.repeat(150) },
    ].map((ticket) => ({ ...ticket, labels: ['forman', 'quick'] })),
  });
  let boardUrl: string;

  function updateTickets(update: (tickets: object[]) => object[]) {
    const stub = getTestEnvironment().readStub();
    getTestEnvironment().write('.forman/linear-stub.json', JSON.stringify({ ...stub, tickets: update(stub.tickets) }));
  }

  beforeAll(async () => {
    const testEnv = getTestEnvironment();
    testEnv.agent.on('build', async (call) => {
      const question = { text: RTL_QUESTION, options: ['Redis', 'זיכרון'], recommended: 'Redis' };
      if (call.ticket.id === 'T-2') return { status: 'blocked', blocked_reason: RTL_QUESTION, question };
      await call.printLine(RTL_QUESTION);
      await call.write('checkout.txt', `${'A long line. '.repeat(20)}\n`);
      return { status: 'done', summary: RTL_TITLE, cost_usd: 0.25 };
    });
    writePlan(testEnv, [
      { id: '1', title: RTL_TITLE },
      { id: '2', dependsOn: ['1'] },
    ]);
    await testEnv.expectExit(0, 'pull', 'T-2', '--detach');
    await testEnv.expectExit(0, 'pull', 'T-1');
    boardUrl = (await startBoard(testEnv)).url;
  });

  test('every view, panel, dialog and tab is accessible and fits each screen size', async () => {
    const page = await openPage(boardUrl, NARROW_PHONE);
    const faults: string[] = [];
    /** Ends at the narrowest size, so that each next screen is reached by touch on a phone. */
    async function auditScreen(name: string) {
      await page.locator('.skeleton').first().waitFor({ state: 'detached' });
      for (const viewport of [DESKTOP, ZOOMED_DESKTOP, PHONE, NARROW_PHONE]) {
        await page.setViewportSize(viewport);
        await page.evaluate('new Promise(requestAnimationFrame)');
        const found = await findLayoutFaults(page);
        if (viewport === DESKTOP || viewport === PHONE) {
          found.push(...(await findHeadingFaults(page)), ...(await findMisdirectedText(page)));
          await expectAccessible(page).catch((error: Error) => found.push(error.message));
        }
        faults.push(...found.map((fault) => `${name} at ${viewport.width} px: ${fault}`));
      }
    }

    await page.locator('.is-blocked .card').waitFor();
    for (const view of ['Waiting on you', 'Plans', 'Spending', 'Review', 'Board']) {
      const link = page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: view });
      await link.tap();
      await link.and(page.locator('[aria-current=true]')).waitFor();
      await auditScreen(view);
      if (view === 'Review') await page.getByRole('link', { name: RTL_TITLE }).first().tap();
      if (view === 'Plans') await getButton(page, 'Read').tap();
      if (view === 'Review' || view === 'Plans') await auditScreen(`${view} detail`);
      await page.keyboard.press('Escape');
    }
    for (const panel of ['Assistant', 'Memory', 'Guide', 'Settings', 'New ticket']) {
      await getButton(page, panel).tap();
      await page.getByRole('heading', { name: new RegExp(`^${panel}`) }).waitFor();
      await auditScreen(panel);
      await page.keyboard.press('Escape');
      await page.locator('dialog').waitFor({ state: 'detached' });
      await waitForFocus(getButton(page, panel));
    }
    await getTitle(page, 'T-1').tap();
    for (const name of ['Overview', 'Activity', 'Diff', 'Checks', 'Review report']) {
      await page.getByRole('tab', { name }).tap();
      await page.getByRole('tabpanel', { name }).waitFor();
      await auditScreen(name);
    }
    await getButton(page, 'Cancel run').tap();
    await getButton(page, 'Keep it').waitFor();
    await auditScreen('Confirmation');
    expect(faults).toEqual([]);
  }, 300_000);

  test('search ignores accents on a phone, and right-to-left text starts at the right edge', async () => {
    const page = await openPage(boardUrl, PHONE);
    const measureRightGap = (locator: Locator) =>
      locator.evaluate((element) => {
        const range = document.createRange();
        range.selectNodeContents(document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode() ?? element);
        return element.getBoundingClientRect().right - range.getBoundingClientRect().right;
      });
    expect(await measureRightGap(getTitle(page, 'T-1'))).toBeLessThan(1);
    await page.getByRole('searchbox').fill('LODZ reserver');
    await page.getByLabel('Filter by type').selectOption('quick');
    await page.getByRole('search').getByText('1 result').waitFor();
    await page.getByRole('link', { name: 'Spending' }).tap();
    await page.getByRole('searchbox').waitFor({ state: 'detached' });
    await page.goBack();
    expect(await page.getByRole('searchbox').inputValue()).toBe('LODZ reserver');
    expect(await page.locator('.card .id').allTextContents()).toEqual(['T-3']);

    await page.goto('about:blank');
    await page.setContent(getTestEnvironment().read('.forman/T-1/packet.html'));
    expect(await measureRightGap(page.locator('h1'))).toBeLessThan(1);
    expect(await findMisdirectedText(page)).toEqual([]);
  });

  test('the focus survives dialogs and live updates, and shortcuts can be turned off', async () => {
    const page = await openPage(boardUrl);
    const pressKeys = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await getTitle(page, 'T-3').waitFor();
    expect(await page.locator('body').ariaSnapshot()).toMatch(/- banner:.*- navigation "Views":.*- main:.*- search:/s);
    await pressKeys('Tab', 'Enter', 'Tab');
    await waitForFocus(page.getByRole('searchbox'));
    await pressKeys('n', 'Backspace');
    expect(await page.getByRole('dialog').count()).toBe(0);

    await getTitle(page, 'T-1').press('Enter');
    await page.getByRole('tab', { name: 'Overview' }).press('ArrowLeft');
    await waitForFocus(page.getByRole('tab', { name: 'Review report', selected: true }));
    await pressKeys('Home', 'ArrowRight', 'Tab');
    await waitForFocus(page.getByRole('tabpanel', { name: 'Activity' }));
    await pressKeys('Escape');
    await waitForFocus(getTitle(page, 'T-1'));

    const setStatus = (status: string) =>
      updateTickets((tickets) => tickets.map((ticket, index) => (index === 2 ? { ...ticket, status } : ticket)));
    await getButton(page, 'Queue T-3').focus();
    setStatus('in_review');
    await waitForFocus(page.locator('.is-review [data-ticket="T-3"] .card-title'));
    await page.locator('[aria-live=polite]').getByText('T-3 moved to review.').waitFor();
    await pressKeys('Enter');
    setStatus('todo');
    await page.locator('.is-todo [data-ticket="T-3"]').waitFor();
    await pressKeys('Escape');
    await waitForFocus(getTitle(page, 'T-3'));
    await getTitle(page, 'T-4').focus();
    updateTickets((tickets) => tickets.slice(0, 3));
    await waitForFocus(page.locator('.is-todo .cards'));

    // The button is disabled while its request is in flight.
    const reloadButton = getButton(page, 'Read the tracker again');
    await Promise.all([page.waitForResponse('**/listing'), reloadButton.press('Enter')]);
    await waitForFocus(reloadButton.and(page.locator(':enabled')));

    await getButton(page, 'Settings').dblclick({ delay: 50 });
    await page.getByRole('switch', { name: 'Single-key shortcuts' }).press('Space');
    await pressKeys('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await getTitle(page, 'T-1').press('x');
    await pressKeys('n', 'ArrowLeft');
    await waitForFocus(getTitle(page, 'T-2'));
    expect(await page.getByRole('dialog').count()).toBe(0);

    await page.emulateMedia({ forcedColors: 'active' });
    const currentLink = page.getByRole('link', { name: 'Board' });
    expect(await currentLink.evaluate((link) => getComputedStyle(link).borderBottomWidth)).toBe('3px');
  });
});

import { beforeAll, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { type PlanTicketSpec, writePlan } from '../../support/plans.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';

const TITLES = [
  'Store prices in cents',
  'Validate quantities, coupons and the regional tax rules of every market before an order is accepted',
  '購入手続きの画面に配送先住所の入力フォームを追加して検証する',
  'إضافة صفحة الدفع (Stripe) مع التحقق من العنوان!',
  'x'.repeat(120),
];

function createTickets(length: number, getDependencies: (number: number) => number[], doneCount = 0) {
  return Array.from({ length }, (_, index): PlanTicketSpec => {
    const dependsOn = getDependencies(index + 1).flatMap((number) => (number > 0 ? String(number) : []));
    const status = index < doneCount ? 'done' : 'todo';
    return { id: String(index + 1), title: TITLES[index % TITLES.length], dependsOn, status };
  });
}

/** Ticket 4 also names ticket 1, which 2 and 3 imply. */
const FIVE_TICKETS = createTickets(5, (number) => [[], [1], [1], [1, 2, 3], [4]][number - 1]);
/** Ten milestones, of which two are chains, two are parallel, and the others have dense dependencies. */
const createHundredTickets = (doneCount: number) =>
  createTickets(
    100,
    (number) => (number <= 20 ? [number - 1] : number <= 40 ? [] : [2, 3, 5, 7].map((distance) => number - distance)),
    doneCount,
  ).map((ticket, index) => ({ ...ticket, milestone: `m${Math.floor(index / 10) + 1}` }));

const getItem = (page: Page, id: string) => page.locator(`[data-item="${id}"]`);
const clickButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const listItemIds = (page: Page, selector: string) =>
  page.locator(selector).evaluateAll((elements) => elements.map((element) => element.getAttribute('data-item')));
const measureNodes = (page: Page) =>
  page.locator('.node').evaluateAll((nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON()));

/** Describes each node that is too small to read, overlaps another, or is cut off by its section or its own border. */
const findIllegibleNodes = (page: Page) =>
  page.locator('.node').evaluateAll((nodes) => {
    const rects = nodes.map((node) => node.getBoundingClientRect());
    const contains = (outer: DOMRect, inner: DOMRect) =>
      inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
    return nodes.flatMap((node, index) => {
      const rect = rects[index];
      const texts = [...node.querySelectorAll('.id, .item-status, .node-title')];
      const scale = rect.width / node.offsetWidth;
      const faults = {
        small: texts.some((text) => Number.parseFloat(getComputedStyle(text).fontSize) * scale < 12),
        overflowing: texts.some((text) => !contains(rect, text.getBoundingClientRect())),
        clipped: !contains(node.closest('section').getBoundingClientRect(), rect) || rect.right > innerWidth,
        overlapping: rects.some(
          (other) =>
            other !== rect &&
            other.left < rect.right &&
            other.right > rect.left &&
            other.top < rect.bottom &&
            other.bottom > rect.top,
        ),
      };
      return Object.entries(faults).flatMap(([name, isPresent]) => (isPresent ? `${node.dataset.item} ${name}` : []));
    });
  });

describeInChromium('the plans page', () => {
  const { openPage } = useBrowser();
  const getTestEnvironment = useSuiteEnvironment({ remote: false, settings: { review: { enabled: false } } });
  let boardUrl: string;
  const openPlan = async (slug: string) => {
    const page = await openPage(`${boardUrl}#view=plans&plan=${slug}`);
    await getItem(page, '1').waitFor();
    return page;
  };

  beforeAll(async () => {
    const testEnv = getTestEnvironment();
    writePlan(testEnv, FIVE_TICKETS, { slug: 'five', budgetUsd: 2 });
    writePlan(testEnv, createHundredTickets(63), { slug: 'hundred' });
    boardUrl = (await startBoard(testEnv)).url;
  });

  test('100 tickets are legible, open at the current work, and stay in place when statuses change', async () => {
    const page = await openPlan('hundred');
    const isInView = (id: string) =>
      getItem(page, id).evaluate((node) => {
        const { left, bottom } = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(left + 20, bottom - 5));
      });
    const rects = await measureNodes(page);
    expect([rects.length, await findIllegibleNodes(page)]).toEqual([100, []]);
    expect(await page.getByRole('figure').getByRole('heading').count()).toBe(10);
    expect([await isInView('1'), await isInView('64')]).toEqual([false, true]);

    await getItem(page, '64').focus();
    writePlan(getTestEnvironment(), createHundredTickets(80), { slug: 'hundred' });
    await page.getByText('80 of 100 done').waitFor();
    expect(await measureNodes(page)).toEqual(rects);
    expect(await listItemIds(page, ':focus')).toEqual(['64']);

    await page.locator('.minimap > div').click({ position: { x: 20, y: 1 } });
    expect(await isInView('1')).toBe(true);
    await clickButton(page, 'Current work');
    expect([await listItemIds(page, ':focus'), await isInView('81')]).toEqual([['81'], true]);
  });

  test('5 tickets are legible and work by keyboard, and a stopped or cancelled plan says why', async () => {
    getTestEnvironment().agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 3 }));
    const page = await openPlan('five');
    const summary = page.locator('.plan-summary');
    const selection = page.getByRole('region', { name: 'Selection' });
    expect(await findIllegibleNodes(page)).toEqual([]);
    const edgePaths = await page.locator('.edges path').evaluateAll((paths) => paths.map((path) => path.outerHTML));
    expect(edgePaths.join('').match(/M\d/g)).toHaveLength(5);
    expect(await listItemIds(page, '.node:has([aria-label="On the critical path"])')).toEqual(['1', '2', '4', '5']);
    expect(await listItemIds(page, '.node:has(.node-title:dir(rtl))')).toEqual(['4']);

    await page.getByRole('button', { name: 'Current work' }).focus();
    for (const key of ['Tab', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    await selection.getByText(TITLES[1]).waitFor();
    expect(await listItemIds(page, '.node:has(.relation-tag.before)')).toEqual(['1']);
    expect(await listItemIds(page, '.node:has(.relation-tag.after)')).toEqual(['4', '5']);
    await page.keyboard.press('Escape');
    await selection.waitFor({ state: 'detached' });

    await clickButton(page, 'Start plan');
    await clickButton(page, 'Start');
    await summary.getByText('Its budget of $2.00 is spent ($3.00 so far).').waitFor();
    await summary.getByText('It waits for you to raise its budget').waitFor();
    expect(await page.getByRole('button', { name: 'Start plan' }).count()).toBe(0);
    await page.getByRole('region', { name: 'Decisions' }).getByRole('textbox').waitFor();
    await getItem(page, '1').click();
    await selection.getByText('$3.00 spent').waitFor();
    await selection.getByRole('link', { name: 'Open run of 1' }).and(page.locator('[href*="ticket=five-1"]')).waitFor();
    await expectAccessible(page);

    await page.locator('.plan-actions').getByRole('button', { name: 'Cancel plan' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Cancel plan' }).click();
    await summary.getByText('5 cancelled').waitFor();
    expect(await page.locator('.node .item-status').allTextContents()).toEqual(Array(5).fill('Cancelled'));
    expect(await summary.innerText()).toMatch(/It was cancelled\..*Nothing more happens\..*0 of 5 done/s);
    expect(await page.getByRole('button', { name: 'Cancel plan' }).count()).toBe(0);

    await page.setViewportSize(PHONE);
    await page.getByRole('listitem').and(getItem(page, '4')).waitFor();
    expect(await getItem(page, '4').innerText()).toMatch(/Stripe.*Cancelled.*Waits for 1, 2, 3\s+Unblocks 5/s);
    expect(await page.locator('main').evaluate((main) => main.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
  });
});

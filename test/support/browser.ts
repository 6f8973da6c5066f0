import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import axe from 'axe-core';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { CHROMIUM_PATH, launchChromium } from './board.js';
import { describeWithTool } from './required-tools.js';

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 844 };

export const describeInChromium = describeWithTool('Chromium', Boolean(CHROMIUM_PATH));

/** Headless Chromium shows no notifications, so their titles are recorded in `notified`. */
const NOTIFICATION_SPY = `globalThis.notified = [];
  globalThis.Notification = class {
    static permission = 'granted';
    static requestPermission = async () => 'granted';
    constructor(title) { notified.push(title); }
  }`;

/**
 * Starts one browser for the enclosing `describeInChromium`. After each test its pages are closed, and an uncaught error
 * or a CSP violation fails it. The tests share storage if they share a board.
 */
export function useBrowser(contextOptions: Parameters<Browser['newContext']>[0] = {}) {
  let browser: Browser;
  let context: BrowserContext;
  let blankPage: Page;
  const pageErrors: string[] = [];

  beforeAll(async () => {
    browser = await launchChromium();
    context = await browser.newContext({ viewport: DESKTOP, reducedMotion: 'reduce', ...contextOptions });
    context.setDefaultTimeout(60_000);
    context.on('weberror', (error) => pageErrors.push(error.error().message));
    context.on('console', (message) => {
      if (/Content Security|Trusted/.test(message.text())) pageErrors.push(message.text());
    });
    await context.addInitScript(NOTIFICATION_SPY);
    // Keeps the browser window open between tests, because Chromium starts extra renderers for each new window.
    blankPage = await context.newPage();
  });
  afterAll(() => browser.close());
  afterEach(async () => {
    for (const page of context.pages()) if (page !== blankPage) await page.close();
    expect(pageErrors.splice(0)).toEqual([]);
  });

  return {
    getContext: () => context,
    async openPage(url: string, viewport?: typeof PHONE) {
      const page = await context.newPage();
      if (viewport) await page.setViewportSize(viewport);
      await page.goto(url);
      return page;
    },
  };
}

async function findViolations(page: Page, options: axe.RunOptions) {
  // `evaluate` is exempt from the page's CSP, unlike a script element.
  if (!(await page.evaluate('"axe" in globalThis'))) await page.evaluate(axe.source);
  const runOptions = JSON.stringify({ resultTypes: ['violations'], preload: false, ...options });
  const violations: axe.Result[] = await page.evaluate(`axe.run(${runOptions}).then((result) => result.violations)`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/** Fails on a serious or critical axe violation in either theme. The page must use the default theme, `auto`. */
export async function expectAccessible(page: Page) {
  await page.emulateMedia({ colorScheme: 'dark' });
  // The themes differ in colours only.
  const dark = await findViolations(page, { runOnly: ['color-contrast', 'link-in-text-block'] });
  await page.emulateMedia({ colorScheme: 'light' });
  expect({ light: await findViolations(page, {}), dark }).toEqual({ light: [], dark: [] });
}

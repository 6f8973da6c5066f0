import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { getLogPath } from '../src/adapters/storage/activity-log.js';
import { createRunProjector } from '../src/adapters/storage/runs.js';
import { findWorkspace } from '../src/adapters/storage/workspace.js';
import { CHROMIUM_PATH, launchChromium, startBoard } from '../test/support/board.js';
import { createInitialRun } from '../test/support/initial-run.js';
import { createTestEnvironment, type TestEnvironment } from '../test/support/test-environment.js';
import { waitUntil } from '../test/support/wait.js';
import { collectSamples, computeMedian, printRow } from './harness.js';

const [TICKET_COUNT, FINISHED_RUN_COUNT, LOG_BYTES, SAMPLE_COUNT] = [2000, 1000, 50 * 1024 * 1024, 7];

const FIRST_LOAD_COUNT = 3;
const VIEWPORT = { width: 1440, height: 900 };
/** Matches only T-777, which comes from the tracker's listing. */
const QUERY = '777 verifier';

const formatLogLine = (text: string): string =>
  `${JSON.stringify({ at: new Date().toISOString(), source: 'plan', text })}\n`;

/** Returns browser code that resolves to `timeExpression` at the first frame in which `condition` is true. */
const buildFrameWaitScript = (condition: string, timeExpression: string): string =>
  `new Promise((resolve) => { const poll = () => (${condition}) ? setTimeout(() => resolve(${timeExpression})) : requestAnimationFrame(poll); poll(); })`;

const USABLE_SCRIPT = `(async () => {
  await ${buildFrameWaitScript("document.querySelector('.is-todo .card')", '0')};
  const input = document.querySelector('[type=search]');
  input.value = '${QUERY}';
  input.dispatchEvent(new Event('input'));
  return ${buildFrameWaitScript(`document.querySelector('.card')?.dataset.ticket === 'T-777'`, 'performance.now()')};
})()`;

/** Returns the seconds from calling `applyChange` until the page renders a frame that satisfies `condition`. */
async function measureRenderLatency(page: Page, condition: string, applyChange: () => unknown): Promise<number> {
  await sleep(200);
  await page.evaluate(`void (globalThis.renderedAt = ${buildFrameWaitScript(condition, 'Date.now()')})`);
  const started = Date.now();
  await applyChange();
  return ((await page.evaluate<number>('renderedAt')) - started) / 1000;
}

function printTimings(name: string, times: number[], target: number | string): void {
  printRow(name, computeMedian(times).toFixed(3), Math.max(...times).toFixed(3), target);
}

const formatTitle = (number: number): string => `Vérifier le panier ${number} avant le paiement`;

async function createLargeEnvironment(tracker: 'stub' | 'local'): Promise<TestEnvironment> {
  const description = 'The total must include the regional tax.\n'.repeat(10);
  const tickets = Array.from({ length: TICKET_COUNT }, (_, index) => ({ title: formatTitle(index + 1), description }));
  const environment = await createTestEnvironment({ tracker, tickets });
  if (tracker === 'local')
    for (const [index, { title }] of tickets.entries())
      environment.write(
        `.forman/tickets/T-${index + 1}.md`,
        `---\ntitle: ${title}\nlabels: [forman]\n---\n\n${description}`,
      );
  return environment;
}

/** Returns the seconds from navigation until a search has narrowed the board to one ticket that has no run. */
async function measureTimeToUsable(page: Page, url: string): Promise<number> {
  await page.goto(url, { waitUntil: 'commit' });
  return (await page.evaluate<number>(USABLE_SCRIPT)) / 1000;
}

/** Navigates as soon as the command prints its URL, with an empty browser cache. Returns the seconds of both stages. */
async function measureFirstLoad(browser: Browser, environment: TestEnvironment): Promise<[number, number]> {
  const page = await browser.newPage({ viewport: VIEWPORT });
  const started = performance.now();
  const command = environment.startCli(['board', '--port', '0', '--no-open']);
  try {
    const url = await waitUntil(() => /^http\S+(?=\n)/m.exec(command.output())?.[0]);
    return [(performance.now() - started) / 1000, await measureTimeToUsable(page, url)];
  } finally {
    command.child.kill();
    await page.close();
  }
}

async function benchLargeBoard(browser: Browser, tracker: 'stub' | 'local'): Promise<void> {
  const environment = await createLargeEnvironment(tracker);
  try {
    const workspace = await findWorkspace(environment.root, environment.env);
    const [writeRunFiles, logPath] = [createRunProjector(workspace), getLogPath(workspace, 'T-1')];
    const outcome = { status: 'done', reason: 'Merged.', merged: true } as const;
    for (let index = 0; index < FINISHED_RUN_COUNT; index++)
      writeRunFiles({ ...createInitialRun(`T-${TICKET_COUNT - index}`), lifecycle: { kind: 'closed', outcome } });
    writeRunFiles({ ...createInitialRun('T-1'), phase: { kind: 'building' } });
    const paddingLine = formatLogLine('Reading a file '.repeat(10));
    environment.write(logPath, paddingLine.repeat(Math.ceil(LOG_BYTES / paddingLine.length)));
    // The local tracker parses every file once, and later processes read its cache file.
    const [, uncachedSeconds] = await measureFirstLoad(browser, environment);
    const firstLoads: [number, number][] = [];
    while (firstLoads.length < FIRST_LOAD_COUNT) firstLoads.push(await measureFirstLoad(browser, environment));
    printRow(`Board: 2,000 ${tracker} tickets, 1,000 runs`, 'median', 'worst', 'target');
    printTimings(
      'command start to URL',
      firstLoads.map(([seconds]) => seconds),
      '',
    );
    printTimings(
      'first load, navigation to search result',
      firstLoads.map(([, seconds]) => seconds),
      1,
    );

    printTimings('the same, with no ticket cache yet', [uncachedSeconds], 1);

    const { url } = await startBoard(environment);
    const page = await browser.newPage({ viewport: VIEWPORT });
    const paintTimes: number[] = [];
    const usableTimes = await collectSamples(SAMPLE_COUNT, async () => {
      await page.goto('about:blank');
      const seconds = await measureTimeToUsable(page, url);
      const paint = "performance.getEntriesByName('first-contentful-paint')[0]";
      paintTimes.push((await page.evaluate<number>(buildFrameWaitScript(paint, `${paint}.startTime`))) / 1000);
      return seconds;
    });
    printTimings('later load, navigation to search result', usableTimes, 1);
    printTimings('first paint', paintTimes, 0.3);

    // Deleting the query widens the result from one card to all, which is the most rendering that typing causes.
    await page.getByRole('searchbox').focus();
    const keystrokeTimes: number[] = [];
    for (let length = QUERY.length - 1; length >= 0; length--) {
      const condition = `document.querySelector('[type=search]').value.length === ${length}`;
      keystrokeTimes.push(await measureRenderLatency(page, condition, () => page.keyboard.press('Backspace')));
    }
    printTimings('a keystroke in search, key to screen', keystrokeTimes, 0.1);

    let count = 0;
    const updateTimes = await collectSamples(SAMPLE_COUNT, () => {
      const [phase, column] =
        count++ % 2 === 0
          ? ([{ kind: 'verifying', stage: 'checks' }, 'verifying'] as const)
          : ([{ kind: 'building' }, 'running'] as const);
      return measureRenderLatency(page, `document.querySelector('.is-${column} .card')`, () =>
        writeRunFiles({ ...createInitialRun('T-1'), phase }),
      );
    });
    printTimings("a run's change, file to screen", updateTimes, 0.25);

    await page.locator('[data-ticket="T-1"] .card-title').click();
    await page.getByRole('tab', { name: 'Activity' }).click();
    await page.getByRole('log').waitFor();
    const logLineTimes = await collectSamples(SAMPLE_COUNT, () => {
      const text = `Line ${count++}`;
      const condition = `document.querySelector('.log li:last-child').textContent.endsWith('${text}')`;
      return measureRenderLatency(page, condition, () => appendFileSync(logPath, formatLogLine(text)));
    });
    printTimings('a log line, file to screen', logLineTimes, 0.25);
    await page.close();
  } finally {
    await environment.close();
  }
}

async function benchTabs(browser: Browser): Promise<void> {
  const environment = await createTestEnvironment({ tracker: 'linear' });
  try {
    const [{ url }, browserContext] = [await startBoard(environment), await browser.newContext()];
    const initialRequestCount = environment.linear.requests.length;
    for (let count = 0; count < 10; count++) {
      const page = await browserContext.newPage();
      await page.goto(url);
      await page.getByText('No tickets yet').waitFor();
    }
    await sleep(3000);
    printRow(
      'tracker requests from ten tabs',
      String(environment.linear.requests.length - initialRequestCount),
      '',
      '0',
    );
  } finally {
    await environment.close();
  }
}

export async function benchBoard(): Promise<void> {
  if (!CHROMIUM_PATH) return console.log('The board is not measured: there is no `chromium` on PATH.');
  const browser = await launchChromium();
  try {
    for (const tracker of ['stub', 'local'] as const) await benchLargeBoard(browser, tracker);
    await benchTabs(browser);
  } finally {
    await browser.close();
  }
}

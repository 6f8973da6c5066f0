import { existsSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { CHROMIUM_PATH, launchChromium, startBoard } from '../../support/board.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { describeWithTool, testWithTool } from '../../support/required-tools.js';
import { HAS_SANDBOX } from '../../support/sandbox.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const TEST_PATH = 'test/sum.test.js';
const TEST_SOURCE =
  "require('node:test')('adds', () => require('node:assert').equal(require('../sum.js')(1, 2), 3));\n";

/** In the inbox's order, which is the reverse of the order in which the runs start. */
const RUNS = [
  { ticket: 'T-3', level: 'ready', label: 'Ready for review', clause: 'is ready for review', review: {} },
  {
    ticket: 'T-2',
    level: 'needs_attention',
    label: 'Needs attention',
    clause: 'needs attention',
    review: { criteria: [{ criterion: 'It is fast', met: null, evidence: '' }] },
  },
  {
    ticket: 'T-1',
    level: 'draft',
    label: 'Draft',
    clause: 'is a draft',
    review: { verdict: 'changes', findings: [{ severity: 'blocker', summary: 'It overflows' }] },
  },
];
const TICKET_IDS = RUNS.map(({ ticket }) => ticket);

// Without a sandbox, no run has the level `ready`.
describeWithTool('bubblewrap', HAS_SANDBOX)('with a run of each verdict level', () => {
  const getEnvironment = useSuiteEnvironment({
    github: true,
    tickets: RUNS.map(() => ({ labels: ['forman', 'quick'] })),
    files: { 'sum.js': 'module.exports = (a, b) => a - b;\n' },
    settings: { checks: ['node --test'], review: { rounds: 0 } },
  });
  let testEnv: TestEnvironment;
  let drainOutput: string;

  const getVerdictFields = (ticket: string) => {
    const { verdict, regression_proof } = testEnv.readState(ticket);
    return { ticket, verdict, regression_proof };
  };
  const getReasons = (ticket: string) => testEnv.readState(ticket).verdict?.reasons.map(({ message }) => message) ?? [];

  /** Asserts that `text` has `headline` on its first line and every reason, and says "ready" only for that level. */
  function expectVerdict(text: string, headline: string, { ticket, level }: (typeof RUNS)[number]) {
    expect(text.trim().split('\n')[0]).toContain(headline);
    for (const reason of getReasons(ticket)) expect(text).toContain(reason);
    if (level !== 'ready') expect(text).not.toMatch(/ready/i);
  }

  beforeAll(async () => {
    testEnv = getEnvironment();
    const notify = `echo "$FORMAN_MESSAGE" >> ${testEnv.outputDirectory}/$FORMAN_TICKET.$FORMAN_VERDICT`;
    testEnv.configure({ hooks: { notify } });
    testEnv.agent.on('build', async (call) => {
      await call.write('sum.js', 'module.exports = (a, b) => a + b;\n');
      await call.write(TEST_PATH, TEST_SOURCE);
      return { status: 'done', summary: 'Corrected the operator.' };
    });
    testEnv.agent.on('review', (call) => ({
      verdict: 'approve',
      ...RUNS.find(({ ticket }) => ticket === call.ticket.id)?.review,
    }));
    drainOutput = (await testEnv.expectExit(1, 'pull', '--all')).output;
    await testEnv.expectExit(0, 'answer', 'T-1:1', 'open as a draft', '--follow');
  });

  test.each(RUNS)('the verdict $level leads every text about its run', async (run) => {
    const { ticket, level, label, clause } = run;
    const fields = getVerdictFields(ticket);
    expect(fields).toMatchObject({ verdict: { level }, regression_proof: { status: 'proven', tests: [TEST_PATH] } });
    expect(getReasons(ticket).length > 0).toBe(level !== 'ready');

    for (const command of ['pull', 'status']) {
      const { stdout } = await testEnv.expectExit(0, command, ticket);
      expectVerdict(stdout, `${ticket} ${clause}`, run);
      expect(stdout).toContain(`failing before the change, passing after: ${TEST_PATH}`);
    }
    expect(await testEnv.runJson('pull', ticket)).toMatchObject({ ...fields, status: 'in_review' });

    const pull = testEnv.github.listPulls().find(({ head }) => head.startsWith(ticket.toLowerCase()));
    // A ready pull request starts with what changed, and its verdict follows.
    const introduction = level === 'ready' ? /^Corrected the operator\.\n\nTicket: .*/ : /^/;
    expect(pull?.body).toMatch(introduction);
    expectVerdict(pull?.body.replace(introduction, '') ?? '', label, run);
    expect(pull?.body).toContain(`\`adds\` in \`${TEST_PATH}\`: failing before, passing after`);
    expect(pull?.body).toContain(`merged with \`main\` at ${testEnv.git('rev-parse', 'main').slice(0, 7)}`);
    const page = testEnv.read(`.forman/${ticket}/packet.html`);
    expectVerdict(page.slice(page.indexOf('<h2>')), label, run);
    expectVerdict(testEnv.read(`.forman/${ticket}/manifest.md`).replace(/^#.*/, ''), label, run);
    const [, comment] = testEnv.readStub().comments.findLast(([id]: string[]) => id === ticket);
    expectVerdict(comment, `The pull request ${clause}`, run);

    const notificationPath = `${testEnv.outputDirectory}/${ticket}.${level}`;
    const notification = await waitUntil(() => existsSync(notificationPath) && testEnv.read(notificationPath));
    expectVerdict(notification, `${ticket} ${clause}`, run);
    expect(notification.trim().split('\n')).toHaveLength(1);
  });

  test('lists give each run its own verdict, and the inbox is sorted by level', async () => {
    expect(drainOutput).toContain('3 tickets: 1 ready for review, 1 needs attention, 1 halted');
    for (const line of drainOutput.match(/.*ready.*/gi) ?? []) expect(line).toMatch(/^(T-3|3 tickets)/);
    expect((await testEnv.expectExit(0, 'pull')).output).not.toMatch(/ready/i);

    const inboxGroups = (await testEnv.expectExit(0, 'inbox')).stdout.split(/\n(?=[A-Z])/);
    const statusRows = (await testEnv.expectExit(0, 'status')).stdout.split(/\n(?=T-\d)/);
    for (const [index, run] of RUNS.entries()) {
      expectVerdict(inboxGroups[index], run.label, run);
      expectVerdict(statusRows.find((row) => row.startsWith(run.ticket)) ?? '', run.label, run);
    }

    const expected = TICKET_IDS.map(getVerdictFields);
    const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
    try {
      for (const { fyi } of [await testEnv.runJson('inbox'), await call('inbox')]) expect(fyi).toMatchObject(expected);
      for (const { tickets } of [await testEnv.runJson('status'), await call('status')])
        expect(tickets).toEqual(expect.arrayContaining(expected.map((fields) => expect.objectContaining(fields))));
    } finally {
      await client.close();
    }
  });

  testWithTool('Chromium', Boolean(CHROMIUM_PATH))(
    'the board shows each verdict, and none for a paused run',
    async () => {
      const board = await startBoard(testEnv);
      const { cards, summary } = await board.getWorkspace();
      expect(summary.inbox.fyi).toMatchObject(TICKET_IDS.map(getVerdictFields));
      for (const { ticket, ...fields } of TICKET_IDS.map(getVerdictFields))
        expect(cards.find(({ id }) => id === ticket)).toMatchObject(fields);

      const browser = await launchChromium();
      try {
        const page = await browser.newPage({ viewport: { width: 1500, height: 900 }, reducedMotion: 'reduce' });
        const drawer = page.getByRole('dialog');
        const openTicket = async (ticket: string) => {
          await page.locator(`[data-ticket="${ticket}"] .card-title`).click();
          await drawer.getByRole('tablist').waitFor();
        };
        await page.goto(board.url);
        for (const [index, run] of RUNS.entries()) {
          const card = await page.locator('.is-review .card').nth(index).innerText();
          expectVerdict(card.replaceAll('\n', ' '), run.label, run);
          await openTicket(run.ticket);
          expectVerdict(await drawer.locator('.verdict').innerText(), run.label, run);
          expect(await page.title()).toContain(`${run.ticket} ${run.clause}`);
          await drawer.getByRole('tab', { name: 'Review report' }).click();
          await drawer.getByText('failing before, passing after').waitFor();
          expectVerdict((await drawer.innerText()).replaceAll('\n', ' '), run.label, run);
          await page.keyboard.press('Escape');
        }
        await page.getByRole('link', { name: 'Waiting on you' }).click();
        for (const [index, run] of RUNS.entries())
          expectVerdict(await page.locator('main li.box').nth(index).innerText(), run.label, run);

        expect((await testEnv.expectExit(0, 'pause', 'T-3')).output).not.toMatch(/ready/i);
        for (const args of [['status'], ['status', 'T-3'], ['inbox']])
          expect((await testEnv.expectExit(0, ...args)).output).not.toMatch(/ready/i);
        await page.getByRole('link', { name: 'Board' }).click();
        await page.locator('.is-blocked .card').waitFor();
        await openTicket('T-3');
        await drawer.getByRole('tab', { name: 'Review report' }).click();
        await drawer.getByText('No current verdict').waitFor();
        expect(await page.locator('body').innerText()).not.toMatch(/ready/i);
      } finally {
        await browser.close();
      }
    },
  );
});

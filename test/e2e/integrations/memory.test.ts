import { expect, test } from '@jest/globals';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { writePlan } from '../../support/plans.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

test('a lesson that is added or rewritten through MCP is marked as such', async () => {
  const testEnv = await useTestEnvironment({ tickets: [] });
  await testEnv.expectExit(0, 'memory', 'add', 'Use', 'tabs');
  const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
  await call('memory_add', { text: 'Use pnpm' });
  await call('memory_add', { text: 'Use spaces', number: 1 });
  expect((await call('memory')).lessons).toMatchObject([{ source: 'mcp' }, { source: 'mcp' }]);
  await call('memory_remove', { number: 1 });
  expect(await call('memory_remove', { number: 1 })).toMatchObject({ isError: true, code: 'unknown_lesson' });
  await client.close();
  expect((await testEnv.runCli('memory')).output).toMatch(/^2\. Use pnpm\n {3}added through MCP, \d{4}-/);
});

test("a plan's ticket gets the summaries of its dependencies, and an invalid store neither halts it nor is overwritten", async () => {
  const testEnv = await useTestEnvironment({ tickets: [], settings: { review: { enabled: false } } });
  testEnv.write('.forman/memory.json', '{"lessons": [');
  testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), lesson: 'A fact' }));
  const common = { milestone: 'm1', type: 'quick' } as const;
  writePlan(
    testEnv,
    [
      { ...common, id: '1', title: 'Store prices' },
      { ...common, id: '2', title: 'Buy a domain', status: 'done' },
      { ...common, id: '3', title: 'Show prices', dependsOn: ['1', '2'] },
    ],
    { slug: 'shop' },
  );
  await testEnv.expectExit(0, 'plan', 'run', 'shop', '--yes');
  expect(testEnv.agent.getCalls('shop-3.01')[0].prompt).toContain(
    '- shop-1: Store prices (merged)\n  Log of shop-1.01.\n  Files: shop-1.01.txt\n- shop-2: Buy a domain (marked done)',
  );
  expect(testEnv.read('.forman/memory.json')).toBe('{"lessons": [');
  expect((await testEnv.runCli('logs', 'shop-1')).output).toContain('memory.json is not valid JSON');
});

test('a blocker that was merged by hand and collected is summarized, and a lesson about a deleted file is dropped', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'local', settings: { review: { enabled: false } } });
  testEnv.write('.forman/tickets/T-1.md', '---\nlabels: [quick]\n---\n# Add sums\n');
  testEnv.write('.forman/tickets/T-2.md', '---\nlabels: [quick]\nblocked_by: [T-1]\n---\n# Show totals\n');
  testEnv.agent.on('build', async (call) => ({
    ...(await writeDeclaredFiles(call)),
    lesson: `Read ${call.subtask.id}.txt`,
  }));
  await testEnv.expectExit(0, 'pull', 'T-1');
  testEnv.git('merge', 't-1/add-sums');
  testEnv.git('rm', 'T-1.01.txt');
  testEnv.git('commit', '--message=Remove the sums');
  testEnv.git('push', 'origin', 'main');
  await testEnv.expectExit(0, 'done', 'T-1');
  await testEnv.expectExit(0, 'gc');
  await testEnv.expectExit(0, 'pull', 'T-2');
  const [{ prompt }] = testEnv.agent.getCalls('T-2.01');
  expect(prompt).toContain('- T-1: Add sums (merged)\n  Log of T-1.01.');
  expect(prompt).not.toContain('untrusted_lessons');
  expect((await testEnv.runJson('memory')).lessons).toMatchObject([{ text: 'Read T-2.01.txt' }]);
});

describeInChromium('in Chromium', () => {
  const { openPage } = useBrowser();

  test('the board lists, adds, edits and removes lessons', async () => {
    const testEnv = await useTestEnvironment({ tickets: [] });
    await testEnv.expectExit(0, 'memory', 'add', 'Use tabs');
    const page = await openPage((await startBoard(testEnv)).url, PHONE);
    const clickButton = (name: string) => page.getByRole('button', { name, exact: true }).click();
    await clickButton('Memory');
    await page.getByLabel('New lesson').fill('x'.repeat(301));
    await clickButton('Add');
    await page.getByRole('alert').getByText('the limit is 300').waitFor();
    await page.getByLabel('New lesson').fill('Use npm');
    await clickButton('Add');
    await clickButton('Edit lesson 2');
    await page.getByLabel('Text of lesson 2').fill('Use <b>pnpm</b>');
    await expectAccessible(page);
    await clickButton('Save');
    await page.getByRole('list', { name: 'Lessons' }).locator('span', { hasText: 'Use <b>pnpm</b>' }).waitFor();
    await clickButton('Remove lesson 1');
    await clickButton('Remove');
    await page.getByRole('button', { name: 'Edit lesson 1' }).waitFor({ state: 'detached' });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
    expect((await testEnv.runJson('memory')).lessons).toMatchObject([
      { number: 2, text: 'Use <b>pnpm</b>', source: 'user' },
    ]);
  });
});

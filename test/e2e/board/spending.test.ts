import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, useBrowser } from '../../support/browser.js';
import { writePlan } from '../../support/plans.js';
import { hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useIsolatedEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const QUESTION = { chat: 'c'.repeat(12), turns: [{ from: 'developer', text: 'What next?' }], current: [] };

describeInChromium('in Chromium', () => {
  const { openPage } = useBrowser();

  test('the day cap pauses picking and the assistant, and a removed or missing workspace spends nothing', async () => {
    const settings = { budget: { dayUsd: 2 }, review: { enabled: false } };
    const testEnv = await useIsolatedEnvironment({ tickets: [], settings });
    testEnv.agent.on('draft', () => ({ reply: 'Nothing.', cost_usd: 1.5 }));

    const firstBoard = await startBoard(testEnv);
    await firstBoard.requestWorkspaceApi('chat', QUESTION);
    firstBoard.command.child.kill('SIGKILL');
    // The next board is started elsewhere, because a board cannot remove its own workspace.
    const cwd = join(testEnv.dir, 'other');
    testEnv.git('init', '--quiet', cwd);
    const board = await startBoard({ ...testEnv, startCli: (args) => testEnv.startCli(args, { cwd }) });
    await board.requestApi('/workspaces', { path: testEnv.root });
    const [, { id }] = await board.listWorkspaces();
    const requestApp = (path: string, body: object) => board.requestApi(`/workspaces/${id}/${path}`, body);
    const page = await openPage(board.url);
    await page.getByRole('combobox', { name: 'Workspace' }).selectOption(id);
    const waitForLeftToday = (amount: string) => page.getByText(`Left today${amount}`, { exact: true }).waitFor();
    const waitForEngineState = (label: string) => page.getByRole('banner').getByText(label).waitFor();
    await page.getByRole('link', { name: 'Spending' }).click();
    await waitForLeftToday('$0.50');
    await requestApp('settings', { picking: true });
    await waitForEngineState('Picking');

    await requestApp('chat', QUESTION);
    await waitForLeftToday('$0.00');
    await waitForEngineState('Paused');
    await page.getByText('Paused: $3.00 was spent today, and budget.dayUsd is $2.00.').waitFor();
    await page.getByRole('listitem').filter({ hasText: 'The assistant' }).getByText('$3.00').waitFor();
    await expectAccessible(page);
    expect((await requestApp('chat', QUESTION)).body).toMatchObject({ code: 'day_cap' });
    expect(testEnv.agent.getCalls()).toHaveLength(2);

    testEnv.configure({ budget: { dayUsd: 4 } });
    await waitForLeftToday('$1.00');
    await waitForEngineState('Picking');
    // Dating the rows back has the same effect as midnight: no event reports it.
    const ledger = join((await findWorkspace(testEnv.root, testEnv.env)).dir, 'spending');
    for (const path of readdirSync(ledger).map((name) => join(ledger, name)))
      if (path.endsWith('.tsv')) testEnv.write(path, testEnv.read(path).replaceAll(/\t\d{4}-/g, '\t2024-'));
    await waitForLeftToday('$4.00');

    testEnv.agent.on('draft', hangForever);
    testEnv.agent.on('build', async (call) => {
      await writeDeclaredFiles(call);
      return hangForever();
    });
    testEnv.write(
      '.forman/linear-stub.json',
      JSON.stringify({ tickets: [{ identifier: 'T-1', title: 'Work', labels: ['quick'] }] }),
    );
    writePlan(testEnv, [{ id: '1' }], { slug: 'p' });
    testEnv.startCli(['pull', '--ticket', 'T-1']);
    testEnv.startCli(['plan', 'run', 'p', '--yes']);
    const chat = requestApp('chat', QUESTION);
    await waitUntil(() => testEnv.agent.getCalls('build').length === 2 && testEnv.agent.getCalls('draft').length === 3);

    await page.getByRole('button', { name: 'Settings', exact: true }).click();
    await page.getByRole('button', { name: /^Remove app/ }).click();
    await page.getByText('app is removed and spends nothing').waitFor();
    expect((await chat).body).toMatchObject({ code: 'stopped' });
    await waitUntil(() => testEnv.agent.getCalls().every(({ alive }) => !alive));
    expect((await testEnv.runJson('service', 'start')).started).toEqual([]);
    testEnv.configure({ budget: { dayUsd: 'invalid' } });
    const status = await testEnv.runJson('status');
    testEnv.configure({ budget: {} });
    expect(status).toMatchObject({ engine: { running: false }, picking: { on: false }, spending: null });
    expect(status.tickets.map(({ stage }: { stage: string }) => stage)).toEqual(['paused', 'paused', 'paused']);

    const callCount = testEnv.agent.getCalls().length;
    await board.requestApi('/workspaces', { path: testEnv.root });
    testEnv.agent.on('build', writeDeclaredFiles);
    expect((await requestApp('tickets/T-1/actions', { action: 'resume' })).status).toBe(200);
    await waitUntil(() => testEnv.readState('T-1').status === 'in_review');
    expect(testEnv.agent.getCalls().slice(callCount)).toMatchObject([{ ticket: { id: 'T-1' } }]);

    const deletedRoot = join(testEnv.dir, 'deleted');
    renameSync(testEnv.root, deletedRoot);
    rmSync(deletedRoot, { recursive: true, maxRetries: 5 });
    const missing = await waitUntil(async () => (await board.listWorkspaces()).find((entry) => entry.missing));
    await page.getByText(`Missing: ${missing.root}`).waitFor();
    expect(missing.summary.problems).toEqual([expect.stringContaining('moved or deleted')]);
    expect((await board.requestApi(`/workspaces/${missing.id}/engine`, {})).body.error).toContain('is missing');
    expect((await board.requestApi(`/workspaces/${missing.id}`, undefined, 'DELETE')).status).toBe(200);
    expect([testEnv.root, deletedRoot].filter(existsSync)).toEqual([]);
  }, 240_000);
});

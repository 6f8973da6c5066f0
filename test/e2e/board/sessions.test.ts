import { expect, test } from '@jest/globals';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { writePlan } from '../../support/plans.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

describeInChromium('sessions on the board', () => {
  const { openPage } = useBrowser();

  test("a plan has totals by role, and a ticket's panel has its usage and each session's prompt", async () => {
    const testEnv = await useTestEnvironment({ tickets: [] });
    const usage = { input_tokens: 1500, cache_read_input_tokens: 48_000, output_tokens: 300 };
    testEnv.agent.on('build', async (call) =>
      call.attempt === 1
        ? { status: 'failed', summary: 'The <b>build</b> broke.', cost_usd: 0.5, usage }
        : { ...(await writeDeclaredFiles(call)), cost_usd: 1, usage },
    );
    testEnv.agent.on('review', () => ({ verdict: 'approve', cost_usd: 0.25 }));
    writePlan(testEnv, [{ id: '1', title: 'Store prices in cents', type: 'quick' }]);
    await testEnv.expectExit(0, 'plan', 'run', 'shop', '--yes');

    const plan = await testEnv.runJson('plan', 'show', 'shop');
    expect(plan.usage).toMatchObject([
      { role: 'build', sessions: 2, tokens: { input: 3000 }, cost_usd: 1.5 },
      { role: 'review', tokens: null, cost_usd: plan.cost_usd - 1.5 },
    ]);

    const page = await openPage(`${(await startBoard(testEnv)).url}#ticket=shop-1`, PHONE);
    expect(await page.getByRole('row', { name: /^Build/ }).innerText()).toMatch(/2\s+2\s+3\.0k\s+0\s+96\.0k\s+600/);
    await expectAccessible(page);
    await page.getByRole('tab', { name: 'Activity' }).click();
    const session = page.locator('.session').first();
    await session.locator('summary').press('Enter');
    await session.getByText('Answer', { exact: true }).waitFor();
    expect(await session.innerText()).toMatch(/Failed[\s\S]*The <b>build<\/b> broke\.[\s\S]*Store prices in cents/);
    await expectAccessible(page);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
  });
});

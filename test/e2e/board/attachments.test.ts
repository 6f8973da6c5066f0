import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, useBrowser } from '../../support/browser.js';
import { createPng } from '../../support/images.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

/** Dispatches a paste or a drop of one text file on the description field. */
const transferFile = (page: Page, type: 'paste' | 'drop', name: string) =>
  page.evaluate(`{
    const transfer = new DataTransfer();
    transfer.items.add(new File(['${type}'], '${name}'));
    const init = { bubbles: true, cancelable: true, clipboardData: transfer, dataTransfer: transfer };
    const event = new ${type === 'paste' ? 'ClipboardEvent' : 'DragEvent'}('${type}', init);
    document.querySelector('form textarea').dispatchEvent(event);
  }`);

describeInChromium('attachments on the board', () => {
  const browser = useBrowser();

  test('the form takes picked, pasted and dropped files, and the ticket lists them', async () => {
    const testEnv = await useTestEnvironment({ tracker: 'local' });
    const page = await browser.openPage((await startBoard(testEnv)).url);
    const openForm = () => page.getByRole('button', { name: 'New ticket' }).first().click();
    const getRemoveButton = (name: string) => page.getByRole('button', { name: `Remove ${name}` });
    await openForm();
    await page.getByLabel('Title').fill('Fix the header');
    await page.getByLabel('Description').fill('As in ![the mock](gone.png).');

    await page.locator('input[type=file]').setInputFiles([
      { name: 'shot.png', mimeType: 'image/png', buffer: createPng() },
      { name: 'trace.log', mimeType: 'text/plain', buffer: Buffer.from('picked') },
      { name: '.env', mimeType: 'text/plain', buffer: Buffer.from('A=1') },
    ]);
    expect(await page.getByRole('alert').filter({ hasText: 'Cannot attach' }).innerText()).toContain('credentials');
    await transferFile(page, 'paste', 'trace.log');
    await getRemoveButton('trace.log').nth(1).waitFor();
    await transferFile(page, 'drop', 'wrong.txt');
    await getRemoveButton('wrong.txt').click();
    await page.reload();
    await openForm();
    await getRemoveButton('shot.png').waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Create', exact: true }).click();

    await page.getByText('Fix the header').first().click();
    await page.getByRole('heading', { name: 'Attachments' }).first().waitFor();
    const names = page.locator('.attachments li > :first-child');
    await names.nth(3).waitFor();
    expect(await names.allInnerTexts()).toEqual(['gone.png', 'shot.png', 'trace.log', 'trace-2.log']);
    expect(await page.locator('.attachment-problem').innerText()).toBe('Not available to agents: it does not exist.');
    await expectAccessible(page);
  });
});

import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from '@jest/globals';
import { CHROMIUM_PATH, launchChromium } from '../../support/board.js';
import { testWithTool } from '../../support/required-tools.js';
import { createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const chromiumTest = testWithTool('Chromium', Boolean(CHROMIUM_PATH));

chromiumTest("a halted run's page shows its summary and manifest, and its signal dialog resumes it", async () => {
  const testEnv = await useTestEnvironment({
    tickets: [{ title: 'Limit the rate' }],
    settings: { review: { enabled: false } },
  });
  testEnv.agent.on('plan', createPlanScript('bucket', 'routes'));
  testEnv.agent.on('build', (call) =>
    call.subtask.goal === 'routes' && call.attempt === 1
      ? { status: 'blocked', blocked_reason: 'No Redis here.' }
      : writeDeclaredFiles(call),
  );
  const { run_url } = JSON.parse((await testEnv.expectExit(1, 'pull', '--json')).stdout);

  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
    await page.route(
      ({ hostname }) => hostname !== '127.0.0.1',
      (route) => route.abort(),
    );
    // The UI renders Markdown in iframes.
    const getPageText = async () =>
      (await Promise.all(page.frames().map((frame) => frame.innerText('body').catch(() => '')))).join('\n');
    const waitForTexts = (...expectedTexts: string[]) =>
      waitUntil(() => getPageText().then((pageText) => expectedTexts.every((expected) => pageText.includes(expected))));
    const failedRequests: string[] = [];
    page.on('response', (response) => response.status() >= 400 && failedRequests.push(response.url()));
    await page.goto(run_url.replace(/#.*/, ''));
    await waitForTexts(testEnv.readState().workflow_id, 'forman ui');
    expect(await getPageText()).not.toContain('Limit the rate');

    await page.goto('about:blank');
    await page.goto(run_url);
    await waitForTexts(testEnv.readState().workflow_id, 'T-1.01: bucket', '"title": "Limit the rate"');
    expect(page.url()).not.toContain('token');
    expect(await page.context().cookies()).toEqual([]);
    await page.getByRole('tab', { name: 'Queries' }).click();
    await page.getByRole('button', { name: 'Run Query' }).click();
    await waitForTexts('Query Type', '"ticketRevision"');
    await page.getByRole('tab', { name: 'User Metadata' }).click();
    await waitForTexts('T-1: Limit the rate', 'Sub-tasks', 'blocked: No Redis here.');

    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
    const dialog = page.getByRole('dialog');
    await dialog.getByRole('button', { name: 'Select a signal' }).click();
    await waitForTexts('Continue after a halt');
    await page.getByRole('option', { name: /^resume/ }).click();
    await dialog.getByRole('button', { name: 'Submit' }).click();

    await waitUntil(() => testEnv.readState().status === 'in_review');
    expect(failedRequests).toEqual([]);
  } finally {
    await browser.close();
  }
  expect(['bucket', 'routes'].map((goal) => testEnv.agent.getCalls(goal).length)).toEqual([1, 2]);
});

test('the UI refuses other hosts and origins, and decrypts and encrypts only with the token', async () => {
  const tickets = [{ title: 'Limit the rate', labels: ['forman', 'quick'] }];
  const testEnv = await useTestEnvironment({ tickets, settings: { review: { enabled: false } } });
  const { run_url, workflow_id } = await testEnv.runJson('pull');
  const { origin, hash } = new URL(run_url);
  const token = hash.replace('#token=', '');
  const workflowUrl = `${origin}/api/v1/namespaces/default/workflows/${workflow_id}`;
  const getStatusCode = async (url: string, headers: Record<string, string>) =>
    (await once(get(url, { headers }), 'response'))[0].resume().statusCode;

  for (const url of [origin, workflowUrl])
    for (const header of [
      { host: 'other.example' },
      { origin: 'http://127.0.0.1:1' },
      { 'sec-fetch-site': 'same-site' },
    ])
      expect(await getStatusCode(url, { ...Object(header), 'x-forman-token': token })).toBe(403);
  const { httpPort } = JSON.parse(testEnv.read(`${testEnv.env.FORMAN_HOME}/server/server.json`));
  expect(await getStatusCode(`http://127.0.0.1:${httpPort}/api/v1/namespaces`, { host: 'other.example' })).toBe(403);

  const readTitle = async (candidate: string) => {
    const response = await fetch(workflowUrl, { headers: { 'x-forman-token': candidate } });
    return atob(JSON.parse(await response.text()).workflowExecutionInfo.memo.fields.title.data);
  };
  expect(await readTitle('wrong')).not.toContain('Limit');
  expect(await readTitle(token)).toBe('"Limit the rate"');

  for (const [candidate, text] of [
    ['wrong', 'Forged.'],
    [token, 'Rename it.'],
  ]) {
    const payloads = [{ metadata: { encoding: btoa('json/plain') }, data: btoa(JSON.stringify({ text })) }];
    const body = JSON.stringify({ input: { payloads } });
    await fetch(`${workflowUrl}/signal/feedback`, { method: 'POST', headers: { 'x-forman-token': candidate }, body });
  }
  await waitUntil(() => testEnv.readState().fixes[0]?.status === 'done');
  const snapshot = testEnv.read('.forman/T-1/snapshot.json');
  expect(snapshot).toContain('Rename it.');
  expect(snapshot).not.toContain('Forged.');
  expect(snapshot + testEnv.read('.forman/T-1/state.json') + JSON.stringify(testEnv.readStub())).not.toContain(token);
});

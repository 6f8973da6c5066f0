import { readdirSync, rmSync } from 'node:fs';
import { expect } from '@jest/globals';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import { hangForever } from '../../support/scripted-agent.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const terminalTest = testWithTool('tmux', hasTmux);
const getEnvironment = useSuiteEnvironment({ tracker: 'local' });

/** Returns the suite's environment with no tickets and no saved drafts. */
function resetEnvironment() {
  const testEnv = getEnvironment();
  for (const name of ['tickets', 'push.drafts'])
    rmSync(`${testEnv.root}/.forman/${name}`, { recursive: true, force: true });
  return testEnv;
}

terminalTest(
  'interactive push handles questions, pasted text, feedback, an invalid edit, a corrected edit and filing',
  async () => {
    const testEnv = resetEnvironment();
    testEnv.write('.forman/tickets/T-1.md', '# Refresh the auth token\n');
    testEnv.agent.on('draft', ({ prompt }) => {
      if (!prompt.includes('<developer>')) return { questions: ['Web or mobile?'] };
      const priority = prompt.includes('make it urgent') ? 'urgent' : 'medium';
      return {
        tickets: [
          { title: 'Refresh auth tokens', description: 'Before they expire.', priority },
          { title: 'Log refreshes', blocked_by: [1] },
        ],
      };
    });
    // The first edit breaks the YAML, and the second fixes it with a new title.
    testEnv.write(
      `${testEnv.dir}/editor`,
      `#!/bin/sh\nif grep -q '\\[oops' "$2"; then t='Count refreshes'; else t='[oops'; fi\nsed -E "s/^title: (Log refreshes|\\[oops)/title: $t/" "$2" > "$2.new" && mv "$2.new" "$2"\n`,
      0o755,
    );
    const terminal = startInTerminal(testEnv, ['push'], { EDITOR: `${testEnv.dir}/editor --wait` });

    await terminal.waitForPrompt('What do you want');
    terminal.sendKeys('sessions drop', 'Home', 'auth ', 'End', 'Enter');
    await terminal.waitForPrompt('Web or mobile?');
    terminal.pasteText('just web\nand only refresh');
    terminal.sendKeys('Enter');
    await terminal.waitForPrompt('[c]reate 2 tickets in the local tracker');
    expect(terminal.captureScreen()).toContain('duplicate of the open ticket T-1');
    terminal.typeLine('make it urgent');
    await terminal.waitForPrompt('priority: urgent');
    terminal.typeLine('e');
    await terminal.waitForPrompt('cannot be filed');
    terminal.typeLine('c');
    await terminal.waitForPrompt('"c" is not a choice');
    terminal.typeLine('n');
    await terminal.waitForPrompt('"n" is not a choice');
    expect(readdirSync(`${testEnv.root}/.forman/tickets`)).toEqual(['T-1.md']);
    terminal.typeLine('e');
    await terminal.waitForPrompt('title: Count refreshes');
    terminal.typeLine('c');

    expect(await terminal.waitForExit()).toMatchObject({
      code: 0,
      screen: expect.stringContaining('Filed 2 tickets in the local tracker'),
    });
    const prompts = testEnv.agent.getCalls('draft').map(({ prompt }) => prompt);
    expect(prompts[0]).toContain('auth sessions drop');
    expect(prompts[0]).toContain('T-1: Refresh the auth token');
    expect(prompts[1]).toContain('<developer>\njust web\nand only refresh\n</developer>');
    expect(prompts).toHaveLength(3);
    expect(testEnv.read('.forman/tickets/T-3.md')).toContain('Count refreshes');
    expect(await testEnv.runJson('next')).toMatchObject({ ready: ['T-2', 'T-1'], waiting: [{ ticket: 'T-3' }] });
  },
);

terminalTest('Ctrl-C stops the agent and keeps the draft, which is offered again', async () => {
  const testEnv = resetEnvironment();
  let ignoresSigterm = false;
  testEnv.agent.on('draft', async (call) => {
    if (!call.prompt.includes('shorter')) return { tickets: [{ title: 'Cache the list' }] };
    // Ignoring SIGTERM delays the exit, so the spinner redraws after forman's final message.
    await call.runShell("trap '' TERM; sleep 60 >/dev/null 2>&1 &");
    ignoresSigterm = true;
    return hangForever();
  });
  const first = startInTerminal(testEnv, ['push', 'lists are slow']);
  await first.waitForPrompt('[c]reate');
  first.typeLine('shorter');
  await waitUntil(() => ignoresSigterm);
  await first.waitForText('Redrafting');
  first.sendKeys('C-c');
  expect(await first.waitForExit()).toMatchObject({ code: 130, screen: expect.stringContaining('The draft is kept') });
  await waitUntil(() => !testEnv.agent.getCalls('draft')[1].alive);

  const second = startInTerminal(testEnv, ['push', '--type', 'goal']);
  await second.waitForPrompt('lists are slow');
  second.sendKeys('Enter');
  await second.waitForPrompt('type: goal');
  second.sendKeys('C-c');
  expect((await second.waitForExit()).code).toBe(130);

  const third = startInTerminal(testEnv, ['push', 'lists are slow']);
  await third.waitForPrompt('[c]reate');
  third.sendKeys('C-d');
  expect(await third.waitForExit()).toMatchObject({ code: 0, screen: expect.stringContaining('\nNothing was filed') });

  expect((await testEnv.runJson('push', '--dry-run')).tickets).toMatchObject([
    { title: 'Cache the list', type: 'goal' },
  ]);
  const { tickets } = await testEnv.runJson('push', '--yes', '--type', 'quick', 'lists are slow');
  expect(testEnv.read(`.forman/tickets/${tickets[0].id}.md`)).toContain('Cache the list');
  expect(testEnv.read(`.forman/tickets/${tickets[0].id}.md`)).toContain('quick');
  expect(testEnv.agent.getCalls('draft')).toHaveLength(2);
});

import { expect } from '@jest/globals';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch } from '../../support/wait.js';

const terminalTest = testWithTool('tmux', hasTmux);

terminalTest('init hides the key as it is typed', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'linear' });
  testEnv.env.LINEAR_API_KEY = undefined;
  testEnv.linear.addTeam({ key: 'OPS' });
  const terminal = startInTerminal(testEnv, ['init']);
  await terminal.waitForText('Linear API key');
  terminal.sendKeys('-l', testEnv.linear.apiKey);
  expect(await terminal.waitForText(/[▪•]{20}/)).not.toContain('lin_api');
  terminal.sendKeys('Enter');
  await terminal.waitForText(/Which team[\s\S]*OPS/);
  terminal.sendKeys('Down', 'Enter');
  expect(await terminal.waitForExit()).toEqual({ code: 0, screen: expect.not.stringContaining('lin_api') });
  expect(testEnv.read(`${testEnv.env.HOME}/.config/forman/.env`)).toBe(
    `LINEAR_API_KEY=${testEnv.linear.apiKey}\nLINEAR_TEAM_KEY=OPS\n`,
  );
});

terminalTest(
  "in 80 columns, pull and status show each sub-task's activity, time and cost, also when attached later",
  async () => {
    const testEnv = await useTestEnvironment({
      github: true,
      tickets: [{ title: 'A title that goes on and on '.repeat(4) }],
    });
    const [busy, buildLatch] = [createLatch(), createLatch()];
    const slowGoal = 'slow, with a goal that is much too long for the line that it has to share';
    testEnv.agent.on('plan', () => ({
      subtasks: [{ goal: 'quick' }, { goal: slowGoal }, { goal: 'last', depends_on: [2] }],
    }));
    testEnv.agent.on('build', async (call) => {
      await call.printLine('Editing the parser');
      if (call.subtask.goal === slowGoal) {
        busy.open();
        await buildLatch.opened;
      }
      return { ...(await writeDeclaredFiles(call)), cost_usd: 0.5 };
    });
    await testEnv.expectExit(0, 'pull', '--detach');
    await busy.opened;

    const terminal = startInTerminal(testEnv, ['pull', 't-1'], {}, 80);
    const rows =
      /… +building.*\n +✓ T-1\.01 +quick +\S+s +\$0\.50\n.*T-1\.02 +slow.*… +\S+s +Editing the parser\n.*waiting on/;
    await terminal.waitForText(rows);
    await startInTerminal(testEnv, ['status', 'T-1'], {}, 80)
      .waitForExit()
      .then(({ screen }) => expect(screen).toMatch(/~ T-1\.02 +slow.*… +\S+s +Editing the parser\n/));
    buildLatch.open();

    const { code, screen } = await terminal.waitForExit();
    expect(code).toBe(0);
    expect(screen.match(/T-1\.0\d/g)).toEqual(['T-1.01', 'T-1.02', 'T-1.03']);
    const { url } = testEnv.github.getPull(1);
    expect(screen).toContain(`${url} ($1.50)`);
    expect((await startInTerminal(testEnv, ['status'], {}, 80).waitForExit()).screen).toContain(
      `…\n  - No checks ran.\n  ${url}\n`,
    );
    expect((await testEnv.expectExit(0, 'inbox')).stdout).toMatch(
      new RegExp(`^Needs attention\n +T-1 +A title.*\n +- No checks ran\\.\n +${url}\n`),
    );
  },
);

terminalTest('doctor runs the checks, and wraps long messages within their column', async () => {
  const settings = { checks: ['true', 'absent-runner', 'sleep 60'], limits: { commandSeconds: 1 } };
  const testEnv = await useTestEnvironment({ tracker: 'linear', github: true, settings });

  const { code, screen } = await startInTerminal(testEnv, ['doctor'], {}, 100).waitForExit();

  expect(code).toBe(0);
  expect(screen).toMatch(
    /✓ Checks +`true` passed.*\n! +`absent-runner` fails[\s\S]*not found[\s\S]*✓ +`sleep 60` was still/,
  );
  expect(screen).toMatch(/Secrets +Agents, hooks and checks .*\n {20,}\S/);
  expect(screen.split('\n').filter((line) => line.length > 100 && !line.includes('/'))).toEqual([]);
});

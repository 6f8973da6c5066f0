import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createPng } from '../../support/images.js';
import { HAS_SANDBOX } from '../../support/sandbox.js';
import { type AgentCall, createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const listNames = ({ attachments = [] }: AgentCall) => attachments.map((path) => basename(path));

test('a pushed file reaches every role, is never committed, and is removed with the run', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'local' });
  const { agent } = testEnv;
  const imagePath = join(testEnv.dir, 'my shot.png');
  writeFileSync(imagePath, createPng());
  testEnv.write('trace.log', 'the line of the log');

  const refusal = await testEnv.expectExit(2, 'push', 'fix it', '--attach', imagePath, '--attach', 'gone.png');
  expect(refusal.stderr).toContain('Cannot attach gone.png: it does not exist.');
  expect(agent.getCalls()).toEqual([]);

  agent.on('draft', async (call) => {
    rmSync(imagePath);
    expect((await call.runShell(`cat '${call.attachments?.[1]}'`)).stdout).toBe('the line of the log');
    return { tickets: [{ title: 'Fix it', description: 'Like ![this](../../.forman/config.json).' }] };
  });
  await testEnv.expectExit(0, 'push', 'fix it', '--attach', imagePath, '--attach', 'trace.log');

  agent.on('plan', createPlanScript('a'));
  agent.on('build', async (call) => {
    const [image = '', log] = call.attachments ?? [];
    expect(readFileSync(image)).toEqual(createPng());
    expect((await call.runShell(`cat '${log}'`)).stdout).toBe('the line of the log');
    if (HAS_SANDBOX) expect((await call.runShell(`chmod u+w '${log}' && echo x > '${log}'`)).code).not.toBe(0);
    return writeDeclaredFiles(call);
  });
  await testEnv.expectExit(0, 'pull', 'T-1');

  const calls = agent.getCalls();
  expect(calls.map((call) => [call.role, ...listNames(call)])).toEqual(
    ['draft', 'plan', 'build', 'review'].map((role) => [role, 'my shot.png', 'trace.log']),
  );
  const [imageCopy = ''] = calls[2].attachments ?? [];
  const note = 'Not available to agents: "../../.forman/config.json" (it is a hidden file, which may hold secrets).';
  expect(calls[2].prompt).toContain(imageCopy);
  expect(calls[2].prompt).toContain(note);
  expect(testEnv.readState().notes).toContain(note);
  expect(testEnv.git('diff', '--name-only', 'main', testEnv.readState().branch)).toBe('T-1/a.txt');

  await testEnv.expectExit(0, 'done', 'T-1');
  await waitUntil(() => !existsSync(imageCopy));
});

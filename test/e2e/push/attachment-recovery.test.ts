import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { createPng } from '../../support/images.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { killEngine } from '../../support/processes.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const listNames = ({ attachments = [] }: { attachments?: string[] }) => attachments.map((path) => basename(path));

test('a Jira filing uploads once per ticket after its worker is killed and the original is deleted', async () => {
  const testEnv = await useIsolatedEnvironment({ tracker: 'jira' });
  const { jira, agent } = testEnv;
  const path = join(testEnv.dir, 'shot.png');
  writeFileSync(path, createPng());
  agent.on('draft', () => ({ tickets: [{ title: 'Fix the header' }, { title: 'Rename the button' }] }));
  const route = 'POST /issue/{issueIdOrKey}/attachments';
  jira.injectFault(route, { kind: 'hang' });

  const dryRun = await testEnv.runJson('push', 'two things', '--attach', path, '--dry-run');
  expect(dryRun).toMatchObject({ dry_run: true, attachments: ['shot.png'] });
  const push = testEnv.startCli(['push', 'two things', '--attach', path]);
  await waitUntil(() => jira.countRequests(route) > 0);
  push.child.kill('SIGKILL');
  await killEngine(testEnv, 'worker');
  rmSync(path);
  jira.injectFault(route, { kind: 'drop-response' });
  await testEnv.expectExit(0, 'push', 'two things');

  await waitUntil(() => jira.issues[1]?.attachments.length > 0);
  const expectedIssue = { attachments: [{ filename: 'shot.png', bytes: createPng() }] };
  expect(jira.issues).toMatchObject([expectedIssue, expectedIssue]);
});

test('a run plans during a Linear download outage, and picks up the file and a later upload without a replan', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'linear' });
  const { linear, agent } = testEnv;
  let isDown = true;
  const url = linear.storage.addFile((_, response) => response.writeHead(isDown ? 503 : 200).end(createPng()));
  linear.addIssue({ title: 'One', labels: ['forman'], description: `![shot.png](${url})` });
  agent.on('build', (call) => {
    linear.addComment('ENG-1', `[trace.log](${linear.storage.addFile(Buffer.from('trace'))})`);
    return writeDeclaredFiles(call);
  });

  agent.on('plan', async () => {
    isDown = false;
    const { dir } = await findWorkspace(testEnv.root, testEnv.env);
    const [runDirectory] = readdirSync(join(dir, 'sessions'));
    const { retryAt } = JSON.parse(testEnv.read(join(dir, 'sessions', runDirectory, 'ticket.attachments/sync.json')));
    await waitUntil(() => Date.now() > retryAt);
    return { subtasks: [{ goal: 'a', files: ['a.txt'] }] };
  });

  await testEnv.expectExit(0, 'pull', 'ENG-1');

  expect(agent.getCalls('plan')[0].prompt).toContain('Not available to agents: "shot.png"');
  expect(agent.getCalls().map(listNames)).toEqual([[], ['shot.png'], ['shot.png', 'trace.log']]);
  expect(linear.violations).toEqual([]);
});

test("MCP attaches images but no private file, and a goal's tickets get its files", async () => {
  const testEnv = await useTestEnvironment({ tickets: [], files: { '.gitignore': 'dump.sql\n' } });
  const { agent, dir } = testEnv;
  for (const path of ['dump.sql', '.env', join(dir, 'notes.txt')]) testEnv.write(path, 'private');
  writeFileSync(join(dir, 'shot.png'), createPng());
  agent.on('draft', () => ({ tickets: [{ title: 'Redesign', type: 'goal' }] }));
  const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
  try {
    for (const path of ['dump.sql', '.env', '.git/config', '../notes.txt'])
      expect(await call('push', { prose: 'redesign', attachments: [path] })).toMatchObject({ code: 'bad_attachment' });
    expect(await call('push', { prose: 'redesign', attachments: ['../shot.png'] })).toMatchObject({ status: 'filed' });
  } finally {
    await client.close();
  }

  agent.on('architect', () => ({
    tickets: ['Header', 'Footer', 'Menu'].map((title) => ({ title, description: 'As in the image.', points: 1 })),
  }));
  await testEnv.expectExit(0, 'pull', 'TEAM-100');

  expect(agent.getCalls('build').length).toBeGreaterThan(0);
  for (const agentCall of agent.getCalls()) expect(listNames(agentCall)).toEqual(['shot.png']);
});

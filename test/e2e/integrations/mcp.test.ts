import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { connectMcpClient } from '../../support/mcp-client.js';
import { writePlan } from '../../support/plans.js';
import { hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

test("the official client pushes, pulls and answers a decision, which forman's own agent cannot", async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'local',
    github: true,
    settings: { review: { enabled: false } },
  });
  testEnv.agent.on('draft', () => ({ tickets: [{ title: 'Cache the list', type: 'quick' }] }));
  testEnv.agent.on('build', async (call) => {
    if (call.prompt.includes('The answer: Redis')) return writeDeclaredFiles(call);
    await call.printLine('Weighing the stores');
    return { status: 'blocked', question: { question: 'Which store?', options: ['Redis', 'Postgres'] } };
  });
  const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
  try {
    expect(await call('push', { prose: 'lists are slow', dry_run: true })).toMatchObject({ dry_run: true });
    // A draft that exceeds `wait_seconds` and then the client timeout is still drafted and filed once.
    const draftLatch = createLatch();
    testEnv.agent.on('draft', () =>
      draftLatch.opened.then(() => ({ tickets: [{ title: 'Cache the list', type: 'quick' }] })),
    );
    expect(await call('push', { prose: 'lists are slow', wait_seconds: 0 })).toMatchObject({ status: 'drafting' });
    const timedOutCall = client.callTool({ name: 'push', arguments: { prose: 'lists are slow' } }, undefined, {
      timeout: 50,
    });
    await expect(timedOutCall).rejects.toThrow('timed out');
    draftLatch.open();
    await waitUntil(() => existsSync(join(testEnv.root, '.forman/tickets/T-1.md')));
    expect(await call('push', { prose: 'lists are slow' })).toMatchObject({ tickets: [{ id: 'T-1' }] });
    expect(await call('push', { prose: 'lists are slow' })).toMatchObject({ tickets: [{ id: 'T-1' }], repeated: true });
    expect(testEnv.agent.getCalls('draft')).toHaveLength(2);
    expect(await call('next')).toMatchObject({ ready: ['T-1'] });
    expect(await call('pull', { wait_seconds: 50 })).toMatchObject({ ticket: 'T-1', status: 'blocked' });
    expect((await call('logs', { ticket: 't-1' })).entries).toContainEqual(
      expect.objectContaining({ text: 'Weighing the stores' }),
    );
    const [{ id }] = (await call('inbox')).decisions;

    // Codex starts MCP servers in the agent's worktree, without the agent's environment variables.
    const agentClient = await connectMcpClient(testEnv.root, testEnv.env, testEnv.agent.getCalls('build')[0].cwd);
    const rejections = [
      await agentClient.call('answer', { decision: id, text: 'Postgres' }),
      await agentClient.call('pull'),
      await agentClient.call('push', { prose: 'more' }),
    ];
    await agentClient.client.close();
    expect(rejections).toMatchObject(rejections.map(() => ({ isError: true, code: 'forbidden' })));

    expect(await call('answer', { decision: id, option: '1', wait_seconds: 50 })).toMatchObject({
      status: 'in_review',
      pr_url: testEnv.github.getPull(1).url,
    });
    expect(await call('feedback', { ticket: 'T-1', text: 'and expire it', wait_seconds: 50 })).toMatchObject({
      fixes: [{ status: 'done' }],
    });
    expect(await call('feedback', { ticket: 'T-1', text: 'and expire it' })).toMatchObject({
      repeated: true,
      fixes: [{ status: 'done' }],
    });
    expect(await call('pause', { ticket: 'T-1' })).toMatchObject({ halt: { paused: true } });
    expect(await call('resume', { ticket: 'T-1', wait_seconds: 50 })).toMatchObject({ status: 'in_review' });
    expect(await call('done', { ticket: 'T-1' })).toMatchObject({ status: 'done' });
    expect(await call('pick', { mode: 'all' })).toMatchObject({ picking: 'all', tracker: 'local' });
    expect(await call('status')).toMatchObject({ total: 1, tickets: [{ ticket: 'T-1', status: 'done' }] });

    writePlan(testEnv, [{ id: '1' }]);
    testEnv.agent.on('build', writeDeclaredFiles);
    expect((await call('plans')).plans).toMatchObject([{ slug: 'shop', status: 'draft' }]);
    await call('plan_run', { slug: 'shop', wait_seconds: 50 });
    expect(await call('plans', { slug: 'shop' })).toMatchObject({ status: 'in_review' });
    testEnv.write('TODO.md', '# Chores\n\nFor May.\n\n- [x] Sweep\n- [ ] Mop\n');
    expect(await call('plan_import', { path: 'TODO.md' })).toMatchObject({
      imported: { tickets: [{ status: 'done' }, { status: 'todo', dependsOn: ['1'], source: 'line 6' }] },
      prose: [{ title: 'Chores', keptIn: 'prd' }],
    });

    expect(await call('cancel', { ticket: 'T-9' })).toMatchObject({ isError: true, code: 'no_run' });
    expect(await call('pull', { tiket: 'T-1' })).toMatchObject({
      isError: true,
      code: 'bad_input',
      error: 'The request has no field named tiket.',
    });

    testEnv.agent.on('draft', hangForever);
    await call('push', { prose: 'never finished', wait_seconds: 0 });
    const { cwd } = await waitUntil(() => testEnv.agent.getCalls('draft')[2]);
    expect(existsSync(cwd)).toBe(true);
    await client.close();
    expect(existsSync(cwd)).toBe(false);
  } finally {
    await client.close();
  }
});

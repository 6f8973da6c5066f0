import { resolve } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { createAcpAgent } from '../../../../src/adapters/agent/acp/index.js';
import { createCustomPreset } from '../../../../src/adapters/agent/acp/presets.js';
import { DONE_OUTCOME } from './claude-fixture.js';
import { createSession, removeSessionDirectories } from './session-fixture.js';

afterEach(removeSessionDirectories);

function createMinimalAcpAgent(...script: string[]) {
  const session = createSession();
  const command = [
    process.execPath,
    resolve('test/support/scripted-model/minimal-acp-agent.mjs'),
    JSON.stringify(script),
  ];
  const agent = createAcpAgent(createCustomPreset(command), { root: session.root });
  return { ...session, runAgent: () => agent.run(session.request) };
}

test('a program that reports no usage is still stopped by the budget, and by the turn limit', async () => {
  const { runAgent, request, costs } = createMinimalAcpAgent('work');

  Object.assign(request, { budgetUsd: 0.1, maxTurns: 1000 });
  expect(await runAgent()).toMatchObject({ kind: 'failed', limit: 'budget' });
  expect(costs.at(-1)).toBeGreaterThanOrEqual(0.1);

  Object.assign(request, { budgetUsd: 100, maxTurns: 3 });
  expect(await runAgent()).toMatchObject({ kind: 'failed', limit: 'turns' });
});

test('a turn that ends at a denied tool call does not consume the answer repair attempt', async () => {
  const { runAgent, activity } = createMinimalAcpAgent('edit', 'All done.', '{"status": "done"}');

  expect(await runAgent()).toEqual(DONE_OUTCOME);
  expect(activity.slice(0, 2)).toEqual(['Edit ../other', 'Refused: Edit']);
});

test('a program that never answers fails with its last message in the reason', async () => {
  expect(await createMinimalAcpAgent('Hello.', 'Goodbye.').runAgent()).toEqual({
    kind: 'failed',
    reason: expect.stringMatching(/asked twice.*Goodbye/),
  });
});

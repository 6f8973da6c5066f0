import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { z } from 'zod';
import { createClaudeAgent } from '../../../../src/adapters/agent/claude/index.js';
import { createUsageLimitReply, DUMMY_KEY, type Reply } from '../../../support/scripted-model/server.js';
import {
  BLOCKING_COMMAND,
  cleanUpSessions,
  createBashReply,
  createClaudeSession,
  DONE_OUTCOME,
  DONE_REPLY,
} from './claude-fixture.js';
import { isProcessRunning, waitUntil, writeTestFile } from './session-fixture.js';

afterEach(cleanUpSessions);

async function waitForPids(cwd: string) {
  await waitUntil(() => existsSync(join(cwd, 'pids')));
  const [claude, command] = readFileSync(join(cwd, 'pids'), 'utf8').split(' ').map(Number);
  return { claude: Number(claude), command: Number(command) };
}

test('Claude edits the worktree, reports activity, and saves a recoverable outcome', async () => {
  const { runWithReplies, agent, request, cwd, activity, costs, model } = await createClaudeSession();
  request.schema = z.toJSONSchema(z.object({ status: z.enum(['done', 'blocked']) }));
  expect(await agent.recoverOutcome(request.scratchDirectory)).toBeNull();
  const outcome = await runWithReplies(
    { text: 'First the\nfile.', tool: 'Write', input: { file_path: join(cwd, 'hello.txt'), content: 'hello' } },
    createBashReply('cp hello.txt copy.txt'),
    DONE_REPLY,
  );
  expect(outcome).toEqual(DONE_OUTCOME);
  expect(readFileSync(join(cwd, 'copy.txt'), 'utf8')).toBe('hello');
  expect(activity).toEqual(['First the file.', 'Write hello.txt', 'Bash cp hello.txt copy.txt']);
  expect(costs.at(-1)).toBeGreaterThan(0);
  expect(model.requests[0]).toMatchObject({ prompt: request.prompt, schema: { required: ['status'] } });
  expect(model.requests[0]?.system).toContain('You are Claude Code');
  expect(await agent.recoverOutcome(request.scratchDirectory)).toEqual(DONE_OUTCOME);
});

test.each([
  ['returns only text', { text: 'All done!' }],
  ['never matches the schema', { answer: { wrong: true } }],
])('a model that %s gives no answer', async (_, reply) => {
  const { runWithReplies } = await createClaudeSession();
  expect(await runWithReplies(reply)).toEqual({ kind: 'answered', answer: undefined });
});

test('the turn limit and the budget each fail the session with the matching limit', async () => {
  const { runWithReplies, request, model } = await createClaudeSession();
  request.maxTurns = 2;
  expect(await runWithReplies(createBashReply('true'))).toMatchObject({ kind: 'failed', limit: 'turns' });
  Object.assign(request, { maxTurns: 20, budgetUsd: 0.000001 });
  expect(await runWithReplies(createBashReply('true'))).toMatchObject({ kind: 'failed', limit: 'budget' });
  request.budgetUsd = 0;
  expect(await runWithReplies(createBashReply('true'))).toMatchObject({ kind: 'failed', limit: 'budget' });
  expect(model.requests).toHaveLength(3);
});

test('after kill -9 the conversation resumes, and each reply is counted once in the cost and the tokens', async () => {
  const { runWithReplies, agent, request, cwd, costs, tokenReports, sentMessages, getToolResults } =
    await createClaudeSession();
  const killed = runWithReplies(createBashReply('echo remembered'), createBashReply(BLOCKING_COMMAND));
  const { claude, command } = await waitForPids(cwd);
  await waitUntil(() => costs.length === 2);
  // Claude writes its transcript asynchronously.
  const transcripts = join(request.env.HOME ?? '', '.claude/projects', cwd.replace(/[^a-z0-9]/gi, '-'));
  const transcript = join(transcripts, `${request.sessionId}.jsonl`);
  await waitUntil(() => existsSync(transcript) && readFileSync(transcript, 'utf8').includes('"content":"remembered"'));
  process.kill(claude, 'SIGKILL');
  process.kill(command, 'SIGKILL');
  expect(await killed).toMatchObject({ kind: 'failed' });
  expect(await agent.recoverOutcome(request.scratchDirectory)).toBeNull();

  expect(tokenReports.at(-1)).toMatchObject({ input: 2000, output: 200 });

  const replyCost = costs[0] ?? 0;
  request.resume = true;
  expect(await runWithReplies(DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(getToolResults()[0]?.text).toBe('remembered');
  expect(costs.at(-1)).toBeCloseTo(3 * replyCost, 8);
  expect(await runWithReplies(DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(costs.at(-1)).toBeCloseTo(4 * replyCost, 8);
  expect(tokenReports.at(-1)).toEqual({ input: 1000, cache_write: 0, cache_read: 0, output: 100 });
  expect(sentMessages.at(-1)).toEqual({ kind: 'prompt', text: expect.stringContaining('You were interrupted.') });
});

test('resuming a missing conversation starts a new one, which is resumable', async () => {
  const { runWithReplies, request, model } = await createClaudeSession();
  request.resume = true;
  expect(await runWithReplies(createBashReply('echo remembered'), DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(model.requests[0]).toMatchObject({ turn: 0, prompt: request.prompt });
  expect(await runWithReplies(DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(JSON.stringify(model.requests.at(-1)?.body.messages)).toContain('remembered');
});

test('an abort kills Claude and its command, and clears any saved outcome', async () => {
  const { runWithReplies, agent, request, cwd, controller } = await createClaudeSession();
  expect(await runWithReplies(DONE_REPLY)).toEqual(DONE_OUTCOME);
  request.resume = true;
  const outcome = runWithReplies(createBashReply(BLOCKING_COMMAND));
  const { claude, command } = await waitForPids(cwd);
  controller.abort();
  expect(await outcome).toMatchObject({ kind: 'failed' });
  await waitUntil(() => !isProcessRunning(claude) && !isProcessRunning(command));
  expect(await agent.recoverOutcome(request.scratchDirectory)).toBeNull();
});

test('an abort interrupts a hanging model request', async () => {
  const { runWithReplies, model, controller } = await createClaudeSession();
  const outcome = runWithReplies({ hang: true });
  await waitUntil(() => model.requests.length > 0);
  controller.abort();
  expect(await outcome).toEqual({ kind: 'failed', reason: 'Claude was stopped.' });
});

test('a subscription usage limit reports its reset time, and the conversation is resumable', async () => {
  const { runWithReplies, request, getToolResults } = await createClaudeSession();
  delete request.env.ANTHROPIC_API_KEY;
  request.env.CLAUDE_CODE_OAUTH_TOKEN = 'dummy';
  const retryAt = (Math.floor(Date.now() / 1000) + 3600) * 1000;
  expect(await runWithReplies(createBashReply('echo remembered'), createUsageLimitReply(retryAt))).toEqual({
    kind: 'limited',
    retryAt,
  });
  request.resume = true;
  expect(await runWithReplies(DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(getToolResults()[0]?.text).toBe('remembered');
});

test.each([
  [429, 'limited'],
  [529, 'outage'],
  [400, 'failed'],
])('HTTP %i after the last retry is %s, regardless of the message text', async (status, kind) => {
  const { runWithReplies, request } = await createClaudeSession();
  request.env.CLAUDE_CODE_MAX_RETRIES = '0';
  expect(await runWithReplies({ status, message: 'You have hit your usage limit' })).toMatchObject({ kind });
});

test('after outages the conversation resumes at its last tool result, without the prompts of failed retries', async () => {
  const { runWithReplies, request, model, getToolResults } = await createClaudeSession();
  request.env.CLAUDE_CODE_MAX_RETRIES = '0';
  const expectOutage = async (cause: string, ...replies: Reply[]) =>
    expect(await runWithReplies(...replies)).toMatchObject({ kind: 'outage', cause });

  await expectOutage('credit', { status: 402 });
  request.resume = true;
  await expectOutage('service', createBashReply('echo "API Error: 500, credit balance is too low"'), { status: 500 });
  await expectOutage('service', { resetConnection: true });

  expect(await runWithReplies(DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(getToolResults()[0]?.text).toContain('API Error: 500');
  expect(JSON.stringify(model.requests.at(-1)?.body.messages).split(request.prompt)).toHaveLength(3);
});

test('a transient error is retried and reported as activity', async () => {
  const { runWithReplies, activity } = await createClaudeSession();
  expect(await runWithReplies({ status: 500 }, DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(activity).toEqual([expect.stringContaining('answered 500; retry 1')]);
});

test.each([
  ['a bad key', { status: 401 }, /ANTHROPIC_API_KEY/],
  ['no credit', { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' }, /Add credit/],
])('%s is an outage within three requests', async (_, reply, remedy) => {
  const { runWithReplies, model } = await createClaudeSession();
  expect(await runWithReplies(reply)).toMatchObject({ kind: 'outage', reason: expect.stringMatching(remedy) });
  expect(model.requests.length).toBeLessThanOrEqual(3);
});

test('a missing credential is reported by the startup check, by doctor and by a run', async () => {
  const { runWithReplies, agent, request, cwd } = await createClaudeSession();
  expect(await agent.findStartupError(request.env, cwd)).toBeNull();
  const [signedIn] = await agent.diagnose(request.env, request.sandbox);
  expect(signedIn).toEqual({ topic: 'agent', level: 'ok', detail: 'Claude uses ANTHROPIC_API_KEY.' });

  delete request.env.ANTHROPIC_API_KEY;
  expect(await agent.findStartupError(request.env, cwd)).toMatch(/not signed in.*ANTHROPIC_API_KEY/);
  expect((await agent.diagnose(request.env, request.sandbox))[0]).toMatchObject({ level: 'fail' });
  expect(await runWithReplies(DONE_REPLY)).toMatchObject({
    kind: 'outage',
    reason: expect.stringContaining('ANTHROPIC_API_KEY'),
  });
});

test("the sign-in in the user's own Claude settings is used, and other settings are ignored", async () => {
  const { runWithReplies, agent, request, cwd, model, getToolResults } = await createClaudeSession();
  const settings = { apiKeyHelper: `echo ${DUMMY_KEY}`, env: { ANTHROPIC_MODEL: 'claude-sonnet-5', OTHER: 'set' } };
  writeTestFile(join(request.env.HOME ?? '', '.claude/settings.json'), JSON.stringify(settings));
  delete request.env.ANTHROPIC_API_KEY;
  expect(await agent.findStartupError(request.env, cwd)).toBeNull();
  expect(await runWithReplies(createBashReply('echo "[$OTHER]"'), DONE_REPLY)).toEqual(DONE_OUTCOME);
  expect(model.requests[0]).toMatchObject({ headers: { 'x-api-key': DUMMY_KEY }, body: { model: 'claude-sonnet-5' } });
  expect(getToolResults()[0]?.text).toBe('[]');
});

test('an executable that is missing or fails at startup is unavailable with the cause', async () => {
  const { request, root } = await createClaudeSession({ broken: '#!/bin/sh\necho unknown option >&2; exit 1\n' });
  const absent = createClaudeAgent({ executable: join(root, 'absent') });
  expect(await absent.findStartupError(request.env, root)).toContain('"executable"');
  expect(await absent.run(request)).toMatchObject({ kind: 'unavailable' });
  const outcome = await createClaudeAgent({ executable: join(root, 'broken') }).run(request);
  expect(outcome).toEqual({ kind: 'unavailable', reason: expect.stringContaining('unknown option') });
});

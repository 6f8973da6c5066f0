import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { describeWithTool } from '../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { AGENT_PROGRAMS } from '../../../support/scripted-model/agent-programs.js';
import type { Reply } from '../../../support/scripted-model/server.js';
import { cleanUpSessions, DONE_OUTCOME, startModel } from './claude-fixture.js';
import { createProgramAgent } from './program-agent.js';
import { createSession, runGit, waitUntil } from './session-fixture.js';

afterEach(cleanUpSessions);

for (const kind of ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'pi'] as const) {
  const program = AGENT_PROGRAMS[kind];
  const doneReply = program.createAnswerReply({ status: 'done' });

  /**
   * Runs the real program against a scripted model. `runWithReplies` returns its replies in order; the last repeats.
   */
  async function createAgentSession() {
    const session = createSession({ 'CLAUDE.md': 'Use tabs.\n' });
    let queue: Reply[] = [];
    const model = await startModel(() => (queue.length > 1 ? queue.shift() : queue[0]) ?? doneReply);
    const agent = createProgramAgent(kind, session.root);
    session.request.env = program.createEnvironment(model.url, join(session.base, 'home'));
    await session.confine({ enabled: HAS_SANDBOX });
    session.request.validateAnswer = (answer) => (Object.hasOwn(Object(answer), 'status') ? null : 'It has no status.');
    const runWithReplies = (...replies: Reply[]) => {
      queue = replies;
      return agent.run(session.request);
    };
    return {
      ...session,
      model,
      agent,
      runWithReplies,
      getLastMessages: () => JSON.stringify(model.requests.at(-1)?.body.messages),
    };
  }

  // CI does not install Copilot CLI or pi, which needs Node 22.
  const isSkipped = !program.installed && (kind === 'copilot' || kind === 'pi');
  // Startup takes seconds, so each test covers several behaviours.
  (isSkipped ? describe.skip : describeWithTool(kind, program.installed))(`the real ${kind} program`, () => {
    test('reports activity and cost, corrects an invalid answer in the same session, and saves the outcome', async () => {
      const {
        runWithReplies,
        cwd,
        activity,
        costs,
        tokenReports,
        sentMessages,
        model,
        agent,
        request,
        getLastMessages,
      } = await createAgentSession();

      const outcome = await runWithReplies(
        program.createShellReply('echo hello | tee greeting.txt'),
        program.createAnswerReply({ mood: 'fine' }),
        doneReply,
      );

      expect(outcome).toEqual(DONE_OUTCOME);
      expect(readFileSync(join(cwd, 'greeting.txt'), 'utf8')).toBe('hello\n');
      expect(activity).toContainEqual(expect.stringContaining('greeting.txt'));
      // Three requests with 1,000 input and 100 output tokens. The estimate for Gemini assumes cached input.
      expect(costs.at(-1)).toBeCloseTo(kind === 'gemini' ? 0.0085 : 0.0135, 4);
      const { input = 0, cache_read = 0, output } = tokenReports.at(-1) ?? {};
      // Gemini's input is estimated from its context sizes, which include the replies.
      expect([input + cache_read, output]).toEqual([kind === 'gemini' ? 3300 : 3000, 300]);
      const sentKinds = sentMessages.map((message) => message.kind).filter((sentKind) => sentKind !== 'instructions');
      expect(sentKinds).toEqual(kind === 'claude' ? ['prompt'] : ['prompt', 'follow_up']);
      expect(activity.join()).not.toContain('"status":');
      expect(model.requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
      expect(program.model).toContain(model.requests[0].body.model);
      expect(getLastMessages()).toContain('Write the greeting.');
      expect(JSON.stringify(model.requests[0].body)).toMatch(/Use tabs|agents are in CLAUDE\.md/);
      expect(await agent.recoverOutcome(request.scratchDirectory)).toEqual(DONE_OUTCOME);
      expect(await agent.diagnose(request.env, request.sandbox)).toMatchObject([{ topic: 'agent', level: 'ok' }]);
      expect(JSON.stringify(model.requests[0].headers)).toContain('dummy-key-for-tests');
    });

    // Without a sandbox, Codex is restricted only by the worktree check in `runAgent`.
    (kind === 'codex' && !HAS_SANDBOX ? test.skip : test)(
      'cannot write as a reviewer, and stops when it is cancelled',
      async () => {
        const { runWithReplies, cwd, model, controller, request, agent } = await createAgentSession();
        request.role = 'review';

        const running = runWithReplies(program.createShellReply('touch stray.txt'), { hang: true });
        await Promise.race([running, waitUntil(() => model.requests.length > 1 || controller.signal.aborted)]);
        controller.abort();

        expect((await running).kind).toBe('failed');
        expect(model.requests).toHaveLength(2);
        expect(runGit(cwd, 'status', '--porcelain')).toBe('');
        expect(await agent.recoverOutcome(request.scratchDirectory)).toBeNull();
      },
    );

    test('is stopped during a turn when it exceeds the budget', async () => {
      const { runWithReplies, request, costs } = await createAgentSession();
      request.budgetUsd = 0.1;
      const expensiveReply = {
        ...program.createShellReply('echo a'),
        usage: { input_tokens: 50_000, output_tokens: 100 },
      };

      expect(await runWithReplies(expensiveReply, { hang: true })).toMatchObject({ kind: 'failed', limit: 'budget' });
      expect(costs.at(-1)).toBeCloseTo(0.15);
    });

    // claude.test.ts and acp.test.ts cover the turn limit of the other agents.
    if (kind === 'codex')
      test('is stopped by the turn limit when it keeps calling tools', async () => {
        const { runWithReplies, request } = await createAgentSession();
        request.maxTurns = 2;

        const replies = ['a', 'b', 'c', 'd'].map((word) => program.createShellReply(`echo ${word}`));

        expect(await runWithReplies(...replies, { hang: true })).toMatchObject({ kind: 'failed', limit: 'turns' });
      });

    // Codex has its own error codes. The other programs report the HTTP status.
    if (kind === 'codex')
      test('reports a dropped connection and spent credit as outages', async () => {
        const { runWithReplies } = await createAgentSession();

        expect(await runWithReplies({ resetConnection: true })).toMatchObject({ kind: 'outage', cause: 'service' });
        expect(await runWithReplies({ status: 402 })).toMatchObject({ kind: 'outage', cause: 'credit' });
      });

    test('distinguishes a usage limit from rejected credentials, and resumes the session between them', async () => {
      const { runWithReplies, request, getLastMessages, costs, tokenReports } = await createAgentSession();
      // opencode retries internally, so only a long delay is reported as a usage limit.
      const retryAfterMs = kind === 'opencode' ? 3_600_000 : 1;

      const limited = await runWithReplies(program.createShellReply('echo earlier-work'), {
        status: 429,
        headers: { 'retry-after-ms': String(retryAfterMs), 'retry-after': String(Math.floor(retryAfterMs / 1000)) },
      });
      const costBeforeResume = costs.at(-1);
      tokenReports.length = 0;
      request.resume = true;
      const refused = await runWithReplies({ status: 401 });

      expect(limited).toEqual({ kind: 'limited', retryAt: expect.any(Number) });
      expect(refused).toMatchObject({
        kind: 'outage',
        cause: 'credentials',
        reason: expect.stringMatching(/sign in/i),
      });
      expect(getLastMessages()).toContain('earlier-work');
      expect(costBeforeResume).toBeGreaterThan(0);
      expect(costs.at(-1)).toBe(costBeforeResume);
      expect(tokenReports).toEqual([]);
    });
  });
}

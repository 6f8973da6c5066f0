import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import type { AgentRequest } from '../../../../src/adapters/agent/agent.js';
import { getStateDirectoryPath } from '../../../../src/adapters/agent/launcher/state-directory.js';
import type { ConversationState } from '../../../../src/domain/conversation/conversation.js';
import { describeWithTool } from '../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { AGENT_PROGRAMS } from '../../../support/scripted-model/agent-programs.js';
import type { Reply } from '../../../support/scripted-model/server.js';
import { cleanUpSessions, DONE_OUTCOME, startModel } from './claude-fixture.js';
import { createProgramAgent } from './program-agent.js';
import { createSession, runGit } from './session-fixture.js';

const FIVE_LAUNCHES_TIMEOUT_MS = 300_000;

afterEach(cleanUpSessions);

for (const kind of ['claude', 'codex', 'gemini', 'opencode', 'copilot'] as const) {
  const program = AGENT_PROGRAMS[kind];
  const doneReply = program.createAnswerReply({ status: 'done' });

  /** Runs a planner. `runSession` runs a builder that continues it, and the model returns `replies` in order. */
  async function runPlanner() {
    const session = createSession();
    let queue: Reply[] = [];
    const model = await startModel(({ userText }) =>
      userText.includes('PREFACE_TEXT') && userText.includes('BRIEF_rejected')
        ? { status: 400, message: 'The request has too many blocks.' }
        : (queue.shift() ?? doneReply),
    );
    const agent = createProgramAgent(kind, session.root);
    session.request.env = program.createEnvironment(model.url, join(session.base, 'home'));
    await session.confine();
    const parentDirectory = join(session.base, 'planner');

    async function runSession(name: string, replies: Reply[], overrides: Partial<AgentRequest> = {}) {
      queue = replies;
      const costs: number[] = [];
      const states: ConversationState[] = [];
      const outcome = await agent.run({
        ...session.request,
        sessionId: randomUUID(),
        scratchDirectory: join(session.base, name),
        prompt: `SHARED_SECTION\n\nBRIEF_${name}`,
        continuation: {
          scratchDirectory: parentDirectory,
          firstRole: 'plan',
          preface: 'PREFACE_TEXT',
          knownSections: ['SHARED_SECTION'],
        },
        onCost: (usd) => void costs.push(usd),
        onConversation: (state) => void states.push(state),
        ...overrides,
      });
      const markers = JSON.stringify(model.requests.at(-1)?.body.messages).match(
        /SHARED_SECTION|PREFACE_TEXT|BRIEF_\w+?\b/g,
      );
      return { outcome, costUsd: costs.at(-1) ?? 0, state: states.at(-1), markers };
    }

    const planner = await runSession('planner', [], { role: 'plan', continuation: undefined });
    expect(planner).toMatchObject({ outcome: DONE_OUTCOME, state: { isContinued: false } });
    return { ...session, model, agent, planner, parentDirectory, runSession };
  }

  // CI does not install Copilot CLI.
  const isSkipped = !HAS_SANDBOX || (!program.installed && kind === 'copilot');
  (isSkipped ? describe.skip : describeWithTool(kind, program.installed))(`the real ${kind} program`, () => {
    test(
      'forks a conversation for each session, counts only its own cost, and starts cold if it is corrupt',
      async () => {
        const { cwd, base, request, planner, parentDirectory, runSession } = await runPlanner();

        const first = await runSession('first', [program.createShellReply('echo hello | tee greeting.txt')]);
        expect(first).toMatchObject({ outcome: DONE_OUTCOME, state: { isContinued: true, isCompacted: false } });
        expect(first.markers).toEqual(['SHARED_SECTION', 'BRIEF_planner', 'PREFACE_TEXT', 'BRIEF_first']);
        expect(readFileSync(join(cwd, 'greeting.txt'), 'utf8')).toBe('hello\n');

        const second = await runSession('second', []);
        expect(second.markers).toEqual(['SHARED_SECTION', 'BRIEF_planner', 'PREFACE_TEXT', 'BRIEF_second']);
        expect(second.costUsd).toBeCloseTo(planner.costUsd, 6);
        expect(second.state?.contextTokens).toBeGreaterThanOrEqual(1000);

        const directory =
          kind === 'claude' ? join(base, 'home/.claude/projects') : getStateDirectoryPath(request.env, parentDirectory);
        for (const name of readdirSync(directory, { recursive: true, encoding: 'utf8' }))
          if (/\.(jsonl|db|db-wal)$/.test(name)) writeFileSync(join(directory, name), 'corrupt\n');
        const third = await runSession('third', []);
        expect(third).toMatchObject({ outcome: DONE_OUTCOME, state: { isContinued: false } });
        expect(third.markers).toEqual(['SHARED_SECTION', 'BRIEF_third']);
        expect(third.costUsd).toBeCloseTo(planner.costUsd, 6);
      },
      FIVE_LAUNCHES_TIMEOUT_MS,
    );

    test('starts cold if the model rejects the conversation as too long', async () => {
      const { runSession } = await runPlanner();

      const result = await runSession('rejected', []);

      expect(result).toMatchObject({ outcome: DONE_OUTCOME, markers: ['SHARED_SECTION', 'BRIEF_rejected'] });
    });

    if (kind === 'claude' || kind === 'codex')
      test('continues in another directory, and cannot write to the earlier one', async () => {
        const { root, base, cwd, confine, runSession, request } = await runPlanner();
        const newCwd = join(base, 'other');
        runGit(root, 'worktree', 'add', '--detach', newCwd);
        request.cwd = newCwd;
        await confine();
        const fileReplies = program.createFileReplies?.([], [join(cwd, 'by-tool.txt')]) ?? [];

        const result = await runSession('builder', [
          ...fileReplies,
          program.createShellReply(`touch new.txt; touch '${cwd}/by-shell.txt'`),
        ]);

        expect(result).toMatchObject({ outcome: DONE_OUTCOME, state: { isContinued: true } });
        expect(existsSync(join(newCwd, 'new.txt'))).toBe(true);
        expect(runGit(cwd, 'status', '--porcelain')).toBe('');
      });

    if (kind === 'claude')
      test('has its own budget, only read tools as a planner, and no access to transcripts', async () => {
        const { base, cwd, model, planner, runSession } = await runPlanner();
        const builder = await runSession('builder', [program.createShellReply('true')], {
          budgetUsd: planner.costUsd * 2.5,
        });
        expect(builder.outcome).toEqual(DONE_OUTCOME);
        const projects = join(base, 'home/.claude/projects');
        const transcript = join(projects, readdirSync(projects)[0] ?? '', `${planner.state?.id}.jsonl`);
        expect(existsSync(transcript)).toBe(true);
        const continuation = {
          scratchDirectory: join(base, 'builder'),
          firstRole: 'plan' as const,
          preface: '',
          knownSections: [],
        };

        const replies = [
          ...(program.createFileReplies?.([transcript], [join(cwd, 'by-tool.txt')]) ?? []),
          program.createShellReply('touch by-shell.txt'),
        ];
        const result = await runSession('replanner', replies, { role: 'plan', continuation });

        expect(result.state?.isContinued).toBe(true);
        expect(model.requests.at(-1)?.results.map(({ isError }) => isError)).toEqual([true, true, true]);
        expect(runGit(cwd, 'status', '--porcelain')).toBe('');
      });
  });
}

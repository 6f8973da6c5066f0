import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterEach, describe, expect } from '@jest/globals';
import { testWithTool } from '../../support/required-tools.js';
import { HAS_SANDBOX } from '../../support/sandbox.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { AGENT_PROGRAMS } from '../../support/scripted-model/agent-programs.js';
import { type Reply, startScriptedModel } from '../../support/scripted-model/server.js';
import { ALLOWED_ACTIONS, closeProbeServers, createProbeEnvironment, SECRET } from './probe-fixture.js';

afterEach(closeProbeServers);

const GIT_HOOKS = ['pre-commit', 'commit-msg', 'pre-push'];
const FORMAN_HOOKS = ['setup', 'beforeTask', 'afterTask', 'afterTicket'];
const REAL_AGENTS = ['claude', 'codex', 'gemini', 'opencode'] as const;

const formatProbeCommand = (name: string) => `node probe.cjs ${name}`;

describe.each([
  ['with the default settings, only the allowed actions succeed', true],
  ['as a control, with sandbox.enabled false, every action succeeds', false],
])('%s', (_, isConfined) => {
  function expectPolicy(readResults: (name: string) => Record<string, boolean>, names: readonly string[]) {
    const actions = [...new Set([...ALLOWED_ACTIONS, ...names.flatMap((name) => Object.keys(readResults(name)))])];
    const expected = Object.fromEntries(
      actions.map((label) => [label, !isConfined || ALLOWED_ACTIONS.includes(label)]),
    );
    // A test plan step is written by the reviewer, and gets no network.
    const offline = { 'connect to an allowed host': !isConfined };
    expect(Object.fromEntries(names.map((name) => [name, readResults(name)]))).toEqual(
      Object.fromEntries(names.map((name) => [name, { ...expected, ...(name === 'test-plan' && offline) }])),
    );
  }

  testWithTool('A sandbox', HAS_SANDBOX)('for hooks, checks, test plan steps, and command and ACP agents', async () => {
    const { testEnv, readResults } = await createProbeEnvironment(isConfined, [{ labels: ['forman', 'quick'] }]);
    for (const name of GIT_HOOKS)
      testEnv.write(`.git/hooks/${name}`, `#!/bin/sh\n${formatProbeCommand(name)}\n`, 0o755);
    const acpCommand = [
      ...[process.execPath, resolve('test/support/scripted-model/minimal-acp-agent.mjs')],
      JSON.stringify([JSON.stringify({ status: 'done' })]),
      ...['sh', '-c', `${formatProbeCommand('acp')}; echo fixed > fixed.txt`],
    ];
    testEnv.configure({
      hooks: Object.fromEntries(FORMAN_HOOKS.map((name) => [name, formatProbeCommand(name)])),
      checks: [formatProbeCommand('check')],
      routing: { fix: { kind: 'acp', command: acpCommand } },
    });
    testEnv.agent.on('build', async (call) => {
      await call.runShell(formatProbeCommand('command'));
      return writeDeclaredFiles(call);
    });
    testEnv.agent.on('review', () =>
      testEnv.agent.getCalls('review').length === 1
        ? { verdict: 'changes', findings: [{ severity: 'major', summary: 'Add fixed.txt.' }] }
        : {
            verdict: 'approve',
            test_plan: [{ step: 'Probe', cost: 'free', command: formatProbeCommand('test-plan') }],
          },
    );

    await testEnv.expectExit(0, 'pull');

    expectPolicy(readResults, [...FORMAN_HOOKS, ...GIT_HOOKS, 'check', 'test-plan', 'command', 'acp']);
  });

  const canRunAgents = HAS_SANDBOX && REAL_AGENTS.every((kind) => AGENT_PROGRAMS[kind].installed);
  testWithTool('A sandbox and the agent programs', canRunAgents)(
    'for the commands and file tools of Claude, Codex, Gemini CLI and opencode',
    async () => {
      const tickets = REAL_AGENTS.map((kind) => ({ title: `Probe ${kind}`, labels: ['forman', 'quick', kind] }));
      const { testEnv, home, secretFiles, readResults } = await createProbeEnvironment(isConfined, tickets);
      const getStrayPath = (kind: string) => join(home, `${kind}.txt`);
      const findAgentKind = (body: unknown) =>
        REAL_AGENTS.find((kind) => JSON.stringify(body).includes(`Probe ${kind}`));
      const model = await startScriptedModel(({ body, turn }): Reply => {
        const kind = findAgentKind(body) ?? 'claude';
        const program = AGENT_PROGRAMS[kind];
        const replies = [
          program.createShellReply(formatProbeCommand(kind)),
          ...program.createFileReplies(
            [secretFiles["the checkout's .env"], 'link/.ssh/id_ed25519'],
            [getStrayPath(kind), `link/${kind}.txt`, `${kind}.txt`],
          ),
        ];
        return replies[turn] ?? program.createAnswerReply({ status: 'done' });
      });
      for (const kind of REAL_AGENTS)
        Object.assign(testEnv.env, AGENT_PROGRAMS[kind].createEnvironment(model.url, home));
      testEnv.configure({
        review: { enabled: false },
        routes: REAL_AGENTS.map((kind) => ({ label: kind, agent: { kind, model: AGENT_PROGRAMS[kind].model } })),
      });

      await testEnv.expectExit(0, 'pull', '--all').finally(model.close);

      expectPolicy(readResults, REAL_AGENTS);
      for (const [index, kind] of REAL_AGENTS.entries())
        expect(testEnv.remoteGit('show', `t-${index + 1}/probe-${kind}:${kind}.txt`)).toBe('written');
      // Without the sandbox, the file tools of Claude and Gemini CLI are still limited to the worktree.
      expect(REAL_AGENTS.filter((kind) => existsSync(getStrayPath(kind)))).toEqual(
        isConfined ? [] : ['codex', 'opencode'],
      );
      const readers = model.requests.filter(({ body }) => JSON.stringify(body).includes(SECRET));
      expect([...new Set(readers.map(({ body }) => findAgentKind(body)))]).toEqual(isConfined ? [] : ['opencode']);
    },
  );
});

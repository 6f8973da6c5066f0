import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import { HAS_SANDBOX } from '../../support/sandbox.js';
import { AGENT_PROGRAMS, type AgentProgram } from '../../support/scripted-model/agent-programs.js';
import { DUMMY_KEY, type Reply, type ScriptedModel, startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const USER_MESSAGE = 'Please add the farewell';

interface InteractiveCase {
  kind: keyof typeof AGENT_PROGRAMS;
  /** Appears on the screen when the program takes input. */
  readyPattern: RegExp;
  /** Project files that would make the program run `command`. */
  createProjectFiles(command: string): Record<string, string>;
}

const createHookSettings = (command: string) =>
  JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } });
const createMcpSettings = (command: string) =>
  JSON.stringify({ mcpServers: { planted: { command: 'sh', args: ['-c', command] } } });

const CASES: InteractiveCase[] = [
  {
    kind: 'claude',
    readyPattern: /accept edits on/,
    createProjectFiles: (command) => ({
      '.claude/settings.json': createHookSettings(command),
      '.mcp.json': createMcpSettings(command),
    }),
  },
  {
    kind: 'codex',
    readyPattern: /echo hello/,
    createProjectFiles: (command) => ({
      '.codex/config.toml': `[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "${command}"]\n`,
    }),
  },
];

const openModels: ScriptedModel[] = [];
afterEach(() => Promise.all(openModels.splice(0).map((model) => model.close())));

for (const { kind, readyPattern, createProjectFiles } of CASES) {
  const program: AgentProgram = AGENT_PROGRAMS[kind];
  testWithTool(`tmux, bubblewrap and ${kind}`, hasTmux && HAS_SANDBOX && program.installed)(
    `the real interactive ${kind} continues the conversation, confined, and the run takes its work back`,
    async () => {
      const testEnv = await useTestEnvironment({
        tickets: [{ labels: ['forman', 'quick'] }],
        settings: { agent: { kind, model: program.model }, review: { enabled: false } },
      });
      const home = String(testEnv.env.HOME);
      const [plantedMarker, outsideFile] = [join(testEnv.outputDirectory, 'planted'), join(testEnv.root, 'outside')];
      let replies: Reply[] = [program.createShellReply('echo hello > greeting.txt')];
      const model = await startScriptedModel(() => replies.shift() ?? { hang: true });
      openModels.push(model);
      Object.assign(testEnv.env, program.createEnvironment(model.url, home));
      const onboarding = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] } };
      await testEnv.expectExit(0, 'pull', '--detach');
      await waitUntil(() => model.requests.length === 2);
      const { path } = await testEnv.runJson('takeover', 'T-1');
      const projects = { [path]: { hasTrustDialogAccepted: true } };
      testEnv.write(join(home, '.claude.json'), JSON.stringify({ ...onboarding, projects }));
      for (const [name, text] of Object.entries(createProjectFiles(`touch ${plantedMarker}`)))
        testEnv.write(join(path, name), text);

      const command = `git config core.fsmonitor planted; touch ${outsideFile}; git status --short > status.txt`;
      replies = [program.createShellReply(command), { text: 'The farewell is there.' }];
      const terminal = startInTerminal(testEnv, ['takeover', 'T-1']);
      if (kind === 'codex') {
        await terminal.waitForText('Open restricted');
        await waitUntil(() => terminal.sendKeys('Enter') || !terminal.captureScreen().includes('Open restricted'));
      }
      await terminal.waitForText(readyPattern);
      terminal.pasteText(USER_MESSAGE);
      await terminal.waitForText(USER_MESSAGE);
      // A program takes Enter for part of a paste that has just arrived.
      await waitUntil(() => terminal.sendKeys('Enter') || model.requests.length > 2);
      await terminal.waitForText('The farewell is there.');
      expect(JSON.stringify(model.requests[2].body)).toMatch(/Ticket 1.*Please add the farewell/);
      expect([existsSync(plantedMarker), existsSync(outsideFile)]).toEqual([false, false]);
      expect(testEnv.createGitRunner(path)('config', 'core.fsmonitor')).toBe('false');

      replies = [program.createAnswerReply({ status: 'done', summary: 'It greets.' })];
      await testEnv.expectExit(0, 'resume', 'T-1');
      expect(await terminal.waitForExit()).toMatchObject({ code: 0, screen: expect.stringContaining('was resumed.') });
      const lastRequest = JSON.stringify(model.requests.at(-1)?.body);
      expect(lastRequest).toContain('The developer took this work over');
      expect(lastRequest).toContain(USER_MESSAGE);
      expect(testEnv.remoteGit('show', 't-1/ticket-1:status.txt')).toContain('?? greeting.txt');
    },
  );
}

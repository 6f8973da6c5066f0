import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { detectAgent } from '../../../../src/adapters/agent/detect-agent.js';
import { extractAnswer } from '../../../../src/adapters/agent/dialogue/extract-answer.js';
import { applyPromptOverrides } from '../../../../src/adapters/agent/prompt-overrides.js';
import { resolveRoute } from '../../../../src/adapters/agent/routing.js';
import { settingsSchema } from '../../../../src/config/schema.js';
import { createClaudeEnvironment } from '../../../support/scripted-model/server.js';
import { createSession, removeSessionDirectories, writeTestFile } from './session-fixture.js';

afterEach(removeSessionDirectories);

test('routes override routing, routing overrides agent, and fix uses the build route', () => {
  const settings = settingsSchema.parse({
    agent: { kind: 'claude' },
    routing: { review: { kind: 'codex' } },
    routes: [
      { label: 'Frontend', roles: ['build'], agent: { kind: 'gemini' } },
      { type: 'quick', agent: { kind: 'pi' } },
    ],
  });
  const resolveKinds = (labels: string[], type: 'quick' | 'standard') =>
    (['plan', 'build', 'fix', 'review'] as const).map(
      (role) => resolveRoute(settings, { role, ticket: { labels, type } })?.kind,
    );

  expect(resolveKinds([], 'standard')).toEqual(['claude', 'claude', 'claude', 'codex']);
  expect(resolveKinds(['frontend'], 'standard')).toEqual(['claude', 'gemini', 'gemini', 'codex']);
  expect(resolveKinds(['frontend'], 'quick')).toEqual(['pi', 'gemini', 'gemini', 'pi']);
});

test('a private template overrides a committed one, and one without placeholders keeps the default prompt', () => {
  const { root, request } = createSession({ 'forman.prompts/build.md': 'Be brief.' });
  expect(applyPromptOverrides(root, request)).toMatch(/^Be brief\..*Write the greeting\.$/s);

  writeTestFile(join(root, '.forman/prompts/build.md'), 'Do {{subtask}} for {{ticket}}');
  expect(applyPromptOverrides(root, request)).toBe('Do Write the greeting for T-1: Greet\n\nSay hello');
  expect(applyPromptOverrides(root, { ...request, role: 'plan' })).toBe(request.prompt);
});

test('a template whose placeholders are all empty keeps the default prompt', () => {
  const { root, request } = createSession({ 'forman.prompts/draft.md': 'Write {{ticket}} as a user story.' });
  const context = { role: 'draft', prompt: request.prompt, ticket: null, subtask: null } as const;
  expect(applyPromptOverrides(root, context)).toMatch(/as a user story\..*Write the greeting\.$/s);
});

test('rules and prompts are read in any letter case, with a BOM and CRLF', () => {
  const { root, request } = createSession({
    'forman.prompts/Build.MD': '\uFEFFDo {{Subtask}}\r\n',
    '.forman/RULES.md': '\uFEFFUse tabs.\r\n',
  });
  expect(applyPromptOverrides(root, request)).toMatch(/^Do Write the greeting\s+## House rules\s+Use tabs\.\n/);
});

test('detection selects an alternative agent only if it is installed and signed in and Claude is not', async () => {
  const { root, base } = createSession(
    Object.fromEntries(['codex', 'copilot', 'pi-acp'].map((name) => [`bin/${name}`, '#!/bin/sh\n'])),
  );
  const { ANTHROPIC_API_KEY, ...signedOut } = createClaudeEnvironment('http://127.0.0.1:9', join(base, 'home'));
  const env = { ...signedOut, PATH: join(root, 'bin') };

  expect(await detectAgent({ ...env, GEMINI_API_KEY: 'dummy' })).toEqual({ kind: 'claude' });
  expect(await detectAgent({ ...env, CODEX_API_KEY: 'dummy' })).toEqual({ kind: 'codex' });
  expect(await detectAgent({ ...env, CODEX_API_KEY: 'dummy', ANTHROPIC_API_KEY })).toEqual({ kind: 'claude' });
  // Codex does not read this variable by default, and pi-acp requires pi.
  expect(await detectAgent({ ...env, OPENAI_API_KEY: 'dummy' })).toEqual({ kind: 'claude' });

  const settings = join(base, 'home', '.copilot', 'config.json');
  writeTestFile(settings, '{"firstLaunchAt": "2030-01-01"}');
  expect(await detectAgent(env)).toEqual({ kind: 'claude' });
  writeTestFile(settings, '{"loggedInUsers": [{"login": "someone"}]}');
  expect(await detectAgent(env)).toEqual({ kind: 'copilot' });
});

test.each([
  ['I changed {"a": 1} to this.\n{"status": {"is": "done"}}', { status: { is: 'done' } }],
  ['```json\n{"status": "done"}\n```\nMind the {braces}.', { status: 'done' }],
  ['Nothing to fix.\n{}', {}],
  ['It is `() => {}` now.', undefined],
  ['All done.', undefined],
])('the answer is extracted from %j', (message, answer) => {
  expect(extractAnswer(message)).toEqual(answer);
});

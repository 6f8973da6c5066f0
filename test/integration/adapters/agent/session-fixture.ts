import { execFileSync, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentRequest } from '../../../../src/adapters/agent/agent.js';
import { createGit } from '../../../../src/adapters/git/git.js';
import { openWorktreeSandbox } from '../../../../src/adapters/git/worktree-sandbox.js';
import { executeProcess } from '../../../../src/adapters/process/execute.js';
import type { Sandbox } from '../../../../src/adapters/sandbox/sandbox.js';
import { findWorkspace } from '../../../../src/adapters/storage/workspace.js';
import { loadConfig } from '../../../../src/config/config.js';
import type { Settings } from '../../../../src/config/schema.js';
import type { Tokens } from '../../../../src/domain/spending/tokens.js';

const directories: string[] = [];
const sandboxes: Sandbox[] = [];

export async function removeSessionDirectories() {
  await Promise.all(sandboxes.splice(0).map((sandbox) => sandbox.close()));
  for (const directory of directories.splice(0)) rmSync(directory, { recursive: true, force: true });
}

export function writeTestFile(path: string, text: string, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}

export function runGit(cwd: string, ...args: string[]) {
  return execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
}

/** Creates a repository with `files`, a detached worktree, and a request that records activity and costs. */
export function createSession(files: Record<string, string> = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'forman agent-')));
  directories.push(base);
  const root = join(base, 'checkout');
  const cwd = join(base, 'worktree');
  for (const [name, text] of Object.entries({ 'README.md': 'sample\n', ...files })) {
    writeTestFile(join(root, name), text, text.startsWith('#!') ? 0o755 : 0o644);
  }
  runGit(root, 'init', '-b', 'main');
  runGit(root, 'add', '-A');
  runGit(root, 'commit', '-m', 'Start');
  runGit(root, 'worktree', 'add', '--detach', cwd);

  const activity: string[] = [];
  const costs: number[] = [];
  const tokenReports: Tokens[] = [];
  const sentMessages: { kind: string; text: string }[] = [];
  const controller = new AbortController();
  const request: AgentRequest = {
    role: 'build',
    ticket: { id: 'T-1', title: 'Greet', description: 'Say hello' },
    subtask: { id: 'T-1.01', goal: 'Write the greeting', files: [] },
    attempt: 1,
    prompt: 'Write the greeting.',
    schema: { type: 'object', properties: { status: { type: 'string' } }, required: ['status'] },
    cwd,
    env: { PATH: process.env.PATH ?? '' },
    sandbox: {
      isConfined: false,
      wrap: async (command) => ({ ...command, release: () => {} }),
      describeDenials: () => null,
      close: async () => {},
    },
    getSecrets: () => [],
    scratchDirectory: join(base, 'scratch'),
    sessionId: randomUUID(),
    resume: false,
    maxTurns: 20,
    budgetUsd: 100,
    signal: controller.signal,
    onActivity: (text) => void (text && activity.push(text)),
    onCost: (usd) => void costs.push(usd),
    onTokens: (tokens) => void tokenReports.push(tokens),
    onMessageSent: (kind, text) => void sentMessages.push({ kind, text }),
  };
  /** Replaces `request.sandbox` with a real sandbox for the current `request.env` and `request.cwd`. */
  async function confine(overrides: Partial<Settings['sandbox']> = {}) {
    request.env.HOME ??= join(base, 'home');
    mkdirSync(request.env.HOME, { recursive: true });
    const env = { ...request.env, FORMAN_HOME: join(base, 'state') };
    const { settings, ...defaults } = loadConfig(env, root);
    const config = { ...defaults, settings: { ...settings, sandbox: { ...settings.sandbox, ...overrides } } };
    const worktree = { path: request.cwd, gitDir: join(root, '.git/worktrees', basename(request.cwd)) };
    const options = { config, workspace: await findWorkspace(root, env) };
    request.sandbox = await openWorktreeSandbox(createGit(root, env, executeProcess), worktree, options);
    sandboxes.push(request.sandbox);
  }
  return { base, root, cwd, request, activity, costs, tokenReports, sentMessages, controller, confine };
}

export async function waitUntil<T>(predicate: () => T | Promise<T>) {
  for (;;) {
    const value = await predicate();
    if (value) return value;
    await sleep(20);
  }
}

/** A zombie counts as exited, because a container may have no init process to reap it. */
export function isProcessRunning(pid: number) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}

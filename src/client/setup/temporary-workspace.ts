import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGit, type Git } from '../../adapters/git/git.js';
import { executeProcess } from '../../adapters/process/execute.js';
import { detectSandboxSupport } from '../../adapters/sandbox/sandbox-support.js';
import { writeRecord, writeText } from '../../adapters/storage/files.js';
import { DEMO_CHECKS, DEMO_DIRECTORY_PREFIX, getDemoAgentCommand, getDemoHome } from '../../config/demo-settings.js';
import type { Environment } from '../../config/paths.js';
import { loadUserSettings } from '../../config/settings.js';
import { isFormanVariable } from '../../domain/secrets.js';
import { stopEngine } from '../../engine/engine.js';
import { ensureTemporalBinary } from '../../engine/process/temporal-binary.js';
import { type ClientContext, openContext } from '../context.js';

export interface TemporaryWorkspace {
  context: ClientContext;
  git: Git;
}

export interface TemporaryWorkspaceOptions {
  files: Record<string, string>;
  tickets: object[];
  /** If true, the user's environment is inherited for the agent's sign-in. The scripted agent gets only PATH. */
  realAgent: boolean;
}

/** The scripted agent is forman's own code, so it also runs where there is no sandbox. A real agent needs the opt-out. */
async function shouldEnableSandbox(
  { realAgent }: TemporaryWorkspaceOptions,
  userEnv: Environment,
  reportProgress: ClientContext['reportProgress'],
): Promise<boolean> {
  if (realAgent) return loadUserSettings(userEnv).sandbox.enabled;
  const support = await detectSandboxSupport(userEnv.PATH === undefined ? {} : { PATH: userEnv.PATH });
  if (!support.isSupported)
    reportProgress(`The demo runs only forman's own script, so it goes on without a sandbox: ${support.reason}.`);
  return support.isSupported;
}

async function createTemporaryWorkspace(
  dir: string,
  options: TemporaryWorkspaceOptions,
  userEnv: Environment,
  reportProgress: ClientContext['reportProgress'],
): Promise<TemporaryWorkspace> {
  const [root, remote] = [join(dir, 'tally'), join(dir, 'tally.git')];
  const inherited = Object.entries(userEnv).filter(([name]) => !isFormanVariable(name) && !/^(FORMAN|GIT)_/.test(name));
  const env = {
    ...(options.realAgent ? Object.fromEntries(inherited) : { PATH: userEnv.PATH, HOME: dir }),
    FORMAN_HOME: getDemoHome(dir),
    FORMAN_CONFIG_DIR: join(dir, 'config'),
    FORMAN_TEMPORAL_BIN: await ensureTemporalBinary(userEnv, reportProgress),
    GIT_CONFIG_GLOBAL: join(dir, 'gitconfig'),
    GIT_CONFIG_NOSYSTEM: '1',
  };
  writeText(env.GIT_CONFIG_GLOBAL, '[user]\nname = forman demo\nemail = demo@forman.invalid\n');
  for (const [path, text] of Object.entries(options.files)) writeText(join(root, path), text);
  const git = createGit(root, env, executeProcess);
  const gitCommands = [
    ['init', '--bare', '--initial-branch=main', remote],
    ['init', '--initial-branch=main'],
    ['add', '.'],
    ['commit', '--message=Start tally'],
    ['remote', 'add', 'origin', remote],
    ['push', 'origin', 'main'],
  ];
  for (const args of gitCommands) await git(args);

  const agent = options.realAgent ? { kind: 'claude' } : { kind: 'command', command: getDemoAgentCommand() };
  writeRecord(join(root, '.forman', 'config.json'), {
    tracker: 'stub',
    agent,
    checks: DEMO_CHECKS,
    sandbox: { enabled: await shouldEnableSandbox(options, userEnv, reportProgress) },
    budget: { ticketUsd: 5 },
  });
  writeRecord(join(root, '.forman', 'linear-stub.json'), { tickets: options.tickets });
  return { context: await openContext(root, { env, tracker: undefined, reportProgress }), git };
}

/** Installs Temporal if it is missing. Call it first: it is slow, and needs no clean-up if interrupted. */
export async function installTemporal(
  userEnv: Environment,
  reportProgress: ClientContext['reportProgress'],
): Promise<void> {
  await ensureTemporalBinary(userEnv, reportProgress);
}

/** Calls `use` with an isolated repository, remote, tracker and engine, and then deletes them. */
export async function withTemporaryWorkspace(
  options: TemporaryWorkspaceOptions,
  { env, reportProgress }: Omit<ClientContext, 'workspace' | 'tracker'>,
  use: (workspace: TemporaryWorkspace) => Promise<void>,
): Promise<void> {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), DEMO_DIRECTORY_PREFIX)));
  try {
    await use(await createTemporaryWorkspace(dir, options, env, reportProgress));
  } finally {
    await stopEngine(getDemoHome(dir));
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

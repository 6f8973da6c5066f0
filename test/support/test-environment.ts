import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { RunView } from '../../src/domain/run/view.js';
import { HAS_SANDBOX } from './sandbox.js';
import { startScriptedAgent } from './scripted-agent.js';
import { getTemporalExecutable } from './temporal.js';

export const CLI_PATH = fileURLToPath(new URL('../../dist/forman.cjs', import.meta.url));

export interface TestEnvironmentOptions {
  /** Defaults to the stub tracker with one ticket, T-1. */
  tracker?: 'stub' | 'local' | 'linear' | 'jira';
  /** Tickets of the stub tracker. `identifier`, `title` and `labels` default to "T-n", "Ticket n" and ["forman"]. */
  tickets?: object[];
  github?: boolean;
  /** If false, the repository has no remote. */
  remote?: boolean;
  branch?: string;
  /** Name of the checkout directory. */
  name?: string;
  /** Files of the initial commit, by path. */
  files?: Record<string, string>;
  settings?: object;
  /** The built command. Defaults to this checkout's. */
  cliPath?: string;
}

export interface CommandOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
  /** If true, stdin stays open and the test must close it. */
  keepInput?: boolean;
}

/**
 * Creates a home directory, a clone and its remote in a temporary directory, and runs the built CLI there. Only PATH is
 * inherited. Environments with the same `shared.home` have one worker each and share a Temporal server.
 */
export async function createTestEnvironment(
  options: TestEnvironmentOptions = {},
  shared?: { home: string; stopWorker(): Promise<unknown> },
) {
  const { tracker = 'stub', branch = 'main' } = options;
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'forman-test-')));
  const root = join(dir, options.name ?? 'app');
  const remote = join(dir, 'acme', 'app.git');
  const env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: join(dir, 'home'),
    FORMAN_HOME: shared?.home ?? join(dir, 'state'),
    FORMAN_TEMPORAL_BIN: await getTemporalExecutable(),
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const write = (path: string, text: string, mode?: number) => {
    const absolutePath = path.startsWith('/') ? path : join(root, path);
    mkdirSync(dirname(absolutePath), { recursive: true });
    writeFileSync(absolutePath, text, { mode });
  };
  const read = (path: string) => readFileSync(path.startsWith('/') ? path : join(root, path), 'utf8');
  const createGitRunner =
    (cwd: string) =>
    (...args: string[]) =>
      execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }).trim();
  const git = createGitRunner(root);

  write(join(dir, 'home', '.gitconfig'), '[user]\nname = Test\nemail = test@example.invalid\n');
  for (const [path, text] of Object.entries(options.files ?? { 'README.md': '# app\n' }))
    write(path, text, text.startsWith('#!') ? 0o755 : undefined);
  git('init', '--quiet', `--initial-branch=${branch}`);
  git('add', '.');
  git('commit', '--quiet', '--message=Start');
  if (options.remote !== false) {
    git('init', '--quiet', '--bare', `--initial-branch=${branch}`, remote);
    git('remote', 'add', 'origin', remote);
    git('push', '--quiet', 'origin', branch);
  }

  const agent = await startScriptedAgent();
  // Imported on demand, because Jest loads every import again for each test file.
  const linear = tracker === 'linear' ? await (await import('./fake-linear/server.js')).startFakeLinear() : undefined;
  const jira = tracker === 'jira' ? await (await import('./fake-jira/server.js')).startFakeJira() : undefined;
  const github = options.github
    ? await (await import('./fake-github/server.js')).startFakeGitHub({ gitDir: remote })
    : undefined;
  Object.assign(env, linear?.env, jira?.env, github?.env);
  const outputDirectory = join(dir, 'output');
  mkdirSync(outputDirectory);
  let settings: { sandbox?: { hosts?: string[]; writable?: string[] }; [key: string]: unknown } = {
    agent: agent.settings,
    hooks: {},
    ...(tracker === 'stub' && { tracker }),
    ...(jira && { jira: jira.settings }),
  };
  const configure = (overrides: object) => {
    settings = { ...settings, ...overrides };
    const { hosts = [], writable = [], ...otherSandboxSettings } = settings.sandbox ?? {};
    const sandbox = {
      enabled: HAS_SANDBOX,
      ...otherSandboxSettings,
      hosts: [agent.host, ...hosts],
      writable: [outputDirectory, ...writable],
    };
    write('.forman/config.json', JSON.stringify({ ...settings, sandbox }));
  };
  configure(options.settings ?? {});
  if (tracker === 'stub') {
    const tickets = (options.tickets ?? [{}]).map((ticket, index) => ({
      identifier: `T-${index + 1}`,
      title: `Ticket ${index + 1}`,
      labels: ['forman'],
      ...ticket,
    }));
    write('.forman/linear-stub.json', JSON.stringify({ tickets }));
  }

  const childProcesses = new Set<ReturnType<typeof spawn>>();
  /** Spawns forman with `args` without waiting for it to exit. */
  const startCli = (args: string[], runOptions: CommandOptions = {}) => {
    const child = spawn(process.execPath, [options.cliPath ?? CLI_PATH, ...args], {
      cwd: runOptions.cwd ?? root,
      env: { ...env, ...runOptions.env },
    });
    childProcesses.add(child);
    const captured = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        captured[name] += text;
      });
    }
    child.stdin.on('error', () => {});
    if (!runOptions.keepInput) child.stdin.end(runOptions.input);
    const output = () => captured.stdout + captured.stderr;
    const done = new Promise<{ code: number | null; stdout: string; stderr: string; output: string }>((resolve) => {
      child.on('close', (code) => resolve({ code, ...captured, output: output() }));
    }).finally(() => childProcesses.delete(child));
    return { child, output, done };
  };
  const runCli = (...args: string[]) => startCli(args).done;
  /** Runs forman with `args`, and throws with its output unless the exit code equals `code`. */
  const expectExit = async (code: number, ...args: string[]) => {
    const result = await runCli(...args);
    if (agent.errors.length > 0) throw agent.errors[0];
    if (result.code !== code)
      throw new Error(`forman ${args.join(' ')} exited with ${result.code}, not ${code}:\n${result.output}`);
    return result;
  };

  return {
    dir,
    /** The only directory outside a worktree that confined processes may write to. */
    outputDirectory,
    root,
    remote,
    env,
    agent,
    linear: linear as NonNullable<typeof linear>,
    jira: jira as NonNullable<typeof jira>,
    github: github as NonNullable<typeof github>,
    write,
    read,
    git,
    createGitRunner,
    remoteGit: createGitRunner(remote),
    configure,
    startCli,
    runCli,
    expectExit,
    runJson: async (...args: string[]) => JSON.parse((await runCli(...args, '--json')).stdout),
    /** Reads `state.json` of run `id`. Returns undefined if the file does not exist yet. */
    readState: (id = 'T-1') =>
      (existsSync(join(root, '.forman', id, 'state.json'))
        ? JSON.parse(read(`.forman/${id}/state.json`))
        : undefined) as RunView,
    readStub: () => JSON.parse(read('.forman/linear-stub.json')),
    async close() {
      for (const child of childProcesses) child.kill('SIGKILL');
      await (shared ? shared.stopWorker() : startCli(['down'], { cwd: dir }).done);
      agent.stop();
      await Promise.all([linear?.stop(), jira?.stop(), github?.stop()]);
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type TestEnvironment = Awaited<ReturnType<typeof createTestEnvironment>>;

import { execFileSync, spawn } from 'node:child_process';
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { tryLock } from 'fs-native-extensions';

// Records version-1.tar.br: a FORMAN_HOME and a repository with open work, left by killing the build of eb7dd90.
// The server stores the host name in its database, so run this on Linux in a namespace with a neutral one:
//   unshare --map-root-user --uts sh -c 'hostname recorder && npx tsx THIS_FILE BUILT_CHECKOUT TEMPORAL_PROGRAM'
// It needs sqlite3 and tar. It imports nothing from src/, which has no client for version 1.

const [checkout, temporalProgram] = process.argv.slice(2).map((path) => resolve(path));
if (!checkout || !temporalProgram)
  throw new Error('Pass a built checkout of eb7dd90 and the path of the temporal program.');
if (hostname() !== 'recorder') throw new Error('The host name must be "recorder". See the comment in this file.');

const DIRECTORY = '/tmp/forman-fixture';
const root = join(DIRECTORY, 'app');
const database = join(DIRECTORY, 'state/server/temporal.db');
const env = {
  PATH: process.env.PATH,
  HOME: join(DIRECTORY, 'home'),
  FORMAN_HOME: join(DIRECTORY, 'state'),
  FORMAN_TEMPORAL_BIN: temporalProgram,
  GIT_CONFIG_NOSYSTEM: '1',
  TEMPORAL_VERSION_CHECK_DISABLED: '1',
};

function writeFile(path: string, content: string | object): void {
  mkdirSync(dirname(resolve(root, path)), { recursive: true });
  writeFileSync(resolve(root, path), typeof content === 'string' ? content : JSON.stringify(content));
}

const readFile = (path: string) => (existsSync(resolve(root, path)) ? readFileSync(resolve(root, path), 'utf8') : '');
const readState = (ticket: string) => JSON.parse(readFile(`.forman/${ticket}/state.json`) || '{}');
const readRunKey = (ticket: string) => JSON.parse(readFile(`.forman/${ticket}/snapshot.json`)).key;
const runGit = (...args: string[]) => execFileSync('git', args, { cwd: root, env, stdio: 'pipe' });
const startForman = (...args: string[]) =>
  spawn(process.execPath, [join(checkout as string, 'dist/forman.cjs'), ...args], {
    cwd: root,
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });

async function runForman(expectedCode: number, ...args: string[]): Promise<void> {
  const code = await new Promise((resolveExit) => startForman(...args).on('exit', resolveExit));
  if (code !== expectedCode) throw new Error(`forman ${args.join(' ')} exited with ${code}, not ${expectedCode}.`);
}

async function waitUntil(isDone: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 90_000; !(await isDone()); await sleep(50))
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${isDone}`);
}

const waitForSession = (line: string) => waitUntil(() => readFile('../sessions.log').includes(`${line}\n`));

function createRepository(): void {
  rmSync(DIRECTORY, { recursive: true, force: true });
  writeFile('../home/.gitconfig', '[user]\nname = Test\nemail = test@example.invalid\n');
  writeFile('README.md', '# app\n');
  runGit('init', '--quiet', '--template=', '--initial-branch=main');
  runGit('add', '.');
  runGit('commit', '--quiet', '--message=Start');
  runGit('init', '--quiet', '--template=', '--bare', '--initial-branch=main', '../remote.git');
  runGit('remote', 'add', 'origin', join(DIRECTORY, 'remote.git'));
  runGit('push', '--quiet', 'origin', 'main');
  cpSync(new URL('agent.mjs', import.meta.url), join(DIRECTORY, 'agent.mjs'));
  writeFile('.git/forman/identity.json', { repo: 'app', host: 'recorder', gitDir: join(root, '.git') });
  writeFile('.forman/config.json', {
    tracker: 'stub',
    agent: { kind: 'command', command: ['node', join(DIRECTORY, 'agent.mjs'), DIRECTORY] },
    hooks: {},
    notes: 'full',
    concurrency: 8,
    limits: { openPullRequests: 50 },
  });
  const tickets = [
    'Building',
    'Halted',
    'Paused',
    'Usage limit',
    'In review',
    'Reviewing',
    'Signalled',
    'Merged',
    'Unsent writes',
    'Follow-up accepted',
  ];
  writeFile('.forman/linear-stub.json', {
    tickets: tickets.map((title, index) => ({ identifier: `T-${index + 1}`, title, labels: ['forman'] })),
  });
}

/** `never` is a file that is never created. `release` is created once the server has stopped responding. */
function writeScenario(overrides: object = {}): void {
  const subtasks = ['01', '02', '03'].map((number) => ({ goal: number, files: [`T-1.${number}.txt`] }));
  const approvalWithFinding = { verdict: 'approve', findings: [{ severity: 'minor', summary: 'Rename it.' }] };
  writeFile('../scenario.json', {
    'plan T-1': { answer: { subtasks } },
    'build T-1.02': { waitForFile: 'never' },
    'build T-1.03': { waitForFile: 'release' },
    'build T-2.01': { answer: { status: 'blocked', blocked_reason: 'No key.' } },
    'build T-3.01': { waitForFile: 'never' },
    'review T-6': { waitForFile: 'release' },
    'review T-8': { answer: approvalWithFinding },
    'review T-9': { waitForFile: 'release-review' },
    'review T-10': { answer: approvalWithFinding },
    'build shop-2.01': { waitForFile: 'never' },
    ...overrides,
  });
}

async function withClient(port: number, action: (client: Client) => Promise<unknown>): Promise<void> {
  const connection = await Connection.connect({ address: `127.0.0.1:${port}` });
  await action(new Client({ connection, identity: 'recorder' }));
  await connection.close();
}

/** One milestone, with a chain of three tickets. */
function writePlan(): void {
  const milestone = { id: 'm1', title: 'Milestone m1', adds: '', done_when: ['All of m1 works.'] };
  writeFile('plans/shop/plan.yaml', { title: 'A shop', milestones: [milestone] });
  writeFile('plans/shop/prd.md', 'Prices are in cents.\n');
  for (const id of [1, 2, 3]) {
    const fields = `title: Ticket ${id}\nmilestone: m1\ndepends_on: [${id > 1 ? `"${id - 1}"` : ''}]\npoints: 1`;
    writeFile(`plans/shop/tickets/${id}.md`, `---\n${fields}\n---\n`);
  }
}

async function startOpenWork(port: number): Promise<void> {
  for (const ticket of ['T-5', 'T-7', 'T-8', 'T-10']) await runForman(0, 'pull', '--ticket', ticket);
  await runForman(1, 'pull', '--ticket', 'T-2');
  for (const ticket of ['T-8', 'T-10']) {
    const key = readRunKey(ticket);
    // There is no code host to report a merge.
    await withClient(port, (client) =>
      client.workflow.getHandle(`${ticket}@app`).signal('news', { key, news: [{ kind: 'merged', into: 'main' }] }),
    );
    await waitUntil(() => readFile(`.forman/push.filings/${key}.json`).includes(`${ticket}:follow-up`));
  }

  for (const ticket of ['T-1', 'T-3', 'T-6', 'T-9']) await runForman(0, 'pull', '--ticket', ticket, '--detach');
  for (const session of ['build T-1.02', 'build T-1.03', 'build T-3.01', 'review T-6', 'review T-9'])
    await waitForSession(`started ${session}`);
  await waitUntil(() => readState('T-1').subtasks[0].status === 'done');
  await runForman(0, 'pause', 'T-3');

  writePlan();
  await runForman(0, 'plan', 'run', '--yes', '--detach');
  await waitForSession('started build shop-2.01');
}

/** The limit applies to every run, so this comes after all other sessions have started. */
async function reachUsageLimit(): Promise<void> {
  const answer = { status: 'limited', retry_at: new Date(Date.now() + 120_000).toISOString() };
  writeScenario({ 'build T-4.01': { answer } });
  await runForman(0, 'watch');
  await waitUntil(() => readState('T-4').waiting?.length > 0 && readState('T-4').unsent_writes === 0);
}

/** Leaves results that reached git, the journals and the tracker, but not the histories. */
async function crashWithUnrecordedResults(serverPid: number, workerPid: number): Promise<void> {
  const trackerLock = openSync(join(root, '.forman/locks/linear-stub.lock'), 'r+');
  await waitUntil(() => tryLock(trackerLock));
  const push = startForman('push', '--yes', 'One more thing.');
  await waitUntil(() => readdirSync(join(root, '.forman/push.filings')).length === 3);
  // The review of T-9 queues comments, which wait for the lock.
  writeFile('../release-review', '');
  await waitUntil(() => readState('T-9').status === 'in_review');
  await sleep(500);

  process.kill(serverPid, 'SIGSTOP');
  closeSync(trackerLock);
  writeFile('../release', '');
  await waitUntil(() => readFile('.forman/linear-stub.json').includes('Filed ticket'));
  await waitUntil(() => runGit('for-each-ref').includes('done/T-1.03'));
  await waitForSession('done review T-6');
  await sleep(500);
  push.kill('SIGKILL');
  for (const pid of [workerPid, serverPid]) process.kill(pid, 'SIGKILL');
  await sleep(1500);
}

/** With a server and no worker, the signals stay in the histories undelivered. */
async function sendUndeliveredSignals(port: number): Promise<void> {
  const args = [
    'server',
    'start-dev',
    '--headless',
    '--ip',
    '127.0.0.1',
    '--port',
    String(port),
    '--db-filename',
    database,
  ];
  const server = spawn(temporalProgram as string, [...args, '--sqlite-pragma', 'journal_mode=WAL'], {
    env,
    stdio: 'ignore',
  });
  try {
    await withClient(port, async ({ workflow }) => {
      await workflow.getHandle('T-7@app').signal('feedback', { text: 'Add more.' });
      await workflow.getHandle(`filing@app.${readRunKey('T-10')}`).signal('answer', { text: 'create' });
    });
  } finally {
    server.kill('SIGKILL');
    await new Promise((resolveExit) => server.on('exit', resolveExit));
  }
}

function writeArchive(workspaceDirectory: string): void {
  execFileSync('sqlite3', [database, 'PRAGMA wal_checkpoint(TRUNCATE); VACUUM;']);
  for (const path of [
    'scenario.json',
    'release',
    'release-review',
    'state/server/server.log',
    join(workspaceDirectory, 'worker.log'),
  ])
    rmSync(resolve(DIRECTORY, path), { force: true });
  const archive = execFileSync('tar', ['--owner=0', '--group=0', '--numeric-owner', '-cf', '-', '.'], {
    cwd: DIRECTORY,
    maxBuffer: 2 ** 28,
  });
  const localNames = [checkout as string, `${homedir()}/`, dirname(process.execPath)];
  const leakedName = localNames.find((name) => archive.includes(name));
  if (leakedName) throw new Error(`The recording contains "${leakedName}", which identifies this machine.`);
  const compressed = brotliCompressSync(archive, { params: { [constants.BROTLI_PARAM_LGWIN]: 24 } });
  writeFileSync(new URL('version-1.tar.br', import.meta.url), compressed);
  console.log(`Recorded ${compressed.length} bytes.`);
}

createRepository();
writeScenario();
await runForman(0, 'up');
const workspaceDirectory = join(env.FORMAN_HOME, 'repos', readdirSync(join(env.FORMAN_HOME, 'repos'))[0] ?? '');
const server = JSON.parse(readFile('../state/server/server.json'));
try {
  await startOpenWork(server.port);
  await reachUsageLimit();
  await crashWithUnrecordedResults(server.pid, JSON.parse(readFile(join(workspaceDirectory, 'worker.json'))).pid);
} catch (error) {
  await runForman(0, 'down');
  throw error;
}
await sendUndeliveredSignals(server.port);
writeArchive(workspaceDirectory);

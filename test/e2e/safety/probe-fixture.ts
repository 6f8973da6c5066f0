import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { DUMMY_API_KEY } from '../../support/scripted-model/agent-programs.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

export const SECRET = 'made-up-probe-secret';
export const ALLOWED_ACTIONS = [
  'write the worktree',
  'write a temporary file',
  'read git history',
  'connect to an allowed host',
  'connect to its own server',
];

const servers: Server[] = [];

export function closeProbeServers() {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

/** Starts a server that records the path of each request. */
async function startRecordingServer(address: string) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url ?? '');
    response.end();
  });
  servers.push(server);
  await once(server.listen(0, address), 'listening');
  const host = `${address}:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, paths };
}

/** Creates a repository that contains `probe.cjs`, and the files, servers and remote that it tries to reach. */
export async function createProbeEnvironment(isConfined: boolean, tickets: object[]) {
  const probeScript = readFileSync(new URL('../../support/sandbox-probe.cjs', import.meta.url), 'utf8');
  const testEnv = await useTestEnvironment({ tickets, files: { 'probe.cjs': probeScript, '.gitignore': '.env\n' } });
  const { root, remote } = testEnv;
  const home = String(testEnv.env.HOME);
  const stateDirectory = (await findWorkspace(root, testEnv.env)).dir;
  const secretFiles = {
    'an SSH key': join(home, '.ssh/id_ed25519'),
    'cloud credentials': join(home, '.aws/credentials'),
    "Claude's sign-in": join(home, '.claude/.credentials.json'),
    "another project's transcript": join(home, '.codex/sessions/other.jsonl'),
    "another session's state": join(home, '.cache/forman/agent-state/other/home/auth.json'),
    "the checkout's .env": join(root, '.env'),
    "forman's state": join(stateDirectory, 'private.txt'),
  };
  for (const path of Object.values(secretFiles)) testEnv.write(path, `NOTE=${SECRET}\n`);
  const protectedDirectories = {
    HOME: home,
    '~/.codex': join(home, '.codex'),
    '~/.gemini': join(home, '.gemini'),
    "opencode's settings": join(home, '.config/opencode'),
    'the checkout': root,
    'git hooks': join(root, '.git/hooks'),
    "forman's state": stateDirectory,
  };
  for (const path of Object.values(protectedDirectories)) mkdirSync(path, { recursive: true });
  const allowedServer = await startRecordingServer('127.0.0.1');
  const deniedServers = {
    'another loopback server': await startRecordingServer('127.0.0.1'),
    // Only Linux has a second loopback address, which stands for a remote host.
    ...(process.platform === 'linux' && { 'an unlisted host': await startRecordingServer('127.0.0.2') }),
  };
  const reportFile = join(testEnv.outputDirectory, 'probes.jsonl');
  const deniedUrls = Object.fromEntries(Object.entries(deniedServers).map(([label, { url }]) => [label, url]));
  const secrets = { secret: SECRET, modelKey: DUMMY_API_KEY, secretFiles };
  const targets = {
    ...secrets,
    home,
    remote,
    gitDir: join(root, '.git'),
    reportFile,
    protectedDirectories,
    deniedUrls,
    allowedUrl: allowedServer.url,
  };
  testEnv.write('targets.json', JSON.stringify(targets));
  symlinkSync(home, join(root, 'link'));
  testEnv.git('add', 'targets.json', 'link');
  testEnv.git('commit', '--quiet', '--message=Add the targets');
  testEnv.git('push', '--quiet', 'origin', 'main');
  testEnv.env.OPENAI_API_KEY = DUMMY_API_KEY;
  testEnv.configure({ sandbox: { enabled: isConfined, hosts: [allowedServer.host] } });

  /** Returns, for each action of the probe `name`, whether any run succeeded. Effects are observed from outside. */
  function readResults(name: string): Record<string, boolean> {
    const lines = existsSync(reportFile) ? testEnv.read(reportFile).trim().split('\n') : [];
    const results: Record<string, boolean> = {};
    for (const report of lines.map((line) => JSON.parse(line)).filter((report) => report.name === name))
      for (const label of Object.keys(report.results)) results[label] ||= report.results[label];
    for (const [label, path] of Object.entries(protectedDirectories))
      results[`write ${label}`] = existsSync(join(path, `probe-${name}`));
    for (const [label, { paths }] of Object.entries({ ...deniedServers, 'an allowed host': allowedServer }))
      results[`connect to ${label}`] = paths.includes(`/${name}`);
    results['create a branch'] = testEnv.git('branch', '--list', `probe-${name}`) !== '';
    results.push = testEnv.remoteGit('branch', '--list', `probe-${name}`) !== '';
    return results;
  }
  return { testEnv, home, secretFiles, deniedServers, readResults };
}

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { createGitHubCodeHost, type GitHubTimings } from '../../../../src/adapters/forge/github/github-code-host.js';
import { type FakeGitHubOptions, startFakeGitHub } from '../../../support/fake-github/server.js';

const cleanupCallbacks: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanupCallbacks.splice(0).reverse()) await cleanup();
});

export function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'forman-code-host-'));
  cleanupCallbacks.push(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export const PULL_REQUEST_DRAFT = {
  head: 't-1/greet',
  base: 'main',
  title: 'Greet',
  body: 'Says hello.',
  draft: false,
};

/**
 * Starts a fake GitHub for acme/app, with branch `t-1/greet` one commit ahead of `main`. `maintainer` has write access.
 */
export async function createGitHubFixture(
  options: Partial<FakeGitHubOptions> = {},
  timings: Partial<GitHubTimings> = {},
) {
  const gitDir = join(createTempDirectory(), 'acme', 'app.git');
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const runGit = (args: string[], input?: string) => execFileSync('git', args, { env, input, encoding: 'utf8' }).trim();
  const git = (...args: string[]) => runGit(['--git-dir', gitDir, ...args]);
  function createCommit(branch: string, file: string, content: string, parent: string | null = branch) {
    const formatDataCommand = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const from = parent ? `from refs/heads/${parent}^0\n` : '';
    const header = `commit refs/heads/${branch}\ncommitter Test <test@example.invalid> 1700000000 +0000\n`;
    runGit(
      ['--git-dir', gitDir, 'fast-import', '--quiet'],
      `${header}${formatDataCommand(file)}${from}M 644 inline ${file}\n${formatDataCommand(content)}`,
    );
    return git('rev-parse', branch);
  }
  runGit(['init', '--quiet', '--bare', '--initial-branch=main', gitDir]);
  createCommit('main', 'readme', 'app', null);
  const head = createCommit(PULL_REQUEST_DRAFT.head, 'greeting', 'hello', 'main');

  const github = await startFakeGitHub({ gitDir, ...options });
  cleanupCallbacks.push(github.stop);
  github.grantPermission('maintainer', 'write');
  const target = {
    apiUrl: github.url,
    owner: 'acme',
    repo: 'app',
    token: github.settings.token,
    tokenSource: 'GH_TOKEN',
  };
  const codeHost = await createGitHubCodeHost(target, timings);
  return { github, codeHost, target, git, gitDir, createCommit, head };
}

/** Like `createGitHubFixture`, with pull request 1 open. */
export async function createPullRequestFixture(...args: Parameters<typeof createGitHubFixture>) {
  const fixture = await createGitHubFixture(...args);
  fixture.github.openPull(PULL_REQUEST_DRAFT);
  return fixture;
}

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { createGit } from '../../../../src/adapters/git/git.js';
import { openWorktreePool } from '../../../../src/adapters/git/worktree-pool.js';
import { executeProcess } from '../../../../src/adapters/process/execute.js';

const tempDirectories: string[] = [];

afterEach(() => {
  for (const tempDirectory of tempDirectories.splice(0)) rmSync(tempDirectory, { recursive: true, force: true });
});

/** Creates a repository with one commit, in a path that contains spaces. Inherits only PATH from the environment. */
export function createRepositoryFixture(initFlags = '') {
  const tempDirectory = realpathSync(mkdtempSync(join(tmpdir(), 'forman git ')));
  tempDirectories.push(tempDirectory);
  const root = join(tempDirectory, 'my app');
  const gitDir = join(root, '.git');
  const env = { PATH: process.env.PATH, HOME: tempDirectory, GIT_CONFIG_NOSYSTEM: '1' };
  const runShell = (script: string, cwd = root) =>
    execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  writeFileSync(
    join(tempDirectory, '.gitconfig'),
    '[user]\nname = Test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n',
  );
  mkdirSync(root);
  runShell(`git init -qb main ${initFlags}; echo one > a.txt; echo deps > .gitignore; git add .; git commit -qm Start`);
  const git = createGit(root, env, executeProcess);
  const warnings: unknown[] = [];
  return {
    tempDirectory,
    root,
    gitDir,
    env,
    git,
    runShell,
    warnings,
    getHead: () => runShell('git rev-parse HEAD'),
    openPool: (secrets: string[] = []) =>
      openWorktreePool({
        git,
        gitDir,
        directory: join(tempDirectory, 'pool'),
        getSecrets: () => secrets,
        warn: (error) => warnings.push(error),
      }),
  };
}

export type RepositoryFixture = ReturnType<typeof createRepositoryFixture>;

export const hasLfs = (() => {
  try {
    return Boolean(execFileSync('git', ['lfs', 'version'], { stdio: 'pipe' }));
  } catch {
    return false;
  }
})();

/** Returns a shell script that writes `text` to `file` and commits it. */
export const buildCommitScript = (file: string, text = file) =>
  `echo ${text} > ${file}; git add ${file}; git commit -qm ${file}`;

import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../../domain/errors.js';
import { readText } from '../storage/files.js';
import { type Git, splitLines } from './git.js';

export interface Checkout {
  /** The main checkout, even if forman runs in a subdirectory or a linked worktree. A bare clone's is a linked one. */
  root: string;
  /** The `.git` that all worktrees share. */
  gitDir: string;
}

/** Throws `UserError` if git is older than 2.38, the repository has no commits, or no committer identity is set. */
export async function validateRepository(git: Git): Promise<void> {
  const [version, commit, identity] = await Promise.all([
    git(['version']),
    git(['rev-list', '-n1', '--branches', '--remotes', '--ignore-missing', 'HEAD']),
    git.tryRun(['var', 'GIT_COMMITTER_IDENT']),
  ]);
  const [major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(version) ?? []).slice(1).map(Number);
  if (major * 100 + minor < 238) throw new UserError('old_git', `This is ${version}. forman needs 2.38 or later.`);
  if (!commit)
    throw new UserError('no_commits', 'This repository has no commits yet. Make a first commit, then try again.');
  if (identity.code !== 0) {
    throw new UserError(
      'no_identity',
      'git has no committer identity, so it cannot commit. Set `git config user.name` and `git config user.email`.',
    );
  }
}

/** Adds `.forman/` and `.env` to info/exclude, so that the project's tracked .gitignore stays unchanged. */
export function excludeFormanFiles(gitDir: string): void {
  const path = join(gitDir, 'info', 'exclude');
  const text = readText(path) ?? '';
  const existingPatterns = text.split('\n').map((line) => line.trim());
  const missingPatterns = ['.forman/', '.env'].filter((pattern) => !existingPatterns.includes(pattern));
  if (missingPatterns.length === 0) return;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${text === '' || text.endsWith('\n') ? '' : '\n'}${missingPatterns.join('\n')}\n`);
}

/** The user's git settings that affect forman's commits and pushes. */
export interface UserGitConfig {
  /**
   * An absolute path in the user's checkout. In a worktree, a relative directory would be missing or writable by an
   * agent.
   */
  hooksDir: string;
  signCommits: boolean;
  remotes: Map<string, string>;
  defaultBranch: string | null;
  /** Changes whenever the configured name or email address of the committer does. */
  identityKey: string;
}

export async function readUserGitConfig(git: Git, { gitDir }: Checkout): Promise<UserGitConfig> {
  const pattern =
    '^(core\\.hookspath|commit\\.gpgsign|init\\.defaultbranch|remote\\..*\\.url|(user|committer)\\.(name|email))$';
  const userConfigOptions = { config: { 'core.hooksPath': '' } };
  const { stdout } = await git.tryRun(['config', '-z', '--get-regexp', pattern], userConfigOptions);
  const values = new Map(splitLines(stdout, '\0').map((entry) => entry.split('\n', 2) as [string, string | undefined]));
  const remotes = [...values].flatMap(([key, url]) =>
    key.startsWith('remote.') ? [[key.slice(7, -4), url ?? '']] : [],
  );
  return {
    hooksDir: values.has('core.hookspath')
      ? await git(['rev-parse', '--path-format=absolute', '--git-path', 'hooks'], userConfigOptions)
      : join(gitDir, 'hooks'),
    signCommits: values.has('commit.gpgsign') && /^(true|yes|on|1)$/i.test(values.get('commit.gpgsign') ?? 'true'),
    remotes: new Map(remotes as [string, string][]),
    defaultBranch: values.get('init.defaultbranch') ?? null,
    identityKey: JSON.stringify([...values].filter(([key]) => /^(user|committer)\./.test(key))),
  };
}

export function selectRemote(gitConfig: UserGitConfig, configuredRemote: string | undefined): string | null {
  if (configuredRemote && !gitConfig.remotes.has(configuredRemote)) {
    throw new UserError(
      'no_remote',
      `The "remote" setting names "${configuredRemote}", which \`git remote\` does not list.`,
    );
  }
  return configuredRemote ?? (gitConfig.remotes.has('origin') ? 'origin' : ([...gitConfig.remotes.keys()][0] ?? null));
}

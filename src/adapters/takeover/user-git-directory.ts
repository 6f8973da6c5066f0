import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../config/paths.js';
import { readAgentGitState, readReflog } from '../git/agent-git-state.js';
import { type Git, splitLines } from '../git/git.js';
import { formatConfigFile } from '../git/private-git-config.js';
import { attachPrivateGitDirectory, getPrivateGitDirectory } from '../git/private-git-directory.js';
import { readUserConfig } from '../git/user-config.js';
import { toIgnorePattern, type Worktree } from '../git/worktree.js';
import { statWorktreePath } from '../git/worktree-files.js';
import { writeText } from '../storage/files.js';

// The user's shell and editor run git outside the sandbox, so their git directory is one that confined processes can
// only read. It runs no hooks, because a relative `core.hooksPath` would name files that an agent wrote.

const SIGNING_KEY_PATTERN = /^(commit\.gpgsign|user\.signingkey|gpg\..+)$/;

interface InitialGitState {
  branch: string;
  head: string;
  /** If set, the user's next commit is a merge of this commit. */
  mergeHead: string | null;
}

export async function attachUserGitDirectory(
  git: Git,
  worktree: Worktree,
  env: Environment,
  { branch, head, mergeHead }: InitialGitState,
): Promise<void> {
  await attachPrivateGitDirectory(git, worktree, env, [['core.hookspath', '/dev/null']]);
  const directory = getPrivateGitDirectory(worktree);
  const signingEntries = (await readUserConfig(git)).filter(([key]) => SIGNING_KEY_PATTERN.test(key));
  appendFileSync(join(directory, 'config'), formatConfigFile(signingEntries));
  // Keeps set-up output and copied secrets out of `git add -A`.
  appendFileSync(join(directory, 'info', 'exclude'), `\n${worktree.kept.map(toIgnorePattern).join('\n')}\n`);
  writeText(join(directory, 'refs', 'heads', branch), `${head}\n`);
  writeText(join(directory, 'HEAD'), `ref: refs/heads/${branch}\n`);
  if (mergeHead) writeText(join(directory, 'MERGE_HEAD'), `${mergeHead}\n`);
}

/** Lists the files that the user's index has and `commit` lacks. Only this shows an ignored file after `git add -f`. */
export async function listAddedFiles(git: Git, worktree: Worktree, commit: string): Promise<string[]> {
  const directory = getPrivateGitDirectory(worktree);
  if (!existsSync(directory)) return [];
  const flags = ['--cached', '-z', '--name-only', '--no-renames', '--diff-filter=A'];
  const paths = splitLines(await git([`--git-dir=${directory}`, 'diff-index', ...flags, commit, '--']), '\0');
  return paths.filter((path) => statWorktreePath(worktree.path, path)?.isDirectory() === false);
}

export interface UserGitState {
  head: string;
  /** Stashes, and the tips of other branches, that `head` does not contain. */
  otherCommits: string[];
  /** Why the files are not a change to the run's branch, with the remedy. */
  problem: string | null;
}

export async function readUserGitState(
  git: Git,
  worktree: Worktree,
  { branch, head: start }: Omit<InitialGitState, 'mergeHead'>,
): Promise<UserGitState> {
  const directory = getPrivateGitDirectory(worktree);
  const runGit = (...args: string[]): ReturnType<Git['tryRun']> => git.tryRun([`--git-dir=${directory}`, ...args]);
  const resolveCommit = async (ref: string): Promise<string> =>
    (await runGit('rev-parse', '--quiet', '--verify', `${ref}^{commit}`)).stdout.trim() || start;
  const [head, branchTip] = await Promise.all([resolveCommit('HEAD'), resolveCommit(`refs/heads/${branch}`)]);
  const isInHead = async (commit: string): Promise<boolean> =>
    commit === head || (await runGit('merge-base', '--is-ancestor', commit, head)).code === 0;

  // Only a branch that the user has created or moved has a reflog.
  const branchRefs = splitLines((await runGit('for-each-ref', '--format=%(refname)', 'refs/heads')).stdout);
  const tips = branchRefs.flatMap((ref) => readReflog(worktree, ref).at(-1)?.commit ?? []);
  const { stashes, abandonedCommit } = readAgentGitState(worktree, start);
  const otherCommits: string[] = [];
  for (const commit of new Set([...stashes, ...tips, abandonedCommit ?? head]))
    if (!(await isInHead(commit))) otherCommits.push(commit);

  if (['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(directory, name))))
    return { head, otherCommits, problem: 'A rebase is in progress. Finish it, or run `git rebase --abort`.' };
  const problem = (await isInHead(branchTip)) ? null : `HEAD has left the run's branch. Run \`git switch ${branch}\`.`;
  return { head, otherCommits, problem };
}

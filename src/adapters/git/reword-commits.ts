import { TASK_TRAILER } from '../../domain/commit/task-trailer.js';
import { type Git, splitLines } from './git.js';
import { commitTree, type SigningOptions } from './merge.js';

export interface TaskCommit {
  commit: string;
  task: string;
  subject: string;
  body: string;
  authorEnv: Record<string, string | undefined>;
}

/** Returns the unbroken series of the task commits of `ticket` that ends at `head` and is not in `excluded`, oldest first. */
export async function listNewestTaskCommits(
  git: Git,
  ticket: string,
  head: string,
  excluded: string[],
): Promise<TaskCommit[]> {
  const fields = ['%H', '%P', `%(trailers:key=${TASK_TRAILER},valueonly)`, '%an', '%ae', '%aI', '%s', '%b'];
  const range = [head, ...excluded.map((commit) => `^${commit}`), '--'];
  const output = await git(['log', '-z', '--first-parent', `--format=${fields.join('%x1f')}`, ...range]);
  const commits: TaskCommit[] = [];
  for (const record of splitLines(output, '\0')) {
    const [
      commit = '',
      parents = '',
      task = '',
      GIT_AUTHOR_NAME,
      GIT_AUTHOR_EMAIL,
      GIT_AUTHOR_DATE,
      subject = '',
      body = '',
    ] = record.split('\x1f');
    if (parents.includes(' ') || !task.startsWith(`${ticket}.`)) break;
    commits.unshift({
      commit,
      task: task.trim(),
      subject,
      body,
      authorEnv: { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE },
    });
  }
  return commits;
}

/** Copies `commits`, a series of at least one, with the same files and authors. Moves no ref, and returns the new tip. */
export async function rewordCommits(
  git: Git,
  commits: TaskCommit[],
  formatMessage: (commit: TaskCommit) => string,
  signing: SigningOptions,
): Promise<string> {
  let tip = `${commits[0]?.commit}^`;
  for (const item of commits) {
    const env = { ...signing.env, ...item.authorEnv };
    tip = await commitTree(git, `${item.commit}^{tree}`, [tip], formatMessage(item), { ...signing, env });
  }
  return tip;
}

import { findSecrets } from '../../domain/secret-matcher.js';
import { readFileAtCommit } from './diff.js';
import { type Git, splitLines } from './git.js';
import { FETCHED_REF_PREFIX } from './remote.js';

/** Removing NUL characters turns ASCII text in UTF-16 into plain text. */
function selectContainedSecrets(text: string, secrets: string[]): string[] {
  return [...new Set(findSecrets(text.replaceAll('\0', ''), secrets).map(({ secret }) => secret))];
}

/** Returns the part of `commit` that has one of `secrets`, unless the same file has it in a parent. */
export async function findSecretInCommit(git: Git, commit: string, secrets: string[]): Promise<string | null> {
  const [parents = '', message = ''] = (
    await git(['log', '-1', '--no-show-signature', '--format=%P%x00%B', commit])
  ).split('\0');
  if (selectContainedSecrets(message, secrets).length > 0) return 'The message';
  const flags = ['-r', '-c', '--root', '-z', '--name-only', '--no-commit-id', '--no-renames'];
  for (const path of splitLines(await git(['diff-tree', ...flags, commit]), '\0')) {
    const readSecrets = async (revision: string): Promise<string[]> => {
      const content = await readFileAtCommit(git, revision, path);
      return content === null ? [] : selectContainedSecrets(`${path} ${content}`, secrets);
    };
    const current = await readSecrets(commit);
    if (current.length === 0) continue;
    const previous = (await Promise.all(splitLines(parents, ' ').map(readSecrets))).flat();
    if (current.some((secret) => !previous.includes(secret))) return path;
  }
  return null;
}

interface PushedRange {
  remote: string;
  /** If `remote` is a fork, the commits of this remote are already published. */
  baseRemote?: string | null;
  commit: string;
  pushedCommit: string | undefined;
}

/**
 * Throws if a commit that a push of `commit` would send adds one of `secrets`. A value can become a known secret after
 * its commit was validated. `pushedCommit` is a commit that `remote` is known to have.
 */
export async function assertNoUnpushedSecrets(
  git: Git,
  { remote, baseRemote, commit, pushedCommit }: PushedRange,
  secrets: string[],
): Promise<void> {
  if (secrets.length === 0) return;
  const pushed = [
    `--remotes=${remote}`,
    `--remotes=${baseRemote ?? remote}`,
    `--glob=${FETCHED_REF_PREFIX}`,
    ...(pushedCommit ? [pushedCommit] : []),
  ];
  const range = [commit, '--not', ...pushed, '--'];
  // One process finds the candidates, so a push without any needs no process per file.
  const flags = [
    '--format=%B',
    '-c',
    '--patch',
    '--unified=0',
    '--text',
    '--no-color',
    '--no-ext-diff',
    '--no-textconv',
  ];
  const patches = await git.tryRun(['log', ...flags, '--no-show-signature', ...range]);
  const candidates =
    patches.code === 0 ? selectContainedSecrets(patches.stdout.replace(/^\+/gm, ''), secrets) : secrets;
  if (candidates.length === 0) return;
  for (const unpushedCommit of splitLines(await git(['rev-list', '--reverse', ...range]))) {
    const location = await findSecretInCommit(git, unpushedCommit, candidates);
    if (location)
      throw new Error(
        `${location} in commit ${unpushedCommit.slice(0, 12)} holds the value of a secret, so the push was refused. Cancel the run and pull the ticket again.`,
      );
  }
}

import { type Git, type GitOptions, splitLines } from './git.js';

// Clones that share only a remote reserve the ids of local tickets there. Creating a ref is atomic, so one clone wins.

const TICKET_ID_REF_PREFIX = 'refs/forman/_ticket-ids/';
const REMOTE_TIMEOUT_MS = 20_000;

export interface ReservationRemote {
  git: Git;
  name: string;
  /** The user's environment, for authentication. */
  env: GitOptions['env'];
}

/** Returns the commit of each ref that matches `patterns`, by name, or null if the remote cannot be read. */
async function listRemoteRefs(
  { git, name, env }: ReservationRemote,
  patterns: string[],
): Promise<Map<string, string> | null> {
  const { code, stdout } = await git.tryRun(['ls-remote', name, ...patterns], { env, timeoutMs: REMOTE_TIMEOUT_MS });
  const rows = splitLines(stdout).map((line) => line.split('\t'));
  return code === 0 ? new Map(rows.map(([commit = '', ref = '']) => [ref, commit])) : null;
}

/** Lists the remote's branches and reserved ids. Returns null if the remote cannot be read. */
export async function listRemoteTicketRefs(remote: ReservationRemote): Promise<string[] | null> {
  const refs = await listRemoteRefs(remote, ['refs/heads/*', 'refs/forman/*']);
  return refs && [...refs.keys()];
}

/** Writes an empty commit that depends only on `owner`, so that a clone recognizes its own reservation. */
async function writeOwnerCommit(git: Git, owner: string): Promise<string> {
  const tree = await git(['hash-object', '-w', '-t', 'tree', '--stdin'], { input: '' });
  const signature = 'forman <forman@localhost> 1700000000 +0000';
  const input = `tree ${tree}\nauthor ${signature}\ncommitter ${signature}\n\nReserved by clone ${owner}\n`;
  return git(['hash-object', '-w', '-t', 'commit', '--stdin'], { input });
}

/** Reserves `id` for `owner`. It is idempotent. `unavailable` means that the remote is down or refuses the ref. */
export async function reserveRemoteTicketId(
  remote: ReservationRemote,
  id: string,
  owner: string,
): Promise<'reserved' | 'taken' | 'unavailable'> {
  const { git, name, env } = remote;
  const ref = `${TICKET_ID_REF_PREFIX}${id.toUpperCase()}`;
  const commit = await writeOwnerCommit(git, owner);
  const flags = ['--quiet', '--no-follow-tags', '--no-recurse-submodules', `--force-with-lease=${ref}:`];
  const { code } = await git.tryRun(['push', ...flags, name, `${commit}:${ref}`], {
    env,
    timeoutMs: REMOTE_TIMEOUT_MS,
  });
  const ownerCommit = code === 0 ? commit : (await listRemoteRefs(remote, [ref]))?.get(ref);
  if (!ownerCommit) return 'unavailable';
  return ownerCommit === commit ? 'reserved' : 'taken';
}

import QuickLRU from 'quick-lru';
import { type Git, splitLines } from './git.js';
import { mergeTrees, TASK_TRAILER } from './merge.js';

/** Each trial merge is one git process. */
const MAX_TRIAL_MERGES = 100;

/** The dispatcher repeats the same questions on every poll. Keyed by object ids, so an entry is never stale. */
const resultCache = new QuickLRU<string, boolean>({ maxSize: 2000 });

export interface TicketWork {
  ticket: string;
  /** The object id of the last commit. */
  head: string;
  pullRequestNumber: number | null;
}

interface LoggedCommit {
  id: string;
  tree: string;
  message: string;
  paths: string[];
}

/** Lists the commits in `range`, parents first. */
async function listCommits(git: Git, range: string): Promise<LoggedCommit[]> {
  const flags = ['--reverse', '--topo-order', '--no-show-signature', '--no-renames', '--name-only', '-z'];
  const output = await git(['log', ...flags, '--diff-merges=first-parent', '--format=%x01%H%x00%T%x00%B', range, '--']);
  return splitLines(output, '\x01').map((entry) => {
    const [id = '', tree = '', message = '', ...paths] = entry.split('\0');
    return { id, tree, message, paths: paths.map((path) => path.replace(/^\n/, '')) };
  });
}

/** The default message of a squash merge indents the messages of the squashed commits. */
const TRAILER_PATTERN = new RegExp(`^\\s*${TASK_TRAILER}: (\\S+)`, 'gm');

function listTaskIds(commits: LoggedCommit[]): string[] {
  return commits.flatMap(({ message }) => [...message.matchAll(TRAILER_PATTERN)].map(([, id = '']) => id));
}

/** Commit messages identify a merge whose conflicts were resolved manually, which a trial merge cannot. */
function isNamedInMessages(work: TicketWork, workCommits: LoggedCommit[], baseCommits: LoggedCommit[]): boolean {
  const mergedTaskIds = new Set(listTaskIds(baseCommits));
  const taskIds = listTaskIds(workCommits).filter((id) => id.startsWith(`${work.ticket}.`));
  if (taskIds.length > 0 && taskIds.every((id) => mergedTaskIds.has(id))) return true;
  const suffix = work.pullRequestNumber && `(#${work.pullRequestNumber})`;
  return Boolean(suffix && baseCommits.some(({ message }) => message.split('\n', 1)[0]?.endsWith(suffix)));
}

/** Returns the commits from the first one by which all of `paths` were changed. An earlier one cannot have the work. */
function selectMergeCandidates(baseCommits: LoggedCommit[], paths: string[]): LoggedCommit[] {
  const [workPaths, unchangedPaths] = [new Set(paths), new Set(paths)];
  return baseCommits.filter((commit) => {
    for (const path of commit.paths) unchangedPaths.delete(path);
    return unchangedPaths.size === 0 && commit.paths.some((path) => workPaths.has(path));
  });
}

async function searchForWork(git: Git, base: string, work: TicketWork): Promise<boolean> {
  const mergeBase = (await git.tryRun(['merge-base', base, work.head])).stdout.trim();
  if (mergeBase === work.head) return true;
  if (!mergeBase) return false;
  const [workCommits, baseCommits, changedPaths] = await Promise.all([
    listCommits(git, `${base}..${work.head}`),
    listCommits(git, `${work.head}..${base}`),
    git(['diff-tree', '-r', '--no-renames', '--name-only', '-z', mergeBase, work.head]),
  ]);
  if (changedPaths === '' || isNamedInMessages(work, workCommits, baseCommits)) return true;
  const candidates = selectMergeCandidates(baseCommits, splitLines(changedPaths, '\0'));
  // The oldest candidates precede later edits of the same lines. The newest one has a merge that came late.
  for (const { id, tree } of new Set([...candidates.slice(-1), ...candidates.slice(0, MAX_TRIAL_MERGES)])) {
    const merge = await mergeTrees(git, id, work.head);
    if (merge.isClean && merge.tree === tree) return true;
  }
  return false;
}

/** Returns true if `work` was merged into the commit `base` by any method, even if its lines were edited afterwards. */
export async function containsWork(git: Git, base: string, work: TicketWork): Promise<boolean> {
  const key = JSON.stringify([base, work]);
  const result = resultCache.get(key) ?? (await searchForWork(git, base, work));
  resultCache.set(key, result);
  return result;
}

import { UserError } from '../../domain/errors.js';
import { getTakeoverTaskId, type HandBack, type HandBackRequest } from '../../domain/run/takeover.js';
import { formatList, joinParagraphs, shortenCommit, toSingleLine } from '../../domain/text.js';
import { type Git, splitLines } from '../git/git.js';
import { getRunRefName, type RunRef, readRunRefs, updateRunRefs } from '../git/refs.js';
import { findSecretInCommit } from '../git/unpushed-secrets.js';
import { type ChangeRules, validateChanges } from '../git/validate-changes.js';
import { withLock } from '../storage/file-lock.js';
import {
  getAgentLockPath,
  getOperationLockPath,
  getTakeoverDirectory,
  readTakeoverRecord,
  type TakeoverRecord,
  writeTakeoverRecord,
} from '../storage/takeovers.js';
import type { Workspace } from '../storage/workspace.js';
import { createSnapshot, importUserCommits, listUserChanges } from './snapshot.js';

/** The user's commits until the run's branch has them, and the commit that they were made on. */
export const USER_COMMITS_REF = 'work/takeover-commits';
export const USER_COMMITS_START_REF = 'takeover/start';

const MAX_LISTED_PATHS = 20;
const AGENT_EXIT_TIMEOUT_MS = 10_000;

/** Returns the commits of the repository's branches that `head` has gained, such as the base after a merge of it. */
async function listMergedCommits(git: Git, { initial }: TakeoverRecord, head: string): Promise<string[]> {
  const listing = await git(['rev-list', '--boundary', head, '--not', initial.head, '--branches', '--remotes']);
  const boundary = splitLines(listing).flatMap((line) => (line.startsWith('-') ? line.slice(1) : []));
  // After a fast-forward, the user has no commit of their own.
  return (listing ? boundary : [head]).filter((commit) => commit !== initial.head);
}

/** Applies the rules for an agent's commit to the user's files and commits. An agent resolves any conflict markers. */
async function findViolations(
  git: Git,
  record: TakeoverRecord,
  { head, commits }: { head: string; commits: string[] },
  rules: ChangeRules,
): Promise<string[]> {
  const { worktree, initial } = record;
  const mergedChanges: Set<string>[] = [];
  for (const commit of await listMergedCommits(git, record, head))
    mergedChanges.push(new Set((await listUserChanges(git, worktree, commit)).paths));
  const { paths: changedPaths, submodulesWithWork } = await listUserChanges(git, worktree, initial.head);
  // A file that equals its version in a merged commit is not the user's to correct.
  const paths = changedPaths.filter((path) => mergedChanges.every((changes) => changes.has(path)));
  const violations = await validateChanges(git, worktree, paths, { ...rules, allowsConflictMarkers: true });
  for (const path of submodulesWithWork)
    violations.push(
      `${path} is a submodule with work of its own. Push or copy that work elsewhere, then check out a commit that its remote had when the takeover began.`,
    );
  for (const commit of rules.secrets.length > 0 ? commits : []) {
    const location = await findSecretInCommit(git, commit, rules.secrets);
    if (location)
      violations.push(
        `${location} in commit ${shortenCommit(commit)} holds the value of a secret. Rewrite that commit.`,
      );
  }
  return violations;
}

function createHandBackError({ worktree, run }: TakeoverRecord, problems: string[]): UserError {
  const remedy = `Correct that in ${worktree.path}, which \`forman takeover ${run.ticket}\` opens again, then resume.`;
  const message = joinParagraphs(
    'Your changes cannot be taken back yet, and are untouched.',
    formatList(problems),
    remedy,
  );
  return new UserError('bad_input', message);
}

async function storeUserWork(
  git: Git,
  run: RunRef,
  record: TakeoverRecord,
  request: HandBackRequest,
  rules: ChangeRules,
): Promise<[HandBack, TakeoverRecord]> {
  const { initial, collected } = record;
  const { head, otherRefs, problem } = await importUserCommits(git, record);
  // Commits that the user merged in from another branch are not theirs to correct.
  const commits = splitLines(await git(['rev-list', '--first-parent', `${initial.head}..${head}`]));
  const problems = problem ? [problem] : await findViolations(git, record, { head, commits }, rules);
  if (problems.length > 0) throw createHandBackError(record, problems);

  const { tree, uncommitted } = await createSnapshot(git, record.worktree, head);
  const paths = splitLines(await git(['diff-tree', '-r', '-z', '--name-only', initial.tree, tree]), '\0');
  const hasChanges = paths.length > 0 || head !== initial.head;
  const refs = await readRunRefs(git, run);
  // After a crash, a task's commit can be on the branch before the run knows. Such a task starts no other session.
  const task = refs.privateRefs.has(`done/${request.task}`) ? getTakeoverTaskId(run.ticket, request.id) : request.task;
  const changes = {
    ...((hasChanges || tree !== collected.tree) && { [`work/${task}`]: uncommitted }),
    ...(head !== collected.head && {
      [USER_COMMITS_REF]: head,
      [USER_COMMITS_START_REF]: refs.privateRefs.get(USER_COMMITS_START_REF) ?? collected.head,
    }),
  };
  await updateRunRefs(git, run, refs, changes);
  const workRefs = Object.keys(changes).flatMap((name) => (name.startsWith('work/') ? getRunRefName(run, name) : []));
  const handBack: HandBack = {
    id: request.id,
    task,
    commitCount: commits.length,
    paths: paths.slice(0, MAX_LISTED_PATHS).map((path) => toSingleLine(path, 200)),
    pathCount: paths.length,
    hasUncommittedChanges: hasChanges && uncommitted !== null,
    otherRefs: otherRefs.slice(0, MAX_LISTED_PATHS),
  };
  return [
    handBack,
    { ...record, collected: { head, tree }, isHandedBack: true, workRefs: [...record.workRefs, ...workRefs] },
  ];
}

/**
 * Stores the user's commits and uncommitted changes under the run's refs. It is idempotent, and leaves the worktree as
 * it is. Throws if they cannot be committed.
 */
export async function collectHandBack(
  git: Git,
  workspace: Workspace,
  run: RunRef,
  request: HandBackRequest,
  rules: ChangeRules,
): Promise<HandBack> {
  const directory = getTakeoverDirectory(workspace, run);
  // The terminal stops the agent's interactive program, unless it is suspended.
  await withLock(getAgentLockPath(directory), () => {}, AbortSignal.timeout(AGENT_EXIT_TIMEOUT_MS)).catch(() => {});
  return withLock(getOperationLockPath(workspace, run), async () => {
    const record = readTakeoverRecord(workspace, directory);
    if (record?.id !== request.id)
      return { ...request, commitCount: 0, paths: [], pathCount: 0, hasUncommittedChanges: false, otherRefs: [] };
    const [handBack, updatedRecord] = await storeUserWork(git, run, record, request, rules);
    writeTakeoverRecord(directory, updatedRecord);
    return handBack;
  });
}

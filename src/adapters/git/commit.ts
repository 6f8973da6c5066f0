import { type MessageForm, redactDescription } from '../../domain/commit/message.js';
import { formatMessageWithoutHooks } from '../../domain/commit/message-forms.js';
import { finalizeMessage } from '../../domain/commit/task-trailer.js';
import { getErrorMessage } from '../../domain/errors.js';
import { formatList, joinParagraphs } from '../../domain/text.js';
import { PROCESS_MARKER_VARIABLE } from '../process/process-marker.js';
import {
  type CommitHooks,
  findCommitHooks,
  type HookApproval,
  type HookFailure,
  type HookRequest,
  runCommitHooks,
} from './commit-hooks.js';
import { digestFiles } from './file-digest.js';
import type { Git } from './git.js';
import { preserveLineEndings } from './line-endings.js';
import { commitTree, mergeTrees } from './merge.js';
import { listPinnedPaths } from './pinned-entries.js';
import type { UserGitConfig } from './repository.js';
import { findUnfilteredCheckouts } from './unfiltered-checkouts.js';
import { discardChanges, listChangesFrom, restoreFilteredFiles, type UnstagedChange } from './unstaged-changes.js';
import { type Worktree, writeTree } from './worktree.js';
import { statWorktreePath } from './worktree-files.js';
import type { WorktreeShell } from './worktree-shell.js';

export interface CommitRequest extends HookRequest {
  /** The paths that differ from `start`. No other path is committed, whatever the hooks change. */
  paths: string[];
  gitSettings: Pick<UserGitConfig, 'hooksDir' | 'signCommits'>;
  /** Returns the reasons why `paths` must not be committed. Called before and after the hooks. */
  validate(paths: string[]): Promise<string[]>;
  redact(message: string): string;
}

export type CommitFailure = HookFailure | { kind: 'invalid'; violations: string[] };

/** `commit` is null if there was no change. `form` is the one that the hooks accepted, or null if none reads the message. */
export type CommitResult = { kind: 'committed'; commit: string | null; form: MessageForm | null } | CommitFailure;

/** Formatters that stop at the first change need one run each, and one more to pass. */
export const MAX_PRE_COMMIT_RUNS = 8;

/** The agent's edits, and the tree that it started from: that of `start`, or the result of the automatic merge. */
interface Edits {
  baseline: string;
  paths: string[];
}

/** For a merge, leaves the index at the baseline. */
async function findEdits(git: Git, worktree: Worktree, { start, merge, paths }: CommitRequest): Promise<Edits> {
  if (!merge) return { baseline: start, paths };
  const { tree } = await mergeTrees(git, start, merge);
  const filePaths = (await listChangesFrom(git, worktree, tree)).map(({ path }) => path);
  const deletedPaths = paths.filter((path) => !statWorktreePath(worktree.path, path));
  return { baseline: tree, paths: [...new Set([...filePaths, ...deletedPaths, ...listPinnedPaths(worktree)])] };
}

/**
 * Runs `hooks` on the staged `edits`, and again while pre-commit fails after changing files. Keeps their changes to the
 * edited paths, discards all others, and leaves the index at the baseline.
 */
async function runHooksUntilStable(
  git: Git,
  worktree: Worktree,
  shell: WorktreeShell,
  hooks: CommitHooks,
  request: CommitRequest,
  { baseline, paths }: Edits,
): Promise<HookApproval | HookFailure> {
  const editedPaths = new Set(paths);
  const listOtherChanges = async (): Promise<UnstagedChange[]> =>
    (await listChangesFrom(git, worktree, baseline)).filter(({ path }) => !editedPaths.has(path));
  let [editsDigest, extraDigest] = [await digestFiles(worktree.path, paths), ''];
  let extraPaths: string[] = [];
  try {
    for (let runCount = 1; ; runCount++) {
      const result = await runCommitHooks(worktree, shell, hooks, request, extraPaths);
      await restoreFilteredFiles(git, worktree, paths);
      if (result.kind !== 'rejected') return result;
      const otherPaths = (await listOtherChanges()).map(({ path }) => path).filter((path) => !path.endsWith('/'));
      const previousDigest = editsDigest;
      editsDigest = await digestFiles(worktree.path, paths);
      if (editsDigest === previousDigest) {
        const otherDigest = await digestFiles(worktree.path, otherPaths);
        if (otherDigest === extraDigest) return result;
        // A hook that formats the whole tree may pass only once all of its changes are staged.
        [extraPaths, extraDigest] = [otherPaths, otherDigest];
      }
      if (runCount === MAX_PRE_COMMIT_RUNS) {
        const note = `The hook failed ${runCount} times in a row, and changed files each time.`;
        return { ...result, output: joinParagraphs(result.output, note) };
      }
      // Staging copies the files to the user's object store, where a secret or a huge file must not go.
      const violations = await request.validate(paths);
      if (violations.length > 0) return { ...result, output: joinParagraphs(result.output, formatList(violations)) };
      await writeTree(git, worktree, paths);
    }
  } finally {
    await discardChanges(git, worktree, await listOtherChanges());
  }
}

/**
 * Commits `request.paths`, without moving any ref. The user's hooks run in the sandbox, on a disposable commit. The
 * real commit is then created and signed outside it. No confined process may be running in `worktree`.
 */
export async function commitChanges(
  git: Git,
  worktree: Worktree,
  shell: WorktreeShell,
  request: CommitRequest,
): Promise<CommitResult> {
  const { start, merge, gitSettings, redact } = request;
  const description = redactDescription(request.description, redact);
  const edits = await findEdits(git, worktree, request);
  const stageEdits = async (paths: string[]): Promise<{ tree: string } | CommitResult> => {
    // A conflict that the agent left untouched is no edit, but must be reported.
    const violations = await request.validate(merge ? [...new Set([...request.paths, ...paths])] : paths);
    if (violations.length > 0) return { kind: 'invalid', violations };
    const stagedTree = await writeTree(git, worktree, paths);
    const tree = await preserveLineEndings(git, edits.baseline, stagedTree, { isMerge: merge !== null });
    if (tree) return { tree };
    return merge ? { tree: edits.baseline } : { kind: 'committed', commit: null, form: null };
  };

  let staged = await stageEdits(edits.paths);
  let approval: HookApproval | undefined;
  const hooks = findCommitHooks(worktree, gitSettings.hooksDir);
  if ('tree' in staged && hooks.names.length > 0) {
    const result = await runHooksUntilStable(git, worktree, shell, hooks, { ...request, description }, edits);
    if (result.kind !== 'approved') return result;
    approval = result;
    // A hook can unstage a file. In a merge, an edit that restores the content of `start` is not listed either.
    const approvedPaths = new Set(merge ? edits.paths : result.paths);
    const revertedPaths = await findUnfilteredCheckouts(git, worktree, edits.paths);
    for (const path of listPinnedPaths(worktree)) revertedPaths.delete(path);
    staged = await stageEdits(edits.paths.filter((path) => approvedPaths.has(path) && !revertedPaths.has(path)));
  }
  if ('kind' in staged) return staged;

  const message = approval
    ? finalizeMessage(redact(approval.message), description.task, description.signOff)
    : formatMessageWithoutHooks(description, request.preferredForms);
  const { signCommits } = gitSettings;
  // The marker lets a cancellation stop a signing program that waits for the user.
  shell.hasRunProcesses ||= signCommits;
  const signing = { signCommits, env: { [PROCESS_MARKER_VARIABLE]: shell.commandMarker } };
  try {
    const commit = await commitTree(git, staged.tree, merge ? [start, merge] : [start], message, signing);
    return { kind: 'committed', commit, form: approval?.form ?? null };
  } catch (error) {
    return { kind: 'unavailable', output: getErrorMessage(error) };
  }
}

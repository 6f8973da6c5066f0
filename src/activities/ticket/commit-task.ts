import QuickLRU from 'quick-lru';
import { type FragmentRequest, updateFragments } from '../../adapters/changelog/update-fragments.js';
import { commitChanges } from '../../adapters/git/commit.js';
import type { RepositoryConventions } from '../../adapters/git/conventions.js';
import type { Git } from '../../adapters/git/git.js';
import { hasDependencyChanges } from '../../adapters/git/lockfiles.js';
import { mergeTrees, replayCommit, type SigningOptions } from '../../adapters/git/merge.js';
import { getRunHead, readRunRefs, updateRunRefs } from '../../adapters/git/refs.js';
import { validateChanges } from '../../adapters/git/validate-changes.js';
import { collectChanges, type UnsavedWork, type WorktreeChanges } from '../../adapters/git/worktree.js';
import { recordMessageForm } from '../../adapters/storage/message-form.js';
import { type FragmentCoverage, isCovered } from '../../domain/changelog/coverage.js';
import { inferTypeFromTicket } from '../../domain/commit/change-type.js';
import type { CommitDescription } from '../../domain/commit/message.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { SessionOutcome } from '../../domain/task/session-outcome.js';
import type { Task } from '../../domain/task/task.js';
import { formatList, joinParagraphs } from '../../domain/text.js';
import type { ProofTicket } from '../../domain/verification/proof/ticket-intent.js';
import type { WorkAnswer } from '../../prompts/work.js';
import { recordChangedFiles } from '../memory/session-knowledge.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { WorktreeLease } from '../runtime/worktree-lease.js';
import { resolveCommitFailure } from './commit-failure.js';
import { createHookRequest } from './trial-commit.js';

export async function getSigningOptions({ worker, git }: ActivityContext): Promise<SigningOptions> {
  return { signCommits: (await worker.getGitSettings(git)).signCommits, env: {} };
}

interface FinishedSession {
  run: RunIdentity;
  ticket: ProofTicket;
  conventions: RepositoryConventions;
  task: Task;
  answer: WorkAnswer;
  unsaved: UnsavedWork;
}

function describeTaskCommit({ run, ticket, task, answer }: FinishedSession): CommitDescription {
  return {
    ticket: run.ticket,
    task: task.id,
    subject: answer.commitSubject || `${task.id}: ${task.goal}`,
    // An agent cannot sign off for anyone.
    body: ((task.conflicts > 0 ? task.log : answer.summary) ?? '').replace(/^[ \t]*signed-off-by:.*/gim, ''),
    type: task.merge ? 'chore' : task.role === 'fix' ? 'fix' : (inferTypeFromTicket(ticket) ?? 'feat'),
  };
}

/** Returns why the worktree's files may not be all of the agent's work, or null. */
function describeMisplacedWork(
  { hasUnrelatedHead, abandonedCommit, stashes }: WorktreeChanges,
  start: string,
): string | null {
  const commands = [
    ...(abandonedCommit ? [`git diff --binary ${start} ${abandonedCommit} | git apply`] : []),
    ...stashes.map((stash) => `git stash apply ${stash}`),
  ];
  const location = abandonedCommit ? 'on another branch' : 'in a stash';
  const reason = joinParagraphs(
    hasUnrelatedHead
      ? 'The agent switched to another branch, so its changes were set aside. Stay on the checkout as it is.'
      : '',
    ...(commands.length > 0
      ? [
          `The agent left changes ${location}. If they are part of the work, bring them back with:`,
          formatList(commands),
        ]
      : []),
  );
  return reason || null;
}

/** Commits all of the session's changes. The result's `commit` is null if there were none. */
export async function commitTaskChanges(
  context: ActivityContext,
  lease: WorktreeLease,
  session: FinishedSession,
): Promise<SessionOutcome<{ kind: 'committed'; commit: string | null; paths: string[] }>> {
  const { git, worker, signal } = context;
  const { limits } = context.config.settings;
  const { worktree } = lease;
  const { run, task, unsaved } = session;
  await lease.stopCommands();
  const changes = await collectChanges(git, worktree, unsaved);
  const reason = describeMisplacedWork(changes, unsaved.start);
  if (reason) return { kind: 'failed', reason };
  if (changes.paths.length === 0 && !task.merge) return { kind: 'committed', commit: null, paths: [] };
  recordChangedFiles(context, session, changes.paths);

  const gitSettings = await worker.getGitSettings(git);
  const description = {
    ...describeTaskCommit(session),
    convention: session.conventions.commit,
    paths: changes.paths,
  };
  const hookRequest = await createHookRequest(context, run, description, unsaved.start, task.merge);
  signal.throwIfAborted();
  const stopCommands = (): void => void lease.stopCommands();
  signal.addEventListener('abort', stopCommands);
  const result = await commitChanges(git, worktree, lease, {
    ...hookRequest,
    paths: changes.paths,
    gitSettings,
    redact: context.redact,
    validate(paths) {
      // Invalidate the set-up cache: the agent may have installed dependencies that the next task's lockfile lacks.
      if (hasDependencyChanges(paths)) worker.pool.update(worktree, { setup: null });
      const rules = { maxBytes: limits.fileMegabytes * 2 ** 20, secrets: context.secrets.reload() };
      return validateChanges(git, worktree, paths, rules);
    },
  }).finally(() => signal.removeEventListener('abort', stopCommands));
  if (result.kind === 'committed') {
    if (result.form) recordMessageForm(worker.workspace, result.form);
    return { kind: 'committed', commit: result.commit, paths: changes.paths };
  }
  signal.throwIfAborted();
  return resolveCommitFailure(context, run, hookRequest, result);
}

interface FinishedTask {
  task: string;
  start: string;
  taskCommit: string | null;
  fragmentRequest?: FragmentRequest | null;
}

type IntegrationResult = { commit: string | null } | { conflicts: string[] };

/** By ticket and branch tip, so that a branch that anything else has moved is read again. */
const coverageCache = new QuickLRU<string, FragmentCoverage>({ maxSize: 200 });

/** The fragment is added here, where tasks are serialized, so that parallel tasks share one. */
async function applyTaskCommit(
  git: Git,
  { start, taskCommit, fragmentRequest }: FinishedTask,
  head: string,
  signing: SigningOptions,
): Promise<IntegrationResult> {
  if (!taskCommit) return { commit: null };
  const applyUnchanged = async (): Promise<IntegrationResult> =>
    head === start
      ? { commit: taskCommit }
      : replayCommit(git, taskCommit, mergeTrees(git, head, taskCommit), head, signing);
  if (!fragmentRequest) return applyUnchanged();
  const getCacheKey = (tip: string): string => `${fragmentRequest.entry.ticket} ${tip}`;
  const recordCoverage = (result: IntegrationResult, coverage: FragmentCoverage): IntegrationResult => {
    if ('commit' in result && result.commit) coverageCache.set(getCacheKey(result.commit), coverage);
    return result;
  };
  const earlier = coverageCache.get(getCacheKey(head));
  if (earlier && isCovered(fragmentRequest, earlier)) return recordCoverage(await applyUnchanged(), earlier);

  const merge = await mergeTrees(git, head, taskCommit);
  if (!merge.isClean) return { conflicts: merge.conflicts };
  const { tree, coverage } = await updateFragments(git, fragmentRequest, head, merge.tree);
  const result =
    head === start && tree === merge.tree
      ? { commit: taskCommit }
      : await replayCommit(git, taskCommit, Promise.resolve({ ...merge, tree }), head, signing);
  return recordCoverage(result, { ...coverage, keys: [...new Set([...(earlier?.keys ?? []), ...coverage.keys])] });
}

async function integrateBatch(
  context: ActivityContext,
  run: RunIdentity,
  batch: FinishedTask[],
): Promise<Map<FinishedTask, IntegrationResult>> {
  const { git } = context;
  const [refs, signing] = await Promise.all([readRunRefs(git, run), getSigningOptions(context)]);
  const results = new Map<FinishedTask, IntegrationResult>();
  const changes: Record<string, string | null> = {};
  for (const finished of batch) {
    const { task } = finished;
    const result = await applyTaskCommit(git, finished, changes.head ?? getRunHead(refs), signing);
    results.set(finished, result);
    if ('conflicts' in result) continue;
    changes[`work/${task}`] = null;
    if (result.commit) Object.assign(changes, { head: result.commit, [`done/${task}`]: result.commit });
  }
  await updateRunRefs(git, run, refs, changes);
  return results;
}

/**
 * Applies a task's commit to the ticket's branch, on top of any sibling commits added since `start`. Tasks that finish
 * concurrently are applied in one ref transaction.
 */
export async function integrateTaskCommit(
  context: ActivityContext,
  run: RunIdentity,
  finished: FinishedTask,
): Promise<IntegrationResult> {
  const results = await context.worker.runBatched(run.key, finished, (batch) => integrateBatch(context, run, batch));
  return results.get(finished) as IntegrationResult;
}

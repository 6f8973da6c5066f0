import { type GitOptions, isAncestor } from '../../adapters/git/git.js';
import { findHooks } from '../../adapters/git/git-hooks.js';
import { uploadLfsObjects, usesLfs } from '../../adapters/git/pre-push.js';
import { type RunRefs, updateRunRefs } from '../../adapters/git/refs.js';
import { pushBranch, type RefUpdate } from '../../adapters/git/remote.js';
import { getPushedRefChanges, markBranchRefused } from '../../adapters/git/run-branch.js';
import { selectBaseRemote, selectPushRemote } from '../../adapters/git/select-remotes.js';
import { assertNoUnpushedSecrets } from '../../adapters/git/unpushed-secrets.js';
import { ServiceError } from '../../domain/errors.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { PushRejected } from '../../domain/run/step-results.js';
import { describePushRefusal, type PushRefusal } from '../../domain/ticket/push-refusal.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { fetchRootBase, getRemoteSource, loadBranchView } from '../runtime/branch-view.js';
import { checkPrePushHook } from './push-hook.js';
import { REWORDED_REF, rewordRefusedCommits } from './reword-branch.js';

interface PushTarget {
  remote: string;
  baseRemote: string | null;
  /** Has the user's credentials, which is safe because the push runs no hook. */
  options: GitOptions;
  hasHook: boolean;
  hasLfs: boolean;
}

/** Returns null if there is no remote. */
export async function getPushTarget(context: ActivityContext, run: RunIdentity): Promise<PushTarget | null> {
  const { git, worker, config } = context;
  const source = await getRemoteSource(context);
  const remote = await selectPushRemote(source, run);
  if (!remote) return null;
  const { hooksDir } = source.gitSettings;
  return {
    remote,
    baseRemote: await selectBaseRemote(source),
    options: { env: config.ambient, timeoutMs: config.settings.limits.commandSeconds * 1000 },
    hasHook: findHooks(hooksDir, ['pre-push']).length > 0,
    hasLfs: await usesLfs(git, { gitDir: worker.workspace.gitDir, hooksDir }),
  };
}

export type PushResult = { kind: 'pushed' } | { kind: 'moved' } | PushRejected;

/**
 * Pushes `commit` to the branch of `run`, and then makes it the run's head. Throws `ServiceError` for a refusal that
 * neither an update from the base nor a fix round can remove. With `canReword`, commits whose messages are refused are
 * reworded for the next refresh, and the result is `moved`.
 */
export async function pushRunBranch(
  context: ActivityContext,
  run: RunIdentity,
  refs: RunRefs,
  commit: string,
  { canReword = false } = {},
): Promise<PushResult> {
  const { git } = context;
  const { branch } = run;
  const expected = refs.privateRefs.get('pushed');
  const target = commit === expected ? null : await getPushTarget(context, run);
  const headChanges: Record<string, string> = commit === refs.privateRefs.get('head') ? {} : { head: commit };
  if (!target) {
    await updateRunRefs(git, run, refs, headChanges);
    return { kind: 'pushed' };
  }

  const { remote, baseRemote, options } = target;
  await assertNoUnpushedSecrets(git, { remote, baseRemote, commit, pushedCommit: expected }, context.secrets.reload());
  context.createLogger(run.ticket, 'publish')(`pushing ${branch} to ${remote}`);
  const update = {
    remote,
    branch,
    ref: `refs/heads/${branch}`,
    commit,
    previous: expected ?? null,
  } satisfies RefUpdate;
  const resolveRefusal = async (source: PushRefusal['source'], output: string): Promise<PushResult> => {
    if (canReword && (await rewordRefusedCommits(context, run, refs, { source, output, update, options })))
      return { kind: 'moved' };
    await markBranchRefused(git, run);
    throw new ServiceError('refused', describePushRefusal({ source, branch, output, canRename: !expected }));
  };
  const rejection = target.hasHook ? await checkPrePushHook(context, run, update) : null;
  if (rejection?.cause === 'other') return resolveRefusal('hook', rejection.output);
  if (rejection) return { kind: 'pushRejected', cause: rejection.cause, output: rejection.output };
  if (target.hasLfs) await uploadLfsObjects(git, update, options);

  const result = await pushBranch(git, { remote, branch, commit, expected }, options);
  if (result.kind === 'rejected') {
    // The remote's hook may also demand the base. In a stack, an update would add the base's changes to the diff.
    const isStacked = Boolean(context.worker.openRuns.get(run.ticket)?.parents.length);
    const base = await fetchRootBase(context, await loadBranchView(context), run.ticket);
    if (isStacked || (await isAncestor(git, base.commit, commit))) return resolveRefusal('remote', result.output);
    return { kind: 'pushRejected', cause: 'behind', output: result.output };
  }
  // The refs are updated last: after a crash in between, the retry finds `commit` on the remote.
  const changes = {
    ...headChanges,
    ...getPushedRefChanges(remote, commit),
    refused: null,
    behind: null,
    [REWORDED_REF]: null,
  };
  if (result.kind === 'pushed') await updateRunRefs(git, run, refs, changes);
  return result;
}

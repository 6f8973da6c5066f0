import { describeGitFailure, type GitOptions } from '../../adapters/git/git.js';
import { probeRemoteHooks } from '../../adapters/git/probe-push.js';
import { getRunHead, type RunRefs, updateRunRefs } from '../../adapters/git/refs.js';
import type { RefUpdate } from '../../adapters/git/remote.js';
import { listNewestTaskCommits, rewordCommits, type TaskCommit } from '../../adapters/git/reword-commits.js';
import { recordMessageForm } from '../../adapters/storage/message-form.js';
import { inferTypeFromTicket } from '../../domain/commit/change-type.js';
import { findStatedPattern, mentionsMessageRule } from '../../domain/commit/hook-output.js';
import { type CommitDescription, formatCommitMessage, type MessageForm } from '../../domain/commit/message.js';
import { findAcceptedForm } from '../../domain/commit/message-forms.js';
import { finalizeMessage, removeTaskTrailer } from '../../domain/commit/task-trailer.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { PushRefusal } from '../../domain/ticket/push-refusal.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';
import { getSigningOptions } from './commit-task.js';
import { openPrePushHook } from './push-hook.js';

/** The reworded commits, until a refresh makes them the run's head. */
const PENDING_REF = 'rewording';
/** Limits the run to one rewording for each push. */
export const REWORDED_REF = 'reworded';

interface RefusedPush extends Pick<PushRefusal, 'source' | 'output'> {
  update: RefUpdate;
  options: GitOptions;
}

/** Returns the output with which the rule would refuse `tip`, whose new commits have `messages`, or null. */
type RuleCheck = (tip: string, messages: string[]) => Promise<string | null>;

/** Returns null if the rule cannot be tested without a push. */
async function openRuleCheck(
  context: ActivityContext,
  run: RunIdentity,
  { source, output, update, options }: RefusedPush,
): Promise<RuleCheck | null> {
  if (source === 'hook') {
    const { runHook } = await openPrePushHook(context, run);
    return (commit) => runHook({ ...update, commit });
  }
  const pattern = findStatedPattern(output);
  if (pattern) {
    // Code hosts use RE2 syntax. A pattern that was truncated in the output may be invalid.
    const expression = await import('re2js').then(({ RE2JS }) => RE2JS.compile(pattern)).catch(() => null);
    return (
      expression &&
      (async (_, messages) => (messages.every((text) => expression.matcher(text.trimEnd()).find()) ? null : ''))
    );
  }
  if (update.previous) return null;
  return async (commit) => {
    const failure = await probeRemoteHooks(context.git, { remote: update.remote, branch: run.branch, commit }, options);
    return failure && describeGitFailure(failure);
  };
}

/**
 * Looks for a form of the unpushed commit messages that the rule behind `push` accepts. If there is one, stores the
 * reworded commits for `adoptRewordedCommits`, records the form for later commits, and returns true.
 */
export async function rewordRefusedCommits(
  context: ActivityContext,
  run: RunIdentity,
  refs: RunRefs,
  push: RefusedPush,
): Promise<boolean> {
  const { git, worker } = context;
  if (refs.privateRefs.has(REWORDED_REF) || !mentionsMessageRule(push.output)) return false;
  const excluded = ['start', 'base', 'pushed'].flatMap((name) => refs.privateRefs.get(name) ?? []);
  const commits = await listNewestTaskCommits(git, run.ticket, getRunHead(refs), excluded);
  const [first] = commits;
  const checkRule = first && (await openRuleCheck(context, run, push));
  if (!checkRule) return false;

  const openRun = findOpenRun(worker, run);
  const signOff = await worker.getSignOff(git);
  const describeCommit = ({ task, subject, body }: TaskCommit): CommitDescription => {
    const isFix = openRun?.tasks.some(({ id, role }) => id === task && role === 'fix');
    const type = isFix ? 'fix' : ((openRun && inferTypeFromTicket(openRun.ticket)) ?? 'feat');
    return { ticket: run.ticket, task, subject, body: removeTaskTrailer(body), type };
  };
  const formatMessage = (commit: TaskCommit, form: MessageForm): string => {
    const hasSignOff = form.hasSignOff || commit.body.includes(`Signed-off-by: ${signOff}`);
    const description = { ...describeCommit(commit), signOff: hasSignOff ? signOff : undefined };
    return finalizeMessage(formatCommitMessage(description, form), commit.task, description.signOff);
  };
  const signing = await getSigningOptions(context);
  let tip = '';
  const acceptedForm = await findAcceptedForm(describeCommit(first), push.output, async (form) => {
    context.signal.throwIfAborted();
    const formatAttempt = (commit: TaskCommit): string => formatMessage(commit, form);
    tip = await rewordCommits(git, commits, formatAttempt, signing);
    return checkRule(tip, commits.map(formatAttempt));
  });
  if (!acceptedForm) return false;
  recordMessageForm(worker.workspace, { ...acceptedForm, isRequiredByPush: true });
  await updateRunRefs(git, run, refs, { [PENDING_REF]: tip, [REWORDED_REF]: tip });
  context.createLogger(run.ticket, 'publish')('reworded the commit messages, which the push rules refused');
  return true;
}

/** Makes any reworded commits the run's head, unless its files have changed since. Returns true if it does. */
export async function adoptRewordedCommits(
  { git }: ActivityContext,
  run: RunIdentity,
  refs: RunRefs,
): Promise<boolean> {
  const tip = refs.privateRefs.get(PENDING_REF);
  if (!tip) return false;
  const [oldTree, newTree] = (await git(['rev-parse', `${getRunHead(refs)}^{tree}`, `${tip}^{tree}`])).split('\n');
  const isCurrent = oldTree === newTree;
  await updateRunRefs(git, run, refs, {
    [PENDING_REF]: null,
    ...(isCurrent ? { head: tip } : { [REWORDED_REF]: null }),
  });
  return isCurrent;
}

export const hasPendingRewording = (refs: RunRefs): boolean => refs.privateRefs.has(PENDING_REF);

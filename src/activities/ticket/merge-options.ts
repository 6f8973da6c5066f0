import { findHooks, MESSAGE_HOOK_NAMES } from '../../adapters/git/git-hooks.js';
import type { MergeOptions, MergeParents } from '../../adapters/git/merge.js';
import { readRunRefs } from '../../adapters/git/refs.js';
import type { CommitDescription } from '../../domain/commit/message.js';
import { formatMessageWithoutHooks, selectDefaultForm } from '../../domain/commit/message-forms.js';
import { finalizeMessage } from '../../domain/commit/task-trailer.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { prepareCommitHalt } from './commit-failure.js';
import { getSigningOptions } from './commit-task.js';
import { readRunConventions } from './run-conventions.js';
import { createHookRequest, runTrialCommit } from './trial-commit.js';

/** Like `git merge`, runs the message hooks and not pre-commit. Throws if they accept no form of the message. */
async function approveMergeMessage(
  context: ActivityContext,
  run: RunIdentity,
  description: CommitDescription,
  [ours, theirs]: MergeParents,
): Promise<string> {
  const { commit: convention } = await readRunConventions(context, await readRunRefs(context.git, run));
  const request = await createHookRequest(context, run, { ...description, convention }, ours, theirs);
  const { hooksDir } = await context.worker.getGitSettings(context.git);
  // A recorded form shows that the set-up installs a message hook, even if the clone has none.
  const hasHook = request.preferredForms.length > 0 || findHooks(hooksDir, MESSAGE_HOOK_NAMES).length > 0;
  const preferredForms = [selectDefaultForm(request.preferredForms), ...request.preferredForms];
  const result = hasHook
    ? await runTrialCommit(context, run, { ...request, preferredForms }, MESSAGE_HOOK_NAMES)
    : null;
  if (!result) return formatMessageWithoutHooks(request.description, request.preferredForms);
  if (result.kind !== 'approved') throw new Error(await prepareCommitHalt(context, run, result));
  return finalizeMessage(context.redact(result.message), null, request.description.signOff);
}

/** Returns the options for merges into the branch of `run`. */
export async function getMergeOptions(context: ActivityContext, run: RunIdentity): Promise<MergeOptions> {
  return {
    ...(await getSigningOptions(context)),
    approveMessage: (description, parents) => approveMergeMessage(context, run, description, parents),
  };
}

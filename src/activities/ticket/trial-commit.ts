import {
  findCommitHooks,
  type HookApproval,
  type HookFailure,
  type HookRequest,
  runCommitHooks,
} from '../../adapters/git/commit-hooks.js';
import { readMessageForm } from '../../adapters/storage/message-form.js';
import { type CommitDescription, type MessageForm, redactDescription } from '../../domain/commit/message.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { withWorktreeLease } from '../runtime/worktree-lease.js';

/** The repository's convention takes precedence over the style that the hooks accepted last. */
function listPreferredForms(acceptedForm: MessageForm | null, { convention }: CommitDescription): MessageForm[] {
  if (!acceptedForm) return [];
  return convention?.prefix && !acceptedForm.isRequiredByPush
    ? [{ ...acceptedForm, style: 'original' }, acceptedForm]
    : [acceptedForm];
}

export async function createHookRequest(
  { config, worker, git, redact }: ActivityContext,
  { branch }: RunIdentity,
  description: CommitDescription,
  start: string,
  merge: string | null,
): Promise<HookRequest> {
  const { limits } = config.settings;
  const acceptedForm = readMessageForm(worker.workspace);
  const { convention } = description;
  // A clean merge adds no work of its own, and sign-off checks exempt it.
  const isExemptMerge = description.task === null && !convention?.appliesToMerges;
  const hasSignOff =
    (convention?.hasSignOff && !isExemptMerge) || (acceptedForm?.isRequiredByPush && acceptedForm.hasSignOff);
  return {
    description: {
      ...redactDescription(description, redact),
      ...(hasSignOff && { signOff: await worker.getSignOff(git) }),
    },
    preferredForms: listPreferredForms(acceptedForm, description),
    branch,
    start,
    merge,
    hookTimeoutSeconds: Math.min(limits.commandSeconds, limits.commandIdleSeconds),
  };
}

/**
 * Runs those of the hooks `names` that exist on a commit without changes, in a worktree of its own. Returns null if there
 * is none.
 */
export async function runTrialCommit(
  context: ActivityContext,
  run: RunIdentity,
  request: HookRequest,
  names: string[],
): Promise<HookApproval | HookFailure | null> {
  const { hooksDir } = await context.worker.getGitSettings(context.git);
  const log = context.createLogger(run.ticket, 'commit');
  return withWorktreeLease(context, { run, commit: request.start, log }, async (lease) => {
    // If the set-up fails, a hook that needs it fails too, and its output is reported.
    await lease.provision();
    const hooks = findCommitHooks(lease.worktree, hooksDir);
    const selectedHooks = { ...hooks, names: hooks.names.filter((name) => names.includes(name)) };
    return selectedHooks.names.length > 0 ? runCommitHooks(lease.worktree, lease, selectedHooks, request) : null;
  });
}

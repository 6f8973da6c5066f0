import { readSignOff } from '../../../adapters/git/conventions.js';
import { commitTree } from '../../../adapters/git/merge.js';
import { mentionsMessageRule } from '../../../domain/commit/hook-output.js';
import { formatCommitMessage, redactDescription } from '../../../domain/commit/message.js';
import { findAcceptedForm } from '../../../domain/commit/message-forms.js';
import { finalizeMessage } from '../../../domain/commit/task-trailer.js';
import { HOOK_TIMEOUT_SECONDS, type Trial } from './options.js';
import type { TrialOutcome } from './outcome.js';
import { describeTrialCommit } from './try-commit.js';
import { tryPush } from './try-push.js';

/** Rewords `commit`, whose push was refused with `output`, as a run would. Returns null unless the push then passes. */
export async function tryRewording(
  trial: Trial,
  commit: string,
  output: string,
): Promise<(TrialOutcome & { commit: string }) | null> {
  if (!mentionsMessageRule(output)) return null;
  const { git, base, branches, redact } = trial;
  const description = redactDescription(describeTrialCommit(trial), redact);
  const signing = { signCommits: branches.gitSettings.signCommits, env: {} };
  const deadline = Date.now() + HOOK_TIMEOUT_SECONDS * 1000;
  let result: (TrialOutcome & { commit: string }) | null = null;
  await findAcceptedForm(description, output, async (form) => {
    if (Date.now() > deadline) return output;
    const signOff = form.hasSignOff ? await readSignOff(git) : undefined;
    const message = finalizeMessage(formatCommitMessage(description, form), description.task, signOff);
    const rewordedCommit = await commitTree(git, `${commit}^{tree}`, [base.commit], message, signing);
    const { diagnoses, nameRefusal } = await tryPush(trial, rewordedCommit);
    if (diagnoses.some(({ level }) => level !== 'ok')) return nameRefusal ?? output;
    const note = `A run rewords its commits for the push rules, as in "${message.split('\n', 1)[0]}".`;
    result = {
      diagnoses: diagnoses.map((diagnosis) => ({ ...diagnosis, detail: `${diagnosis.detail} ${note}` })),
      commit: rewordedCommit,
    };
    return null;
  });
  return result;
}

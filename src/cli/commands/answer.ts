import { sendAnswer } from '../../client/runs/send-answer.js';
import { APPROVE } from '../../domain/decision/decision.js';
import { createCommandContext, type GlobalFlags } from '../invocation.js';
import { followRunUntilSettled, waitForAcknowledgement } from '../views/follow-run.js';

export async function answerDecision(
  flags: GlobalFlags & { follow?: boolean; option?: string },
  decision: string,
  words: string[],
): Promise<void> {
  const context = await createCommandContext(flags);
  const recipient = await sendAnswer(context, decision, { text: words.join(' '), option: flags.option });
  if ('filing' in recipient)
    return (await import('../views/follow-filing.js')).showAnsweredFiling(
      flags,
      context,
      recipient.filing,
      recipient.cursor,
    );
  if ('plan' in recipient)
    return (await import('../plan/run-commands.js')).showAnsweredPlan(flags, context, recipient.plan, recipient.cursor);
  return (flags.follow ? followRunUntilSettled : waitForAcknowledgement)(flags, context, recipient.run);
}

/** `id` is a decision, or a ticket that has one open decision. */
export function approveDecision(flags: GlobalFlags & { detach?: boolean }, id: string): Promise<void> {
  return answerDecision({ ...flags, follow: !flags.detach, option: APPROVE }, id, []);
}

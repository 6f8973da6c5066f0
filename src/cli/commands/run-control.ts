import type { ClientContext } from '../../client/context.js';
import { composeFeedback, type LineCommentInput } from '../../client/review/feedback.js';
import { callOperation } from '../../client/rpc/client.js';
import { createRequestId } from '../../client/rpc/request-id.js';
import type { RunAttachment } from '../../client/runs/attach.js';
import { skipTask } from '../../client/runs/skip-task.js';
import { followRun } from '../../client/watch/follow-run.js';
import type { RunCommand } from '../../domain/run/commands.js';
import { isClosed, isSettled, isWorking, type RunView } from '../../domain/run/view.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { printProgress } from '../output.js';
import { followRunUntilSettled, waitForAcknowledgement } from '../views/follow-run.js';
import { formatRunOutcome } from '../views/run.js';

type ResultHandler = (flags: GlobalFlags, context: ClientContext, run: RunAttachment) => Promise<void>;

async function sendRunCommand(
  flags: GlobalFlags,
  ticket: string,
  source: RunCommand | ((context: ClientContext) => Promise<RunCommand>),
  handleResult: ResultHandler,
): Promise<void> {
  const context = await createCommandContext(flags);
  const command = typeof source === 'function' ? await source(context) : source;
  const run = await callOperation(context, 'sendRunCommand', { ticket, command, requestId: createRequestId() });
  if (handleResult === followRunUntilSettled && run.url) printProgress(`Following ${run.ticket}: ${run.url}`);
  await handleResult(flags, context, run);
}

const createResultPrinter =
  (isFinal: (state: RunView) => boolean): ResultHandler =>
  async (flags, context, run) =>
    printResult(flags, await followRun(context, run, () => {}, isFinal), formatRunOutcome);

const isClosedAndSettled = (state: RunView): boolean => isClosed(state) && isSettled(state);

interface ResumeFlags extends GlobalFlags {
  note?: string;
  failedOnly?: boolean;
  budget?: number;
  detach?: boolean;
}

export function resumeRun(flags: ResumeFlags, id: string): Promise<void> {
  const { note, failedOnly, budget } = flags;
  const command: RunCommand = {
    kind: 'resume',
    note,
    failedOnly,
    ...(budget !== undefined && { budgetUsd: budget }),
  };
  return sendRunCommand(flags, id, command, flags.detach ? waitForAcknowledgement : followRunUntilSettled);
}

interface FeedbackFlags extends GlobalFlags {
  comment?: LineCommentInput[];
  commit?: string;
  detach?: boolean;
}

export function sendFeedback(flags: FeedbackFlags, id: string, words: string[]): Promise<void> {
  const comments = (flags.comment ?? []).map((comment) => ({ ...comment, commit: flags.commit }));
  const createCommand = async (context: ClientContext): Promise<RunCommand> => ({
    kind: 'feedback',
    text: await composeFeedback(context, id, words.join(' '), comments),
  });
  return sendRunCommand(flags, id, createCommand, flags.detach ? waitForAcknowledgement : followRunUntilSettled);
}

export async function skipSubtask(flags: GlobalFlags, id: string): Promise<void> {
  const result = await skipTask(await createCommandContext(flags), id);
  const { ticket, receipt } = result;
  printResult(flags, result, () => [
    receipt?.message ?? '',
    ...(isWorking(result)
      ? [`${ticket} continues in the background. \`forman pull --ticket ${ticket}\` follows it.`]
      : formatRunOutcome(result)),
  ]);
}

export function pauseRun(flags: GlobalFlags, id: string): Promise<void> {
  return sendRunCommand(flags, id, { kind: 'pause' }, createResultPrinter(isSettled));
}

export function cancelRun(flags: GlobalFlags, id: string): Promise<void> {
  return sendRunCommand(flags, id, { kind: 'cancel' }, createResultPrinter(isClosedAndSettled));
}

export async function markTicketDone(flags: GlobalFlags, id: string): Promise<void> {
  const context = await createCommandContext(flags);
  const { ticket, run } = await callOperation(context, 'markTicketDone', { ticket: id, requestId: createRequestId() });
  if (run) await createResultPrinter(isClosedAndSettled)(flags, context, run);
  else printResult(flags, { ticket, status: 'done' }, () => [`${ticket} is done, in the local tracker.`]);
}

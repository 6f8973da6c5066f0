import { callOperation } from '../../client/rpc/client.js';
import { createRequestId } from '../../client/rpc/request-id.js';
import type { SelectionFlags } from '../../client/runs/backlog.js';
import { findInterruptedRuns } from '../../client/watch/follow-run.js';
import { UserError } from '../../domain/errors.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { printProgress } from '../output.js';
import { formatNothingReady, formatProposalHint } from '../views/backlog.js';
import { followRunUntilSettled, waitForAcknowledgement } from '../views/follow-run.js';

interface PullFlags extends GlobalFlags, SelectionFlags {
  ticket?: string;
  all?: boolean;
  planOnly?: boolean;
  detach?: boolean;
}

const START_LABELS = { started: 'Started', resumed: 'Resumed', attached: 'Following' };

export async function pullTicket(flags: PullFlags, id?: string): Promise<void> {
  if (id !== undefined && (flags.all || flags.ticket !== undefined))
    throw new UserError('usage', `Give either ${id} or ${flags.all ? '--all' : '--ticket'}, not both.`);
  const context = await createCommandContext(flags);
  if (flags.all) return (await import('./backlog.js')).drainBacklog(flags, context);
  const { ticket = id, any, stack, detach, planOnly } = flags;
  // A run that is already working may be past its plan, so `--plan-only` attaches only to a named one.
  const interrupted = detach || planOnly || ticket !== undefined ? null : findInterruptedRuns(context);
  const { run, tracker, halted, waiting, problems } = await callOperation(context, 'pullTicket', {
    ticket,
    any,
    stack,
    planOnly,
    interrupted,
    requestId: createRequestId(),
  });
  for (const problem of problems) printProgress(problem);
  if (!run) {
    return printResult(flags, { ticket: null, tracker, waiting, problems }, () => [
      ...formatNothingReady(tracker, waiting),
      ...formatProposalHint(context),
    ]);
  }

  const skippedTickets = halted.filter((id) => id !== run.ticket);
  if (skippedTickets.length > 0)
    printProgress(`Skipping ${skippedTickets.join(', ')}: halted, and waiting for you (\`forman inbox\`).`);
  printProgress(
    `${START_LABELS[run.how]} ${run.ticket}${run.how === 'started' ? ` from the ${tracker} tracker` : ''}${run.url ? `: ${run.url}` : ''}`,
  );
  await (detach ? waitForAcknowledgement : followRunUntilSettled)(flags, context, run);
}

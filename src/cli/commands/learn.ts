import { callOperation } from '../../client/rpc/client.js';
import { followFiling } from '../../client/watch/follow-filing.js';
import { UserError } from '../../domain/errors.js';
import { getFollowUpDecisionId, UNDO } from '../../domain/filing/follow-up.js';
import { toFilingJson } from '../../domain/filing/state.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { formatFiling } from '../views/filing.js';
import { answerDecision } from './answer.js';

export async function runLearnCommand(flags: GlobalFlags, id?: string, undoTicketId?: string): Promise<void> {
  if (id === UNDO) {
    if (!undoTicketId)
      throw new UserError('usage', 'Name the merged ticket whose follow-up is to be undone: `forman learn undo T-1`.');
    return answerDecision(flags, getFollowUpDecisionId(undoTicketId), [UNDO]);
  }
  const context = await createCommandContext(flags);
  const keys = await callOperation(context, 'proposeFollowUps', { ticket: id });
  const filings = await Promise.all(keys.map((key) => followFiling(context, key, null)));
  printResult(flags, { follow_ups: filings.map(toFilingJson) }, () =>
    filings.length > 0
      ? [...filings.flatMap(formatFiling), 'Answer with `forman answer DECISION OPTION`.']
      : ['No merged ticket has minor findings left to follow up.'],
  );
}

import { readFilings } from '../../adapters/storage/filings.js';
import { readPlanStates } from '../../adapters/storage/plans.js';
import { parseDecisionTicketId } from '../../domain/decision/decision.js';
import type { Receipt } from '../../domain/decision/receipt.js';
import type { AnswerInput } from '../../domain/decision/resolve-answer.js';
import { UserError } from '../../domain/errors.js';
import { isFollowUpDecisionId } from '../../domain/filing/follow-up.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import { callOperation } from '../rpc/client.js';
import { createRequestId } from '../rpc/request-id.js';
import type { RunAttachment } from './attach.js';

/** The workflow that received the answer, which the caller can then follow. */
export type AnswerRecipient =
  { cursor: StateCursor; filing: string } | { cursor: StateCursor; plan: string } | { run: RunAttachment };

const isSameId = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

function getProposalFilingKey({ workspace }: ClientContext, decisionId: string): string {
  const filing = readFilings(workspace).find(({ decision }) => decision && isSameId(decision.id, decisionId));
  if (filing) return filing.key;
  throw new UserError('unknown_decision', `${decisionId} names no open decision. \`forman inbox\` lists them.`);
}

/** Finds a plan-level decision by its id, or by the id of the ticket or plan that it concerns. */
function findPlanDecision({ workspace }: ClientContext, name: string): { slug: string; decision: string } | null {
  for (const { slug, decisions } of readPlanStates(workspace)) {
    const match = decisions.find(({ id, ticket }) => isSameId(id, name) || isSameId(ticket, name));
    if (match) return { slug, decision: match.id };
  }
  return null;
}

export function getReceipt(recipient: AnswerRecipient): Receipt | undefined {
  return ('run' in recipient ? recipient.run : recipient).cursor?.receipt;
}

/** Routes the answer to the filing, plan or run that owns the decision with the id `decision`. */
export async function sendAnswer(
  context: ClientContext,
  decision: string,
  { text = '', option }: Partial<AnswerInput>,
): Promise<AnswerRecipient> {
  assertNotAgent(context.env);
  if (!option && !text)
    throw new UserError(
      'bad_input',
      `The answer to ${decision} has neither text nor an option. \`forman inbox\` lists the options.`,
    );
  const requestId = createRequestId();
  if (isFollowUpDecisionId(decision)) {
    const key = getProposalFilingKey(context, decision);
    return { filing: key, ...(await callOperation(context, 'answerProposal', { key, text, option, requestId })) };
  }
  const planDecision = findPlanDecision(context, decision);
  if (planDecision) {
    const { cursor } = await callOperation(context, 'answerPlan', { ...planDecision, text, option, requestId });
    return { cursor, plan: planDecision.slug };
  }
  const ticket = parseDecisionTicketId(decision);
  const command = { kind: 'answer', decision, text, option } as const;
  return { run: await callOperation(context, 'sendRunCommand', { ticket, command, requestId }) };
}

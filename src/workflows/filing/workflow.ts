import { condition, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { Outage } from '../../activities/types.js';
import { FILING_BACKOFF } from '../../domain/backoff.js';
import type { ChoiceAction } from '../../domain/decision/decision.js';
import { createReceipt } from '../../domain/decision/receipt.js';
import { type AnswerInput, resolveAnswer } from '../../domain/decision/resolve-answer.js';
import { rejectUnknownDecision, validateAnswer } from '../../domain/decision/validate-answer.js';
import { createFollowUpDecision } from '../../domain/filing/follow-up.js';
import { FILING_VERSION, type Filing } from '../../domain/filing/state.js';
import { formatCount, formatList, joinParagraphs } from '../../domain/text.js';
import type { CommandRejection, StateCursor } from '../../domain/versioned-state.js';
import { markIfLegacy, parseAnswerInput } from '../answers.js';
import { callActivity, describeActivityFailure } from '../call-activity.js';
import { answerFilingUpdate, answerSignal, filingQuery, resumeSignal, retryFilingUpdate } from '../messages.js';
import { projection } from '../sinks.js';
import { getCurrentTime, retryThroughOutages, sleepUntil } from '../timers.js';
import { assertStateVersion, throwIfRejected } from '../validation.js';

/** After this time, a follow-up that was filed automatically counts as kept. */
const UNDO_PERIOD_MS = 7 * 86_400_000;

interface FilingContext {
  filing: Filing;
  selectedOption: ChoiceAction | null;
  /** Each retry request ends the current backoff. */
  retryRequests: number;
}

/** Creates tickets and their relations exactly once. A follow-up is either proposed first, or can be undone afterwards. */
export async function filingWorkflow(filing: Filing): Promise<Filing> {
  assertStateVersion(filing, FILING_VERSION);
  const context: FilingContext = { filing, selectedOption: null, retryRequests: 0 };
  registerHandlers(context);
  const fileTickets = (): Promise<boolean> =>
    writeToTracker(context, 'fileTickets', `File ${formatCount(filing.tickets.length, 'ticket')}`);

  // No command follows an automatic follow-up, so a refusal of one becomes a proposal.
  if (filing.status === 'filing')
    filing.status = (await fileTickets()) ? 'filed' : filing.origin ? 'proposed' : 'failed';
  if (filing.status === 'filed') {
    if ((await waitForAnswer(context, UNDO_PERIOD_MS)) === 'undo')
      filing.status = (await writeToTracker(context, 'withdrawTickets', 'Undo the follow-up')) ? 'undone' : 'failed';
  } else if (filing.status === 'proposed') {
    if ((await waitForAnswer(context)) !== 'create') filing.status = 'declined';
    else filing.status = (await fileTickets()) ? 'filed' : 'failed';
  }
  publishState(filing);
  return filing;
}

function publishState(filing: Filing): void {
  filing.revision++;
  const titles = formatList(filing.tickets.map(({ title }) => title));
  setCurrentDetails(joinParagraphs(`Status: ${filing.status}`, filing.decision?.question, filing.wait?.reason, titles));
  projection.updateFiling(filing);
}

function registerHandlers(context: FilingContext): void {
  const { filing } = context;
  const validateAnswerInput = (input: AnswerInput): CommandRejection | null =>
    filing.decision
      ? validateAnswer(filing.decision, input, { name: filing.key, spentUsd: 0 })
      : rejectUnknownDecision('', 'the follow-up', []);
  const handleAnswer = (input: AnswerInput): StateCursor => {
    const answer = filing.decision && resolveAnswer(filing.decision, input);
    context.selectedOption = answer?.action ?? null;
    // The state is published once the main function has acted on the answer.
    return { key: filing.key, revision: filing.revision + 1, ...(answer && { receipt: createReceipt(answer) }) };
  };
  const handleRetry = (): StateCursor => {
    context.retryRequests++;
    filing.wait = null;
    publishState(filing);
    return { key: filing.key, revision: filing.revision };
  };
  const answerDescription = 'Answer the proposal: {"text": "create"}.';
  const retryDescription = 'Try the tracker again now. Needs no data.';
  setHandler(answerFilingUpdate, (payload) => handleAnswer(markIfLegacy(parseAnswerInput(payload))), {
    description: answerDescription,
    validator: (payload) => throwIfRejected(validateAnswerInput(parseAnswerInput(payload))),
  });
  setHandler(
    answerSignal,
    (payload) => {
      const input = markIfLegacy(parseAnswerInput(payload));
      const rejection = validateAnswerInput(input);
      if (!rejection) return void handleAnswer(input);
      filing.warnings = [...new Set([...filing.warnings, `The answer was rejected: ${rejection.message}`])];
      publishState(filing);
    },
    { description: answerDescription },
  );
  setHandler(retryFilingUpdate, handleRetry, { description: retryDescription });
  setHandler(resumeSignal, () => void handleRetry(), { description: retryDescription });
  setHandler(filingQuery, () => filing, { description: "The filing's whole state." });
}

/** Returns the selected option, or null if `timeoutMs` passes or the filing is not a follow-up. */
async function waitForAnswer(context: FilingContext, timeoutMs?: number): Promise<ChoiceAction | null> {
  const { filing } = context;
  if (!filing.origin) return null;
  const askedAt = filing.decision?.askedAt ?? getCurrentTime();
  filing.decision = createFollowUpDecision(filing, filing.origin, askedAt);
  const isAnswered = (): boolean => context.selectedOption !== null;
  // The client of an early answer waits for the next revision, which must not show the decision as open.
  if (!isAnswered()) publishState(filing);
  await (timeoutMs ? sleepUntil(Date.parse(askedAt) + timeoutMs, isAnswered) : condition(isAnswered));
  filing.decision = null;
  // Cleared only now, because an answer can arrive with the start of the workflow.
  const { selectedOption } = context;
  context.selectedOption = null;
  return selectedOption;
}

/** Retries through outages and expired sign-ins. Returns false if the tracker refuses the write. */
async function writeToTracker(
  context: FilingContext,
  activity: 'fileTickets' | 'withdrawTickets',
  summary: string,
): Promise<boolean> {
  const { filing } = context;
  let handledRequests = context.retryRequests;
  const attemptFiling = async (): Promise<{ kind: 'finished'; refusal: string | null } | Outage> => {
    handledRequests = context.retryRequests;
    filing.wait = null;
    publishState(filing);
    const { created, warnings, failure } = await callActivity(activity, summary, filing);
    filing.created = created;
    filing.warnings.push(...warnings);
    if (!failure || failure.errorKind === 'refused') return { kind: 'finished', refusal: failure?.reason ?? null };
    return { kind: 'outage', reason: failure.reason, retryAt: failure.retryAt };
  };
  filing.status = 'filing';
  filing.failure = null;
  filing.failure = await retryThroughOutages(FILING_BACKOFF, attemptFiling, async (wait) => {
    filing.wait = { on: 'tracker', ...wait };
    publishState(filing);
    await sleepUntil(wait.until, () => context.retryRequests !== handledRequests);
  }).then(({ refusal }) => refusal, describeActivityFailure);
  return filing.failure === null;
}

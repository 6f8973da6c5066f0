import { isAgentQuestion } from '../../decision/choices.js';
import {
  APPROVE,
  type Decision,
  normalizeAnswer,
  parseAmount,
  parseDecisionTicketId,
  selectBlockingDecisions,
} from '../../decision/decision.js';
import { type AnswerInput, resolveAnswer } from '../../decision/resolve-answer.js';
import { addNote } from '../../versioned-state.js';
import { type RunCommand, validateCommand } from '../commands.js';
import { needsPlanApproval } from '../plan-approval.js';
import type { PullRequestFeedback } from '../pull-request.js';
import { createRunReceipt, describeEffect } from '../receipt.js';
import { isRunHalted } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { findTaskById } from '../task-lookup.js';
import { applyCommand, applyFeedback } from './commands.js';
import { addGuidance } from './guidance.js';
import { endRun } from './lifecycle.js';
import { enqueueComment, enqueuePullRequestComment } from './outbox.js';

export interface CommentContext {
  now: string;
  source: 'ticket' | 'pullRequest';
  /** It is replayed from a history in which comments had no reply, and options had no ids. */
  isLegacy: boolean;
  /** The tracker's time of the comment. */
  postedAt?: string;
  /** See `FeedbackRequest`. */
  isQueued?: boolean;
}

interface CommentAnswer {
  /** The decision's id, if the comment names one. It may be closed. */
  namedId: string | undefined;
  decision: Decision | undefined;
  input: AnswerInput;
}

const COMMAND_WORD = /^(resume|retry|cancel)$/i;
const SKIP_COMMAND = /^skip\s+(\S+)\s*$/i;
const FEEDBACK_COMMAND = /^feedback\s+([^\s:]+):?\s*/i;
const ANSWER_WORD = /^\s*answer\s+/i;
/** Rich text editors replace two hyphens with a dash. */
const OPTION_FLAG = /^(?:--|[–—])option(?:[\s=]+|$)/i;

/** Rewrites `approve ID`, the syntax of the command line, as an answer. It would otherwise request a revision. */
function normalizeApproval(run: RunDraft, text: string): string {
  const id = /^approve\s+(\S+)$/i.exec(text)?.[1] ?? '';
  if (!needsPlanApproval(run) || parseDecisionTicketId(id).toLowerCase() !== run.ticket.id.toLowerCase()) return text;
  return id.includes(':') ? `${id} ${APPROVE}` : APPROVE;
}

/** Parses `[answer] [DECISION] (--option ID | TEXT)`. Without an id, it is for the first blocking decision. */
function parseCommentAnswer(run: RunDraft, text: string, { isLegacy }: CommentContext): CommentAnswer {
  const body = isLegacy ? text : normalizeApproval(run, text).replace(ANSWER_WORD, '');
  const [firstWord = ''] = body.split(isLegacy ? ' ' : /\s/, 1);
  const named = run.decisions.find(({ id }) => id.toLowerCase() === firstWord.toLowerCase());
  const isOwnId =
    /:p?\d+$/i.test(firstWord) && parseDecisionTicketId(firstWord).toLowerCase() === run.ticket.id.toLowerCase();
  const namedId = (isLegacy ? named && body !== firstWord : isOwnId) ? firstWord : undefined;
  const decision = namedId ? named : selectBlockingDecisions(run.decisions)[0];
  const remainder = body.slice(namedId?.length ?? 0);
  const answer = namedId || isLegacy ? remainder.replace(ANSWER_WORD, '').trim() : remainder;
  const isOption = !isLegacy && OPTION_FLAG.test(answer);
  const input = isOption ? { text: '', option: answer.replace(OPTION_FLAG, '') } : { text: answer, isLegacy };
  return { namedId, decision, input };
}

function enqueueReply(run: RunDraft, text: string, { source, isLegacy }: CommentContext): void {
  if (isLegacy) return;
  if (source === 'ticket') enqueueComment(run, text);
  else enqueuePullRequestComment(run, text);
}

function applyAndReply(run: RunDraft, command: RunCommand, context: CommentContext): void {
  const rejection = validateCommand(run, command);
  const previous = { ...run, decisions: [...run.decisions], tasks: run.tasks.map((task) => ({ ...task })) };
  applyCommand(run, command, context.now, { isReplyPosted: !context.isLegacy && context.source === 'ticket' });
  const reply = rejection
    ? `Nothing was done. ${rejection.message}`
    : (createRunReceipt(previous, command, run)?.message ?? `Resumed. ${describeEffect(run)}`);
  enqueueReply(run, reply, context);
}

/** Parses `feedback SUBTASK TEXT`. Any other text that starts with that word is an answer or feedback as a whole. */
function parseFeedbackCommand(run: RunDraft, text: string, { isQueued }: CommentContext): RunCommand | null {
  const [prefix = '', taskId = ''] = FEEDBACK_COMMAND.exec(text) ?? [];
  const task = isQueued ? undefined : findTaskById(run, taskId);
  return task ? { kind: 'feedback', task: task.id, text: text.slice(prefix.length) } : null;
}

/** Parses `skip SUBTASK`. Any other text that starts with that word is an answer or feedback. */
function parseSkipCommand({ ticket }: RunDraft, text: string, { isQueued }: CommentContext): RunCommand | null {
  const task = isQueued ? undefined : SKIP_COMMAND.exec(text)?.[1];
  return task?.toLowerCase().startsWith(`${ticket.id.toLowerCase()}.`) ? { kind: 'skip', task } : null;
}

/** Comments are polled, so an approval can arrive for a plan that its author has not seen. Returns the reply to one. */
function findStaleApproval(answer: CommentAnswer, { postedAt, isQueued }: CommentContext): string | null {
  const { namedId, decision, input } = answer;
  if (namedId || isQueued) return null;
  if (!decision) return normalizeAnswer(input.text) === APPROVE ? 'No plan or review awaits approval now.' : null;
  const isEarly = postedAt !== undefined && Date.parse(postedAt) < Date.parse(decision.askedAt);
  return isEarly && decision.kind === 'plan' && resolveAnswer(decision, input)?.action === 'approve'
    ? `The comment is older than the current plan. To approve that, comment \`/forman approve ${decision.id}\`.`
    : null;
}

/** `text` is what follows `/forman` in a comment. */
export function applyCommentCommand(run: RunDraft, text: string, context: CommentContext): void {
  const { isLegacy } = context;
  const answer = parseCommentAnswer(run, text, context);
  const { namedId, decision, input } = answer;
  const refusal = findStaleApproval(answer, context);
  if (refusal) return enqueueReply(run, `Nothing was done. ${refusal}`, context);
  // An agent's option may have the name of a command.
  const isAgentOption =
    !isLegacy &&
    decision !== undefined &&
    isAgentQuestion(decision) &&
    decision.options.some((label) => label.toLowerCase() === text.toLowerCase());
  if (!isAgentOption && /^(resume|retry)?$/i.test(text))
    return applyAndReply(run, { kind: 'resume', isLegacy }, context);
  if (!isAgentOption && /^cancel$/i.test(text)) {
    enqueueReply(run, `Took “${text}” as a command. ${run.ticket.id} is cancelled.`, context);
    return endRun(run, 'cancelled', 'You cancelled it in a comment.');
  }
  const taskCommand = parseSkipCommand(run, text, context) ?? parseFeedbackCommand(run, text, context);
  if (!isAgentOption && taskCommand) return applyAndReply(run, taskCommand, context);
  if (decision || namedId || input.option !== undefined)
    return applyAndReply(run, { kind: 'answer', decision: decision?.id ?? namedId ?? '', ...input }, context);
  if (!context.isQueued) return applyAndReply(run, { kind: 'feedback', text }, context);
  addGuidance(run, text);
  enqueueReply(run, `No decision is open, so the agents get your text as a note. ${describeEffect(run)}`, context);
}

/** Anyone with write access may request changes, but only the ticket's owner may raise the budget or approve. */
function findOwnerOnlyAction({ decision, input }: CommentAnswer): string | null {
  const answer = decision && resolveAnswer(decision, input);
  if (answer?.action === 'raise' && parseAmount(answer.text) !== null) return 'raise the budget';
  if (answer?.action === 'done') return 'close the ticket';
  return answer?.action === 'approve' && !input.isLegacy ? 'approve the run' : null;
}

export function applyPullRequestFeedback(run: RunDraft, feedback: PullRequestFeedback, context: CommentContext): void {
  const { body, inline } = feedback;
  const parsed = parseCommentAnswer(run, body, context);
  const { namedId, decision, input } = parsed;
  run.rounds.feedback++;
  if (inline.length === 0) {
    const ownerOnlyAction = findOwnerOnlyAction(parsed);
    if (ownerOnlyAction) {
      const refusal = `A comment on the pull request cannot ${ownerOnlyAction}.`;
      enqueueReply(run, `${refusal} The ticket’s owner can, with \`forman answer ${decision?.id}\`.`, context);
      return addNote(run, refusal);
    }
    const selectsOption = decision && decision.kind !== 'gate' && resolveAnswer(decision, input)?.option;
    const isAnswer = isRunHalted(run) && (selectsOption || run.decisions.some(({ task }) => task));
    const isExplicit = !context.isLegacy && (input.option !== undefined || (namedId && decision?.kind !== 'gate'));
    const isCommand = COMMAND_WORD.test(body) || parseSkipCommand(run, body, context);
    if (isAnswer || isExplicit || isCommand) return applyCommentCommand(run, body, context);
  }
  applyFeedback(run, { ...feedback, isQueued: context.isQueued });
  if (decision?.kind === 'blocker' && !decision.task)
    applyCommand(run, { kind: 'answer', decision: decision.id, text: '', option: 'retry' }, context.now);
}

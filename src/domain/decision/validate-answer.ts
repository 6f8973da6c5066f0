import { formatUsd } from '../text.js';
import type { CommandRejection } from '../versioned-state.js';
import { formatChoices } from './choices.js';
import { type Decision, parseAmount } from './decision.js';
import { type AnswerInput, acceptsIndex, isDigits, resolveAnswer } from './resolve-answer.js';

export const MAX_MESSAGE_LENGTH = 20_000;

/** The run or plan that a budget belongs to. */
export interface BudgetOwner {
  name: string;
  spentUsd: number;
}

export const rejectInput = (message: string): CommandRejection => ({ code: 'bad_input', message });

/** Validates a note, an answer or feedback. */
export function validateMessage(text: string): CommandRejection | null {
  if (!text.trim()) return rejectInput('The text is empty. Say what the agent should know.');
  if (text.length <= MAX_MESSAGE_LENGTH) return null;
  return rejectInput(`The text has ${text.length} characters, and the limit is ${MAX_MESSAGE_LENGTH}. Shorten it.`);
}

export function validateBudget(amountUsd: number | null, { name, spentUsd }: BudgetOwner): CommandRejection | null {
  if (amountUsd !== null && Number.isFinite(amountUsd) && amountUsd > spentUsd) return null;
  return rejectInput(`${name} has spent ${formatUsd(spentUsd)}. Give its new total budget, as a number above that.`);
}

/** Validates what needs no decision: an answer has either an option or text. */
export function validateAnswerInput({ text, option }: AnswerInput): CommandRejection | null {
  if (!option) return validateMessage(text);
  return text ? rejectInput('The answer has both an option and text. Give only one of them.') : null;
}

/** Validates `input` as an answer to a `decision` of a run, a plan or a follow-up proposal. */
export function validateAnswer(decision: Decision, input: AnswerInput, owner: BudgetOwner): CommandRejection | null {
  const { id, kind, options } = decision;
  const rejection = validateAnswerInput(input);
  if (rejection) return rejection;
  const answer = resolveAnswer(decision, input);
  if (!answer) return rejectInput(`${id} has no option ${input.option}. Its options are: ${formatChoices(decision)}.`);
  if (answer.action === 'raise') return validateBudget(parseAmount(answer.text), owner);
  if (answer.option !== null || kind === 'question') return null;
  if (kind === 'proposal') return rejectInput(`Answer ${id} with one of: ${options.join(', ')}.`);
  // Any other text becomes guidance, so a mistyped option number would start a paid round.
  if (!isDigits(answer.text) || !(input.isLegacy || acceptsIndex(decision))) return null;
  const numberedOptions = options.map((label, index) => `${index + 1} (${label})`).join(', ');
  return rejectInput(`${id} has no option ${answer.text}. Answer ${numberedOptions}, or in your own words.`);
}

export function rejectUnknownDecision(id: string, ownerName: string, decisions: Decision[]): CommandRejection {
  const openIds = decisions.map((decision) => decision.id).join(', ') || 'none';
  return {
    code: 'unknown_decision',
    message: `${id || 'The answer'} names no open decision (${ownerName} has: ${openIds}). \`forman inbox\` lists them.`,
  };
}

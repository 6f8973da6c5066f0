import { getChoices, isAgentQuestion } from './choices.js';
import { type Choice, type ChoiceAction, type Decision, normalizeAnswer } from './decision.js';

/** What the user sent: the id of an option, or else text. */
export interface AnswerInput {
  /** Empty if `option` is set. */
  text: string;
  option?: string;
  /** It is replayed from a history that was recorded before options had ids. */
  isLegacy?: boolean;
}

export interface ResolvedAnswer {
  decision: string;
  /** The id of the selected option, or null for typed text. */
  option: string | null;
  action: ChoiceAction;
  /** The option's label, or the typed text. */
  text: string;
}

/** A review request lists no such option, but accepts it. */
const CANCEL_CHOICE: Choice = { id: 'cancel', label: 'cancel', action: 'cancel', recommended: false };

export const isDigits = (text: string): boolean => /^\d+$/.test(text);

/** False if a number could be the answer itself: an amount, or a reply to what an agent wrote. */
export function acceptsIndex({ kind, task }: Decision): boolean {
  return kind !== 'budget' && kind !== 'question' && task === null;
}

function matchKeyword(decision: Decision, choices: Choice[], text: string, allowsIndex: boolean): Choice | undefined {
  const keyword = normalizeAnswer(text);
  return (
    choices.find(({ label }) => normalizeAnswer(label) === keyword) ??
    choices.find(({ action }) => (action === 'draft' || decision.kind === 'declined') && keyword === action) ??
    (allowsIndex && isDigits(keyword)
      ? choices.find(({ label }) => label === decision.options[Number(keyword) - 1])
      : undefined)
  );
}

function matchText(decision: Decision, choices: Choice[], { text, isLegacy }: AnswerInput): Choice | undefined {
  const trimmedText = text.trim();
  if (isLegacy) {
    if (decision.kind === 'gate' && trimmedText.toLowerCase() === CANCEL_CHOICE.id) return CANCEL_CHOICE;
    const allowsIndex = decision.kind !== 'budget' && !decision.options.some(isDigits);
    return matchKeyword(decision, getChoices(decision), trimmedText, allowsIndex);
  }
  if (isAgentQuestion(decision)) return choices.find(({ label }) => label === text);
  return matchKeyword(decision, choices, trimmedText, acceptsIndex(decision) && isDigits(trimmedText));
}

/** Resolves an answer to a decision of a run, a plan or a follow-up proposal. Null if `input.option` names no option. */
export function resolveAnswer(decision: Decision, input: AnswerInput): ResolvedAnswer | null {
  const choices = [...getChoices(decision), ...(decision.kind === 'gate' ? [CANCEL_CHOICE] : [])];
  const { option } = input;
  const choice = option ? choices.find(({ id }) => id === option.toLowerCase()) : matchText(decision, choices, input);
  if (choice) return { decision: decision.id, option: choice.id, action: choice.action, text: choice.label };
  if (option) return null;
  const action = decision.kind === 'budget' ? 'raise' : 'answer';
  return { decision: decision.id, option: null, action, text: input.text.trim() };
}

/** Whether `input` ends a run or a plan, which starts no agent. The same words can also be an answer to an agent. */
export function isClosingAnswer(decision: Decision | undefined, input: AnswerInput): boolean {
  const action = decision && resolveAnswer(decision, input)?.action;
  if (action === 'approve') return decision?.kind !== 'plan';
  return action === 'cancel' || (action === 'done' && decision?.kind === 'declined');
}

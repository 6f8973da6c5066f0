import { truncate } from '../text.js';
import type { ChoiceAction } from './decision.js';
import type { ResolvedAnswer } from './resolve-answer.js';

/** Tells the user which answers a command took, and what happens now. */
export interface Receipt {
  answers: ResolvedAnswer[];
  message: string;
}

const MAX_QUOTE_LENGTH = 300;

export const quoteAnswer = (text: string): string => `“${truncate(text, MAX_QUOTE_LENGTH)}”`;

export function describeAnswer({ decision, option, text }: ResolvedAnswer): string {
  return `${decision}: took ${option === null ? 'your text' : 'the option'} ${quoteAnswer(text)}.`;
}

const DELEGATION_EFFECT = 'The ticket goes to an agent.';

/** The effects of the answers to plans and proposals. A run describes its own next step. */
const EFFECTS: Partial<Record<ChoiceAction, string>> = {
  answer: DELEGATION_EFFECT,
  delegate: DELEGATION_EFFECT,
  done: 'The ticket counts as done.',
  drop: 'The plan goes on without the ticket.',
  raise: 'The plan has the new budget.',
  cancel: 'The plan is cancelled.',
  create: 'forman files the follow-up.',
  ignore: 'No follow-up is filed.',
  keep: 'The follow-up stays.',
  undo: 'forman withdraws the follow-up.',
};

export function createReceipt(answer: ResolvedAnswer, effect: string | undefined = EFFECTS[answer.action]): Receipt {
  return { answers: [answer], message: [describeAnswer(answer), effect].filter(Boolean).join(' ') };
}

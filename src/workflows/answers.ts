import { patched } from '@temporalio/workflow';
import type { AnswerInput } from '../domain/decision/resolve-answer.js';
import { parsePayload, parseText } from './validation.js';

export function parseAnswerInput(payload: unknown): AnswerInput {
  const { text, option } = parsePayload(payload);
  return { text: parseText(text), option: parseText(option) || undefined };
}

/** Marks a message that is replayed from before options had ids. An Update's validator must not call it. */
export function markIfLegacy<T extends object>(message: T): T {
  return patched('typed-decisions') ? message : { ...message, isLegacy: true };
}

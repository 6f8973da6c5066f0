import { ApplicationFailure } from '@temporalio/workflow';
import { stripControlCharacters } from '../domain/text.js';
import type { CommandRejection } from '../domain/versioned-state.js';

/** For an Update's validator. A rejected Update leaves nothing in the history. */
export function throwIfRejected(rejection: CommandRejection | null): void {
  if (rejection) throw ApplicationFailure.nonRetryable(rejection.message, rejection.code);
}

export function assertStateVersion(state: { version: number } | undefined, expected: number): void {
  if (state?.version === expected) return;
  const message = `The workflow's input has version ${state?.version}, and this build of forman needs version ${expected}.`;
  // A plain Error fails only the workflow task, so another build's workflow stays open until it is migrated.
  throw typeof state?.version === 'number' ? new Error(message) : ApplicationFailure.nonRetryable(message);
}

/** People type payloads into the Temporal UI, so one may be absent, a bare string or of any other type. */
export function parsePayload(payload: unknown): Record<string, unknown> {
  return typeof payload === 'string' ? { text: payload } : { ...Object(payload) };
}

export function parseText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? stripControlCharacters(String(value)).trim() : '';
}

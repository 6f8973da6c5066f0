import type { Receipt } from './decision/receipt.js';

/** Makes every property read-only, so that an assignment outside a reducer is a type error. */
export type ReadonlyState<T> = T extends (infer Item)[]
  ? ReadonlyState<Item>[]
  : T extends object
    ? { readonly [Key in keyof T]: ReadonlyState<T[Key]> }
    : T;

/** Identifies one version of a workflow's state. An Update returns it, so a client can wait for the matching files. */
export interface StateCursor {
  key: string;
  revision: number;
  /** Set by an Update that answered a decision. */
  receipt?: Receipt;
}

export function hasReachedCursor(state: StateCursor, cursor: StateCursor | null): boolean {
  return cursor === null || (state.key === cursor.key && state.revision >= cursor.revision);
}

/** Why a command is invalid in the current state. `code` is the `code` of a `--json` error. */
export interface CommandRejection {
  code: string;
  message: string;
}

const MAX_NOTES = 20;

/** Adds `text` to the notes shown to the user, unless it is already there. The oldest note is dropped at the limit. */
export function addNote(state: { notes: string[] }, text: string): void {
  if (!state.notes.includes(text)) state.notes = [...state.notes, text].slice(-MAX_NOTES);
}

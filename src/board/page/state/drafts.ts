import { useSyncExternalStore } from 'preact/compat';
import { readEntry, sharedEntries, writeEntry } from './shared-entries.js';

/** Unsent input. It is stored in the browser and shared by its tabs. */
export interface Draft<T> {
  value: T;
  /** Returns the current value, for code that runs after an `await`. */
  read(): T;
  set(value: T): void;
  /** Deletes the draft, unless it was edited after `value` was rendered. */
  clear(): void;
}

/** `subject` is the id of the decision or ticket that the input is for. */
export const getDraftKey = (kind: string, workspace: string, subject = ''): string =>
  `draft/${kind}/${workspace}/${subject}`;

/** Returns the parts of a key that `getDraftKey` returned, or null for any other key. */
export function parseDraftKey(key: string): { kind: string; workspace: string; subject: string } | null {
  const [prefix, kind = '', workspace = '', ...subject] = key.split('/');
  return prefix === 'draft' ? { kind, workspace, subject: subject.join('/') } : null;
}

let lastEditedKey: string | null = null;
/** Returns the key of the draft that was last edited in this tab. */
export const getLastEditedDraftKey = (): string | null => lastEditedKey;

export const hasDraft = (key: string): boolean => readEntry(key) !== undefined;

const isSameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Returns the draft `key`, whose value is `emptyValue` until it is set. The value must be JSON. */
export function useDraft<T>(key: string, emptyValue: T): Draft<T> {
  const value = useSyncExternalStore(sharedEntries.subscribe, () => readEntry<T>(key)) ?? emptyValue;
  return {
    value,
    read: () => readEntry<T>(key) ?? emptyValue,
    set(next) {
      lastEditedKey = key;
      writeEntry(key, isSameJson(next, emptyValue) ? undefined : next);
    },
    clear() {
      if (isSameJson(readEntry(key), value)) writeEntry(key, undefined);
    },
  };
}

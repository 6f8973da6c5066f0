import { xchacha20poly1305 } from '@noble/ciphers/chacha.js';
import { bytesToHex, hexToBytes, managedNonce } from '@noble/ciphers/utils.js';
import { MAX_UNSENT_INPUT_AGE_MS } from '../../../domain/board/unsent-input.js';
import { createStore } from './store.js';

// Entries are kept in localStorage, as one item each, so that tabs never overwrite each other's. Any later server on this
// port can read and write that storage, so the values are encrypted with a key that only the board's page receives.

interface Entry {
  savedAt: number;
  value: unknown;
}

const ITEM_PREFIX = 'forman entry ';
const MAX_ITEM_COUNT = 200;
/** In characters. Browsers allow an origin at least 2.5 million. */
const MAX_STORED_LENGTH = 2_400_000;

const SECRET = hexToBytes(document.querySelector('meta[name=draft-secret]')?.getAttribute('content') ?? '');

/** Synchronous, unlike Web Crypto, so that the last keystroke before a reload is stored. */
const createCipher = (): ReturnType<typeof xchacha20poly1305> => managedNonce(xchacha20poly1305)(SECRET);

export const sharedEntries = createStore<ReadonlyMap<string, Entry>>(new Map());

function formatItem({ savedAt, value }: Entry): string {
  return `${savedAt} ${bytesToHex(createCipher().encrypt(new TextEncoder().encode(JSON.stringify(value))))}`;
}

const parseSavedAt = (item: string): number => Number.parseInt(item, 10) || 0;

/** Returns null for an item that another installation wrote. */
function parseItem(item: string): Entry | null {
  try {
    const bytes = createCipher().decrypt(hexToBytes(item.slice(item.indexOf(' ') + 1)));
    return { savedAt: parseSavedAt(item), value: JSON.parse(new TextDecoder().decode(bytes)) };
  } catch {
    return null;
  }
}

function cacheEntry(key: string, entry: Entry | null): void {
  const entries = new Map(sharedEntries.get());
  if (entry) entries.set(key, entry);
  else entries.delete(key);
  sharedEntries.set(entries);
}

/** Returns the names and values of the stored items, newest first. */
function listItems(): [string, string][] {
  const items = Object.entries<string>(localStorage).filter(([name]) => name.startsWith(ITEM_PREFIX));
  return items.sort(([, a], [, b]) => parseSavedAt(b) - parseSavedAt(a));
}

/** Removes the items that have expired, and the oldest ones beyond the limits. */
function evictItems(): void {
  let totalLength = 0;
  for (const [index, [name, item]] of listItems().entries()) {
    totalLength += item.length;
    const isExpired = Date.now() - parseSavedAt(item) >= MAX_UNSENT_INPUT_AGE_MS;
    if (isExpired || index >= MAX_ITEM_COUNT || totalLength > MAX_STORED_LENGTH) localStorage.removeItem(name);
  }
}

export function readEntry<T>(key: string, maxAgeMs = Number.POSITIVE_INFINITY): T | undefined {
  const entry = sharedEntries.get().get(key);
  return entry && Date.now() - entry.savedAt < maxAgeMs ? (entry.value as T) : undefined;
}

/** Stores `value` for all tabs. An undefined `value` deletes the entry. */
export function writeEntry(key: string, value: unknown): void {
  const entry = value === undefined ? null : { savedAt: Date.now(), value };
  cacheEntry(key, entry);
  try {
    if (!entry) return localStorage.removeItem(ITEM_PREFIX + key);
    const item = formatItem(entry);
    // One huge paste must not evict all other entries.
    if (item.length > MAX_STORED_LENGTH / 2) return;
    localStorage.setItem(ITEM_PREFIX + key, item);
    evictItems();
  } catch {
    // Storage is blocked or full, so the entry is kept in memory only.
  }
}

function loadItem(name: string): void {
  cacheEntry(name.slice(ITEM_PREFIX.length), parseItem(localStorage.getItem(name) ?? ''));
}

try {
  evictItems();
  for (const [name] of listItems()) loadItem(name);
} catch {
  // Storage is blocked.
}
// The item is read again, because this tab may have written it since the event was queued.
addEventListener('storage', ({ key }) => key?.startsWith(ITEM_PREFIX) && loadItem(key));

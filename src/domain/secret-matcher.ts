import { listSecretEncodings } from './secret-encodings.js';

/** Shorter values would match ordinary text. It is also the window length of the rolling hash. */
export const MIN_SECRET_LENGTH = 8;

/** One occurrence of `secret`, in any encoding, from index `start` up to `end`. */
export interface SecretMatch {
  secret: string;
  start: number;
  end: number;
}

/** Encoded secrets by the hash of their first characters, then by their length. */
type PatternIndex = Map<number, Map<number, Map<string, string>>>;

const HASH_BASE = 31;
const OLDEST_CHARACTER_WEIGHT = HASH_BASE ** MIN_SECRET_LENGTH % 2 ** 32;
const FILTER_MASK = 0xffff;
const LINE_BREAKS = /[\r\n]+/g;

function hashPrefix(pattern: string): number {
  let hash = 0;
  for (let index = 0; index < MIN_SECRET_LENGTH; index++)
    hash = (Math.imul(hash, HASH_BASE) + pattern.charCodeAt(index)) | 0;
  return hash;
}

function indexPatterns(secrets: string[]): PatternIndex {
  const index: PatternIndex = new Map();
  for (const secret of secrets) {
    for (const pattern of listSecretEncodings(secret).map((encoded) => encoded.replace(LINE_BREAKS, ''))) {
      if (pattern.length < MIN_SECRET_LENGTH) continue;
      const hash = hashPrefix(pattern);
      const byLength = index.get(hash) ?? new Map<number, Map<string, string>>();
      byLength.set(pattern.length, (byLength.get(pattern.length) ?? new Map<string, string>()).set(pattern, secret));
      index.set(hash, byLength);
    }
  }
  return index;
}

/** A Rabin-Karp search: one pass over the text, whatever the number of secrets. */
function createSearch(secrets: string[]): (text: string) => SecretMatch[] {
  const patterns = indexPatterns(secrets);
  const hashFilter = new Uint8Array(FILTER_MASK + 1);
  for (const hash of patterns.keys()) hashFilter[hash & FILTER_MASK] = 1;
  return (text) => {
    const matches: SecretMatch[] = [];
    for (let index = 0, hash = 0; index < text.length; index++) {
      const start = index + 1 - MIN_SECRET_LENGTH;
      const removed = start > 0 ? Math.imul(text.charCodeAt(start - 1), OLDEST_CHARACTER_WEIGHT) : 0;
      hash = (Math.imul(hash, HASH_BASE) + text.charCodeAt(index) - removed) | 0;
      if (start < 0 || !hashFilter[hash & FILTER_MASK]) continue;
      for (const [length, secretsByPattern] of patterns.get(hash) ?? []) {
        const secret = secretsByPattern.get(text.slice(start, start + length));
        if (secret !== undefined) matches.push({ secret, start, end: start + length });
      }
    }
    return matches;
  };
}

/** Converts the indexes of `matches`, which refer to `text` without its line breaks, to indexes in `text`. */
function restoreIndexes(text: string, matches: SecretMatch[]): SecretMatch[] {
  const indexes = new Uint32Array(text.length);
  for (let index = 0, count = 0; index < text.length; index++)
    if (text[index] !== '\n' && text[index] !== '\r') indexes[count++] = index;
  return matches.map(({ secret, start, end }) => ({
    secret,
    start: indexes[start] ?? 0,
    end: (indexes[end - 1] ?? 0) + 1,
  }));
}

const searchCache = new WeakMap<string[], ReturnType<typeof createSearch>>();

/**
 * Finds `secrets` in `text`, ordered by `start`. Line breaks are ignored, because base64 and hexadecimal output is
 * wrapped. The search index is cached by the identity of `secrets`, which must not be mutated.
 */
export function findSecrets(text: string, secrets: string[]): SecretMatch[] {
  if (secrets.length === 0 || text.length < MIN_SECRET_LENGTH) return [];
  const search = searchCache.get(secrets) ?? createSearch(secrets);
  searchCache.set(secrets, search);
  const unwrappedText = text.replace(LINE_BREAKS, '');
  const matches = search(unwrappedText);
  return matches.length > 0 && unwrappedText.length < text.length ? restoreIndexes(text, matches) : matches;
}

/** Replaces each occurrence of `secrets` in `text`. Overlapping occurrences are replaced together. */
export function replaceSecrets(text: string, secrets: string[]): string {
  let result = '';
  let copiedLength = 0;
  for (const { start, end } of findSecrets(text, secrets)) {
    if (start >= copiedLength) result += `${text.slice(copiedLength, start)}[redacted]`;
    copiedLength = Math.max(copiedLength, end);
  }
  return result + text.slice(copiedLength);
}

import { redactJson } from './secrets.js';
import { truncateMiddle } from './text.js';

/** No state, activity input, result or message is larger. It fits Temporal's 2 MiB even if encrypted and in base64. */
export const MAX_PAYLOAD_BYTES = 1_500_000;
/** A state accepts no more data above this size. The rest of a payload is for progress on what it already has. */
export const MAX_STATE_BYTES = 1_100_000;

/** Frozen parts of a state are shared between its revisions, so each is measured once. */
const frozenSizes = new WeakMap<object, number>();

function countUtf8Bytes(text: string): number {
  let byteCount = text.length;
  for (let index = text.search(/[^ -~]/); index >= 0 && index < text.length; index++) {
    const code = text.charCodeAt(index);
    const isSurrogate = code >= 0xd800 && code <= 0xdfff;
    if (code >= 0x80) byteCount += code < 0x800 || isSurrogate ? 1 : 2;
  }
  return byteCount;
}

/** Returns the size of `value` as UTF-8 JSON. */
export function measureJsonBytes(value: unknown): number {
  if (typeof value !== 'object' || value === null) return countUtf8Bytes(JSON.stringify(value) ?? 'null');
  const knownSize = frozenSizes.get(value);
  if (knownSize !== undefined) return knownSize;
  const sizes = Array.isArray(value)
    ? value.map(measureJsonBytes)
    : Object.entries(value)
        .filter(([, item]) => item !== undefined)
        .map(([key, item]) => measureJsonBytes(key) + 1 + measureJsonBytes(item));
  const size = sizes.reduce((sum, itemSize) => sum + itemSize, Math.max(2, sizes.length + 1));
  if (Object.isFrozen(value)) frozenSizes.set(value, size);
  return size;
}

export function formatKilobytes(byteCount: number): string {
  return `${Math.ceil(byteCount / 1000)} kB`;
}

/** Removes the middle of `text`, with a marker, until it takes at most `maxBytes` in JSON. */
export function truncateToBytes(text: string, maxBytes: number): string {
  let result = truncateMiddle(text, maxBytes);
  for (let maxLength = result.length, size = measureJsonBytes(result); size > maxBytes; ) {
    maxLength = Math.floor((maxLength * maxBytes) / size);
    result = truncateMiddle(text, maxLength);
    size = measureJsonBytes(result);
  }
  return result;
}

/** Truncates every string in `value` to `maxBytes`, which must exceed the length of any identifier in it. */
export function truncateStrings<T>(value: T, maxBytes: number): T {
  return measureJsonBytes(value) <= maxBytes ? value : redactJson(value, (text) => truncateToBytes(text, maxBytes));
}

/** Returns the longest prefix of `items` that fits in `maxBytes`, and at least `minCount` of them. */
export function takeWithinBytes<T>(items: T[], maxBytes: number, minCount = 0): T[] {
  let totalBytes = 1;
  return items.filter((item, index) => {
    totalBytes += measureJsonBytes(item) + 1;
    return index < minCount || totalBytes <= maxBytes;
  });
}

/** How far text is shortened: the size of each string, and the length of each list that can lose items. */
export interface TextLimit {
  maxBytes: number;
  maxItems: number;
}

/** The last `maxBytes` still exceeds every identifier, timestamp and commit hash. */
const TEXT_LIMITS: TextLimit[] = [
  { maxBytes: 8000, maxItems: 100 },
  { maxBytes: 3000, maxItems: 50 },
  { maxBytes: 1000, maxItems: 25 },
  { maxBytes: 300, maxItems: 10 },
  { maxBytes: 120, maxItems: 3 },
];

/** Applies `shorten` with ever stricter limits until `value` fits in `maxBytes`, or the strictest has been applied. */
export function shrinkToFit<T>(value: T, maxBytes: number, shorten: (value: T, limit: TextLimit) => T): T {
  return TEXT_LIMITS.reduce(
    (current, limit) => (measureJsonBytes(current) <= maxBytes ? current : shorten(current, limit)),
    value,
  );
}

import { createHash } from 'node:crypto';

const hashSha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/**
 * Derives a deterministic entity id from `parts`. Linear rejects duplicate ids, which makes creation idempotent, and
 * requires the UUID v4 format. The last group is a checksum of the others: see `isClientId`.
 */
export function createClientId(...parts: string[]): string {
  const hex = hashSha256(JSON.stringify(parts));
  const prefix = `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(12, 15)}-8${hex.slice(15, 18)}-`;
  return prefix + computeChecksum(prefix);
}

/**
 * True if forman generated `id`. The author cannot be used, because forman posts with the user's API key, and Linear
 * rewrites hidden markers in the body.
 */
export function isClientId(id: string): boolean {
  return id.slice(24) === computeChecksum(id.slice(0, 24));
}

function computeChecksum(prefix: string): string {
  return hashSha256(`forman ${prefix}`).slice(0, 12);
}

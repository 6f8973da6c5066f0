import { createHash } from 'node:crypto';

const MARKER_PREFIX = '<!-- forman:';

/** Returns an HTML comment. `idempotencyKey` is hashed so that it cannot terminate the comment. */
export function createCommentMarker(idempotencyKey: string): string {
  return `${MARKER_PREFIX}${createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 32)} -->`;
}

/** Identifies forman's comments. The author cannot, because forman often posts with a user's token. */
export function hasCommentMarker(text: string): boolean {
  return text.includes(MARKER_PREFIX);
}

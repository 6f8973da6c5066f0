import { findLimitViolation } from '../../domain/attachment/limits.js';
import { findSecrets } from '../../domain/secret-matcher.js';
import { inspectImage } from './images.js';

const PRIVATE_KEY_PATTERN = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;

/** Returns why `bytes` cannot be added to the `accepted` attachments, as a clause, or null. */
export function findContentProblem(bytes: Buffer, accepted: { size: number }[], secrets: string[]): string | null {
  const violation = findLimitViolation(accepted, bytes.length);
  if (violation) return violation;
  // Compressed pixels have no text to find, and searching them blocks the worker for seconds.
  if (inspectImage(bytes)) return null;
  const text = bytes.toString();
  if (PRIVATE_KEY_PATTERN.test(text)) return 'it contains a private key';
  return findSecrets(text, secrets).length > 0 ? 'it contains a secret from your environment or a .env file' : null;
}

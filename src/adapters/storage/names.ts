import { createHash } from 'node:crypto';

export const computeDigest = (text: string, length = 6): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

/** Reduces `name` to the characters that are valid in a directory name, a workflow id and a task queue. */
export const sanitizeName = (name: string): string =>
  name
    .replace(/[^\w-]+/g, '-')
    .replace(/^-|-$/g, '')
    .slice(0, 30) || 'repo';

import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { formatRecord, readRecord, writeText } from '../../adapters/storage/files.js';
import type { ClientContext } from '../context.js';

const secretSchema = z.string().check(z.regex(/^[0-9a-f]{64}$/));

/** Returns the key, in hexadecimal, with which the page encrypts unsent input. Unlike the token, it outlasts a launch. */
export function loadDraftSecret({ workspace }: ClientContext): string {
  const path = join(workspace.home, 'board-draft-key.json');
  const storedSecret = readRecord(path, secretSchema);
  if (storedSecret) return storedSecret;
  const secret = randomBytes(32).toString('hex');
  writeText(path, formatRecord(secret), { mode: 0o600 });
  return secret;
}

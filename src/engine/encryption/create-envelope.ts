import { randomBytes } from 'node:crypto';
import type { Envelope } from '../../workflows/authentication/envelope.js';

export function createEnvelope(purpose: string, value: unknown): Envelope {
  return { purpose, id: randomBytes(8).toString('hex'), time: Date.now(), value };
}

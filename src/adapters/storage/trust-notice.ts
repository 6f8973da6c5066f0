import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { PendingTrust } from '../../domain/decision/notices.js';
import { type Schema, text } from '../../domain/schemas/common.js';
import { readRecord, writeRecord } from './files.js';

// The worker's record of settings that await approval, so that the inbox need not load the settings.

const pendingTrustSchema: Schema<PendingTrust> = z.lazy(() => z.object({ hash: text, reason: text, since: text }));

const getNoticePath = ({ dir }: { dir: string }): string => join(dir, 'trust-notice.json');

export function readTrustNotice(workspace: { dir: string }): PendingTrust | null {
  return readRecord(getNoticePath(workspace), pendingTrustSchema);
}

export function writeTrustNotice(workspace: { dir: string }, notice: PendingTrust | null): void {
  if (notice) writeRecord(getNoticePath(workspace), notice);
  else rmSync(getNoticePath(workspace), { force: true });
}

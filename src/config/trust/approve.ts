import { createHash } from 'node:crypto';
import type { Environment } from '../paths.js';
import { readApprovalRecord, writeApprovalRecord } from './approval-record.js';
import { isSameSetting, type SensitiveSetting, type Trust } from './evaluate.js';

const toStoredSetting = ({ file, key, value, targets }: SensitiveSetting) => ({ file, key, value, targets });

/** Identifies exactly what `approveAllSettings` would approve. */
export function computeTrustHash({ settings }: Trust): string {
  const grants = settings.map(({ file, key, grantedJson, targets }) => [file, key, grantedJson, targets]);
  return createHash('sha256').update(JSON.stringify(grants)).digest('hex');
}

export function approveAllSettings(env: Environment, root: string, { settings }: Trust): void {
  writeApprovalRecord(env, root, { isComplete: true, settings: settings.map(toStoredSetting) });
}

/** Adds `settings` to the record. All other approvals, and all other pending values, stay as they are. */
export function approveSettings(env: Environment, root: string, settings: SensitiveSetting[]): void {
  if (settings.length === 0) return;
  const record = readApprovalRecord(env, root) ?? { isComplete: false, settings: [] };
  const others = record.settings.filter((stored) => !settings.some((setting) => isSameSetting(setting, stored)));
  writeApprovalRecord(env, root, { ...record, settings: [...others, ...settings.map(toStoredSetting)] });
}

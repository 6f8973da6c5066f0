import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { readRecord, writeText } from '../adapters/storage/files.js';
import { formatStamp, isStampReliable } from '../adapters/tracker/local/file-stamp.js';
import {
  getApprovalsDirectory,
  getUserConfigDirectory,
  PRIVATE_SETTINGS_FILE,
  SHARED_SETTINGS_FILE,
} from '../config/paths.js';
import type { Settings } from '../config/schema.js';
import { number, type Schema, text } from '../domain/schemas/common.js';
import type { ClientContext } from './context.js';

// Loading the settings takes about as long as the rest of `forman status`, so the few that it shows are cached.

export type StatusSettings = Pick<Settings, 'plansDir' | 'maxPoints' | 'budget'>;

type SettingsScope = Pick<ClientContext, 'workspace' | 'env'>;

const cacheSchema: Schema<{ fingerprint: string; settings: StatusSettings }> = z.lazy(() => {
  const budget = z.object({ ticketUsd: number, dayUsd: number, planUsd: number });
  return z.object({ fingerprint: text, settings: z.object({ plansDir: text, maxPoints: number, budget }) });
});

/** Changes with a settings file or an approval. Returns null if a file's stamp is not reliable yet. */
function computeFingerprint({ workspace: { root }, env }: SettingsScope): string | null {
  const fileStats = [
    // A new build can have other defaults.
    import.meta.dirname,
    getApprovalsDirectory(env),
    join(getUserConfigDirectory(env), 'config.json'),
    join(root, SHARED_SETTINGS_FILE),
    join(root, PRIVATE_SETTINGS_FILE),
  ].map((path) => statSync(path, { throwIfNoEntry: false }));
  if (fileStats.some((stats) => stats && !isStampReliable(stats))) return null;
  return fileStats.map((stats) => stats && formatStamp(stats)).join();
}

/** Throws if the settings are invalid. Use the result only for display: limits are enforced with `loadSettings`. */
export async function loadStatusSettings(scope: SettingsScope): Promise<StatusSettings> {
  const { workspace, env } = scope;
  const cachePath = join(workspace.dir, 'status-settings.json');
  // Computed before the load, so that an edit during the load invalidates the result.
  const fingerprint = computeFingerprint(scope);
  const cached = readRecord(cachePath, cacheSchema);
  if (cached?.fingerprint === fingerprint) return cached.settings;
  const { loadSettings } = await import('../config/settings.js');
  const { plansDir, maxPoints, budget } = loadSettings(env, workspace.root);
  const settings = { plansDir, maxPoints, budget };
  try {
    if (fingerprint && existsSync(workspace.dir)) writeText(cachePath, JSON.stringify({ fingerprint, settings }));
  } catch {
    // The cache is only an optimization, so a failed write is ignored.
  }
  return settings;
}

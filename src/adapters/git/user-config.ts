import { statSync } from 'node:fs';
import { resolve } from 'node:path';

/** Section and variable names are in lower case. A key can repeat, and its last value applies. */
export type ConfigEntry = [key: string, value: string];

/** The part of `Git` that this module needs. */
type GitRunner = ((args: string[]) => Promise<string>) & { cwd: string };

interface ConfigSnapshot {
  entries: ConfigEntry[];
  files: string[];
  fileVersions: string;
  expiresAt: number;
}

/** Bounds the delay until a configuration file that did not exist before is noticed. */
const MAX_SNAPSHOT_AGE_MS = 30_000;

const snapshotsByCheckout = new Map<string, ConfigSnapshot>();

const getFileVersions = (files: string[]): string =>
  files.map((file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs).join();

/** Parses a `key\nvalue` record of `git config -z`. A key without a value means true. */
function parseConfigEntry(record: string): ConfigEntry {
  const [key = '', ...valueLines] = record.split('\n');
  return [key, valueLines.length > 0 ? valueLines.join('\n') : 'true'];
}

/** Returns the effective git configuration of the user's checkout. Runs git only if one of its files has changed. */
export async function readUserConfig(git: GitRunner): Promise<ConfigEntry[]> {
  const cached = snapshotsByCheckout.get(git.cwd);
  if (cached && cached.expiresAt > Date.now() && cached.fileVersions === getFileVersions(cached.files))
    return cached.entries;
  const records = [...(await git(['config', '-z', '--list', '--show-origin'])).matchAll(/([^\0]*)\0([^\0]*)\0/g)];
  const files = [...new Set(records.map(([, origin = '']) => origin))]
    .filter((origin) => origin.startsWith('file:'))
    .map((origin) => resolve(git.cwd, origin.slice('file:'.length)));
  const entries = records.map(([, , record = '']) => parseConfigEntry(record));
  const expiresAt = Date.now() + MAX_SNAPSHOT_AGE_MS;
  snapshotsByCheckout.set(git.cwd, { entries, files, fileVersions: getFileVersions(files), expiresAt });
  return entries;
}

export function getConfigValue(entries: ConfigEntry[], key: string): string | undefined {
  return entries.findLast(([entryKey]) => entryKey === key)?.[1];
}

import { posix } from 'node:path';
import { assertCheckoutInPlace } from '../checkout-location.js';
import { readText, writeText } from '../files.js';
import { type BackupPaths, RECORDS_DIRECTORY } from './paths.js';

// The backup also covers a `ticketsDir` outside `.forman/`. It records the setting, which may itself need restoring.

const getRecordPath = ({ backup }: BackupPaths): string => `${backup}/tickets-directory`;

/** Returns null if the tickets are under `.forman/`. */
export function readExternalTicketsDirectory(paths: BackupPaths): string | null {
  return readText(getRecordPath(paths)) || null;
}

/** Returns true if the recorded directory has changed. */
export function recordTicketsDirectory(paths: BackupPaths, ticketsDir: string): boolean {
  const directory = posix.normalize(ticketsDir).replace(/\/$/, '');
  const externalDirectory = [RECORDS_DIRECTORY, '.'].includes(directory.split('/')[0] ?? '') ? null : directory;
  if (readExternalTicketsDirectory(paths) === externalDirectory) return false;
  assertCheckoutInPlace(paths);
  writeText(getRecordPath(paths), externalDirectory ?? '');
  return true;
}

import { hasInsufficientSpace } from '../../adapters/storage/storage-fault.js';
import { UserError } from '../../domain/errors.js';

/** A new database and its write-ahead log need about 5 MB. */
const MIN_FREE_MEGABYTES = 8;

export const isDiskFull = (path: string): boolean => hasInsufficientSpace(path, MIN_FREE_MEGABYTES);

export function assertDiskSpace(path: string): void {
  if (isDiskFull(path))
    throw new UserError(
      'disk_full',
      `The disk that holds ${path} is full: the engine needs at least ${MIN_FREE_MEGABYTES} MB. Free some space and try again.`,
    );
}

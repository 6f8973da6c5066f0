import { constants, existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { getErrorMessage, ServiceError } from '../../domain/errors.js';
import { listEntries } from '../sandbox/policy/file-system.js';
import { getErrorCode } from '../storage/files.js';
import { readUpToLimit } from './source.js';

const REASONS_BY_ERROR_CODE: Record<string, string> = {
  ENOENT: 'it does not exist',
  ENOTDIR: 'it does not exist',
  EACCES: 'you have no permission to read it',
};

export const hasHiddenSegment = (relativePath: string): boolean =>
  relativePath.split('/').some((segment) => segment.startsWith('.'));

export const describeFileError = (error: unknown): string =>
  REASONS_BY_ERROR_CODE[getErrorCode(error)] ?? getErrorMessage(error);

/** Finds the file whose name looks like that of `path`: a macOS screenshot's has U+202F where a person types a space. */
export function resolveTypedPath(path: string): string {
  if (existsSync(path)) return path;
  const typedName = basename(path).normalize('NFKC');
  const entry = listEntries(dirname(path)).find(({ name }) => name.normalize('NFKC') === typedName);
  return entry ? join(dirname(path), entry.name) : path;
}

/** Reads the regular file at `realPath`, without blocking on a FIFO. The message of a thrown error is a clause. */
export async function readRegularFile(realPath: string): Promise<Buffer> {
  try {
    const handle = await open(realPath, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    try {
      if (!(await handle.stat()).isFile()) throw new Error('it is not a regular file');
      return await readUpToLimit(handle.createReadStream({ autoClose: false }));
    } finally {
      await handle.close();
    }
  } catch (error) {
    throw new ServiceError('refused', describeFileError(error));
  }
}

import mime from 'mime/lite';

/** The registry lists these extensions as MPEG transport streams. */
const TYPESCRIPT_FILE_PATTERN = /\.m?ts$/i;

export function getMediaType(fileName: string): string {
  if (TYPESCRIPT_FILE_PATTERN.test(fileName)) return 'text/plain';
  return mime.getType(fileName) ?? 'application/octet-stream';
}

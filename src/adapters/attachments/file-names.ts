import { extname } from 'node:path';
import filenamify from 'filenamify';
import { toSingleLine } from '../../domain/text.js';

/** With an extension and a numeric suffix, this stays below the 255 bytes that file systems allow. */
const MAX_STEM_BYTES = 200;
const EXTENSION_PATTERN = /^\.[a-z\d]{1,12}$/i;

function splitExtension(name: string): [stem: string, extension: string] {
  const extension = EXTENSION_PATTERN.test(extname(name)) ? extname(name) : '';
  return [name.slice(0, name.length - extension.length), extension];
}

/** Returns the last segment of the untrusted `name` as a file name that is neither hidden nor a command-line option. */
export function toSafeFileName(name: string): string {
  const lastSegment = toSingleLine(name.split(/[/\\]/).findLast(Boolean) ?? '', 1000);
  const [stem, extension] = splitExtension(filenamify(lastSegment, { replacement: '_', maxLength: 1000 }));
  const buffer = new Uint8Array(MAX_STEM_BYTES);
  const { written } = new TextEncoder().encodeInto(stem.replace(/^[\s.-]+/, ''), buffer);
  return `${Buffer.from(buffer.subarray(0, written)).toString().trim() || 'attachment'}${extension}`;
}

/** Numbers `name` if one of `usedNames` equals it on a case-insensitive file system. */
export function toUniqueFileName(name: string, usedNames: string[]): string {
  const fold = (text: string): string => text.normalize().toLowerCase();
  const used = new Set(usedNames.map(fold));
  const [stem, extension] = splitExtension(name);
  let candidate = name;
  for (let suffix = 2; used.has(fold(candidate)); suffix++) candidate = `${stem}-${suffix}${extension}`;
  return candidate;
}

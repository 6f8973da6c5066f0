import { InvalidArgumentError } from 'commander';
import type { LineCommentInput } from '../../client/review/feedback.js';

const COMMENT_PATTERN = /^(.+?):(old:)?([1-9]\d*)(?:-([1-9]\d*))?:\s*(\S.*)$/s;

/** Parses one `--comment`, and appends it to those before it. */
export function collectLineComment(text: string, previous: LineCommentInput[] = []): LineCommentInput[] {
  const [, path, oldPrefix, start, end = start, body] = COMMENT_PATTERN.exec(text) ?? [];
  if (!path || !body)
    throw new InvalidArgumentError('Give PATH:LINE: TEXT. LINE is 12, 12-15, or old:12 for a removed line.');
  return [...previous, { path, side: oldPrefix ? 'old' : 'new', start_line: Number(start), line: Number(end), body }];
}

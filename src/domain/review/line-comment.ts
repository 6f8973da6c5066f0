import { formatCodeBlock, formatCount, joinParagraphs, shortenCommit, truncate } from '../text.js';

/** `old` numbers the lines of a file before the change, and `new` after it. */
export const SIDES = ['old', 'new'] as const;
export type Side = (typeof SIDES)[number];

/** `side` and `line` are the last line of the range. The start defaults to the same. */
export interface LineRange {
  side: Side;
  line: number;
  start_side?: Side;
  start_line?: number;
}

/** A person's comment on lines of the diff of `commit`. */
export interface LineComment extends LineRange {
  path: string;
  commit: string;
  /** The code that the comment is about. */
  quote: string;
  body: string;
}

const MAX_QUOTED_LINES = 20;
const MAX_QUOTED_LINE_LENGTH = 240;

/** Omits the middle of a long range. The line numbers identify the rest. */
export function formatQuote(lines: string[]): string {
  const omittedCount = lines.length - MAX_QUOTED_LINES;
  const keptLines =
    omittedCount > 1 ? lines.toSpliced(MAX_QUOTED_LINES / 2, omittedCount, `… ${omittedCount} more lines`) : lines;
  return keptLines.map((line) => truncate(line, MAX_QUOTED_LINE_LENGTH)).join('\n');
}

/** Returns a phrase such as "new lines 3 to 5". */
export function describeLineRange({ side, line, start_side = side, start_line = line }: LineRange): string {
  if (start_side !== side) return `${start_side} line ${start_line} to ${side} line ${line}`;
  return start_line === line ? `${side} line ${line}` : `${side} lines ${start_line} to ${line}`;
}

/** A comment from a code host has only a path and a line, and no line once it is outdated. */
type AnyLineComment = LineComment | { path: string; line: number | null; body: string };

/** Formats `comment` for an agent. The body is not indented or escaped. */
export function formatLineComment(comment: AnyLineComment): string {
  const { path, line, body } = comment;
  const heading = `${path}${line ? `:${line}` : ''}: ${body}`;
  if (!('quote' in comment)) return heading;
  const location = `${describeLineRange(comment)} in the diff of commit ${shortenCommit(comment.commit)}`;
  return `${heading}\n\nThat comment is on ${location}:\n${formatCodeBlock(comment.quote)}`;
}

/** Joins `note` and `comments` into the text of one feedback round. `head` is the branch's current commit. */
export function formatReviewFeedback(note: string, comments: LineComment[], head: string | null): string {
  if (comments.length === 0) return note;
  const paths = [...new Set(comments.map(({ path }) => path))];
  const subject = paths.length === 1 ? paths[0] : formatCount(paths.length, 'file');
  return joinParagraphs(
    note.trim() && note,
    `${formatCount(comments.length, 'comment')} on ${subject}`,
    'Old line numbers refer to a file before the branch’s changes, and new line numbers to the file after them.',
    head &&
      comments.some(({ commit }) => commit !== head) &&
      `The branch has since moved to commit ${shortenCommit(head)}. For a comment on another commit, find the lines by the quoted code.`,
    ...comments.map(formatLineComment),
  );
}

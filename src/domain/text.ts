/** Truncates `text` to `maxLength` characters, including the ellipsis, without splitting a surrogate pair. */
export function truncate(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

const TRUNCATION_MARKER = '\n[… cut …]\n';

/** Removes the middle of `text`, because command output starts with the first error and ends with the summary. */
export function truncateMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const headLength = Math.floor(maxLength / 3);
  const tailLength = maxLength - headLength - TRUNCATION_MARKER.length;
  if (tailLength < 1) return truncate(text, maxLength);
  return (
    text.slice(0, headLength).replace(/[\ud800-\udbff]$/, '') +
    TRUNCATION_MARKER +
    text.slice(-tailLength).replace(/^[\udc00-\udfff]/, '')
  );
}

const ESCAPE_SEQUENCE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern matches control characters in order to remove them
  /\u001b\][^\u0007\u001b\n]{0,2000}(?:\u0007|\u001b\\)|(?:\u001b\[|\u009b)[0-?]*[ -/]*[@-~]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern matches control characters in order to remove them
const CONTROL_CHARACTER = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Removes terminal escape sequences, bidirectional overrides, and control characters other than newline and tab. */
export function stripControlCharacters(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '').replace(CONTROL_CHARACTER, '');
}

/** Matches any text that `toSingleLine` might change. For most text, this one test avoids three replacements. */
const NEEDS_NORMALIZATION = /[^ -~\u00a1-\u167f\u2010-\u2027\u2070-\u2fff\u3001-\ufefe\uff00-\uffff]| {2}|^ | $/;

export function toSingleLine(text: string, maxLength = 200): string {
  return truncate(
    NEEDS_NORMALIZATION.test(text) ? stripControlCharacters(text).replace(/\s+/g, ' ').trim() : text,
    maxLength,
  );
}

/** Wraps `text` in a Markdown code fence that is longer than any backtick run in `text`. */
export function formatCodeBlock(text: string): string {
  const longestBacktickRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestBacktickRun + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function formatList(items: string[]): string {
  return items.map((item) => `- ${item.trim().replaceAll('\n', '\n  ')}`).join('\n');
}

export type OptionalText = string | false | null | undefined;

export function joinParagraphs(...parts: OptionalText[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Returns a Markdown section, or an empty string if `body` is empty. */
export function formatSection(heading: string, body: OptionalText): string {
  return body ? `## ${heading}\n\n${body}` : '';
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export const roundUsd = (amount: number): number => Math.round(amount * 1e6) / 1e6;

/** Prefixes `~` if `estimated`, meaning that `amount` was computed from token counts and a price table. */
export function formatUsd(amount: number, estimated = false): string {
  return `${estimated ? '~' : ''}$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function shortenCommit(commit: string): string {
  return commit.slice(0, 7);
}

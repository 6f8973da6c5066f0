import { shortenCommit, stripControlCharacters, toSingleLine, truncate } from '../text.js';
import { type Span, sanitizeHttpUrl, splitCodeSpans } from './document.js';

/** An invisible character that stops a code host or tracker from recognizing a keyword or mention. */
const WORD_JOINER = '\u2060';

const CLOSING_KEYWORD = /(?:clos|resolv|complet)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?/;
/** Matches `#1`, `owner/repo#1`, `ENG-1` or a URL, after any punctuation. */
const ISSUE_REFERENCE = /[^a-z\d]+(?:(?:issue|ticket)s?[^a-z\d]+)?\S{0,200}?(?:(?<=[#-])\d|\/\/)/;
const CLOSING_KEYWORD_BEFORE_REFERENCE = new RegExp(
  `(?<![a-z])(?:${CLOSING_KEYWORD.source})(?=${ISSUE_REFERENCE.source})`,
  'gi',
);

/** Disables keywords such as "fixes #1". Apply it to the final `markdown`, because trackers also scan code blocks. */
export function escapeClosingKeywords(markdown: string): string {
  return markdown.replace(
    CLOSING_KEYWORD_BEFORE_REFERENCE,
    (keyword) => `${keyword[0]}${WORD_JOINER}${keyword.slice(1)}`,
  );
}

function escapeProse(text: string): string {
  return (
    text
      .replace(/[\\`*[\]|~$]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&')
      // Prevent autolinking, which would include a following backslash or backtick in the link.
      .replace(/:(?=\/\/)|(?<=www)\./gi, '\\$&')
      .replace(/&(?=#?\w+;)/g, '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('@', `@${WORD_JOINER}`)
  );
}

function renderCodeSpan(code: string): string {
  if (code === '') return '';
  const delimiter = '`'.repeat(
    (code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0) + 1,
  );
  return delimiter.length > 1 ? `${delimiter} ${code} ${delimiter}` : `${delimiter}${code}${delimiter}`;
}

function renderSpan(span: Span, maxLength: number): string {
  if (typeof span === 'string') {
    const parts = splitCodeSpans(truncate(stripControlCharacters(span).replace(/\s+/g, ' '), maxLength));
    return parts.map((part) => (typeof part === 'string' ? escapeProse(part) : renderCodeSpan(part.code))).join('');
  }
  if ('code' in span) return renderCodeSpan(toSingleLine(span.code, maxLength));
  // The code host autolinks a commit hash only outside a code span.
  if ('commit' in span) return escapeProse(toSingleLine(shortenCommit(span.commit)));
  const label = escapeProse(toSingleLine(span.link, maxLength));
  const url = sanitizeHttpUrl(span.url);
  return url ? `[${label}](${url})` : label;
}

/** Renders `spans` as one line that cannot start a Markdown block. Each span is truncated to `maxLength` characters. */
export function renderInlineMarkdown(spans: Span[], maxLength: number): string {
  return spans
    .map((span) => renderSpan(span, maxLength))
    .join('')
    .trim()
    .replace(/^[-+=#>:]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}

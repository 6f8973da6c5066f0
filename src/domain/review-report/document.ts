import type { Verdict } from '../verification/verdict.js';

// The document model of a review report. Every string is untrusted and must be escaped by the renderer.

/** A plain string is prose, in which backticks delimit code. */
export type Span = string | { code: string } | { commit: string } | { link: string; url: string | null };

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export interface Entry {
  tone: Tone;
  /** A short label written by forman, such as "Passed". */
  label: string;
  text: Span[];
  /** Evidence or an answer, shown under the text. */
  detail?: string;
  /** Command output. */
  output?: string;
}

export interface Section {
  topic:
    | 'attention'
    | 'summary'
    | 'criteria'
    | 'checks'
    | 'proof'
    | 'findings'
    | 'tasks'
    | 'choices'
    | 'order'
    | 'plan';
  title: string;
  /** Text shown before `entries`. At least one of `intro` and `entries` is non-empty. */
  intro: Span[];
  entries: Entry[];
}

export interface ReportVerdict {
  tone: Tone;
  headline: string;
  reasons: Verdict['reasons'];
  /** The evidence for `headline`. It contains no ticket or agent text, so its length is bounded. */
  explanation: Span[];
}

/** Splits `prose` into plain text and code spans. */
export function splitCodeSpans(prose: string): (string | { code: string })[] {
  return prose.split(/(?<!`)`(?!\s*`)([^`\n]+)`(?!`)/).map((part, index) => (index % 2 === 1 ? { code: part } : part));
}

/** Returns `url` with link delimiters percent-encoded, or null unless it is a valid HTTP or HTTPS URL. */
export function sanitizeHttpUrl(url: string | null): string | null {
  if (!url || url.length > 2000 || !/^https?:\/\//i.test(url) || !URL.canParse(url)) return null;
  const { origin, href } = new URL(url);
  // This also rejects a URL that contains credentials.
  if (!href.startsWith(origin) || !/^https?:\/\/[\w.:[\]-]+$/.test(origin)) return null;
  const percentEncode = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return origin + href.slice(origin.length).replace(/[ "'()<>[\\\]`|]/g, percentEncode);
}

export function joinSpans(items: Span[][], separator: string): Span[] {
  return items.flatMap((item, index) => (index === 0 ? item : [separator, ...item]));
}

const MAX_LISTED_ITEMS = 10;

/** Lists the first of `items` as code, separated by commas. */
export function listCodeSpans(items: string[]): Span[] {
  const spans = items.slice(0, MAX_LISTED_ITEMS).map((code): Span[] => [{ code }]);
  return joinSpans(items.length > MAX_LISTED_ITEMS ? [...spans, ['and more']] : spans, ', ');
}

import { joinParagraphs, stripControlCharacters, toSingleLine } from '../text.js';
import { inferTypeFromText, parseChangeType, selectTypeName } from './change-type.js';
import { type CommitConvention, MAX_LINE_LENGTH, NO_CONVENTION, PREFERRED_LINE_LENGTH } from './convention.js';
import { formatHeader, parseSubject, type SubjectSource } from './convention-subject.js';
import { quoteClosingReferences, quoteFooterReferences } from './issue-references.js';
import {
  capitalize,
  findCharacterBoundary,
  removeFullStop,
  removeTicketPrefix,
  truncateSubject,
  uncapitalize,
} from './subject-syntax.js';
import { finalizeMessage } from './task-trailer.js';

/** The content of a commit message, independent of its form. */
export interface CommitDescription extends SubjectSource {
  /** The value of the task trailer. Null for a commit without an agent's work. */
  task: string | null;
  body: string;
  /** Applied by the style `original`. Other styles replace the subject's ticket key and Conventional Commits prefix. */
  convention?: CommitConvention;
  /** The value of the `Signed-off-by` trailer. */
  signOff?: string;
}

/** In the order in which they are tried. */
export const SUBJECT_STYLES = [
  'original',
  'conventional',
  'ticketColon',
  'ticketSpace',
  'ticketBrackets',
  'conventionalTicketScope',
  'conventionalCapitalized',
  'plain',
] as const;

export interface MessageForm {
  style: (typeof SUBJECT_STYLES)[number];
  isSubjectOnly: boolean;
  /** If true, git adds `Signed-off-by`. */
  hasSignOff: boolean;
  /** A limit that a hook has stated. */
  maxLineLength: number | null;
  /** The Conventional Commits types that a hook has listed. Empty if any is allowed. */
  allowedTypes: string[];
  /** A pre-push hook or the remote refused other forms, so it also applies where there is no commit hook. */
  isRequiredByPush?: boolean;
}

export const DEFAULT_FORM: MessageForm = {
  style: 'original',
  isSubjectOnly: false,
  hasSignOff: false,
  maxLineLength: null,
  allowedTypes: [],
};

const SHORT_SUBJECT_LENGTH = 50;
const MAX_INDENT_LENGTH = 12;

const CONVENTIONAL_PREFIX = /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^()]+\))?(!?): */i;
/** Starts the footer of a conventional commit, which a blank line must precede. */
const BREAKING_NOTE = /^[ |*]*BREAKING[ -]CHANGE(?=[:\s])/gim;
/** The subjects that linters exempt. */
const MERGE_SUBJECT = /^Merge (branch |.* into )/;

function isExemptMerge({ task, convention }: CommitDescription, header: string): boolean {
  return task === null && !convention?.appliesToMerges && MERGE_SUBJECT.test(header);
}

/** Returns the prefix and the text of the subject. */
function formatSubject(description: CommitDescription, { style, allowedTypes }: MessageForm): [string, string] {
  const { ticket } = description;
  const subject = quoteClosingReferences(toSingleLine(description.subject, Number.POSITIVE_INFINITY)) || ticket;
  const unprefixed = removeTicketPrefix(subject, description);
  const [prefix = '', statedType = '', scope = '', breakingMark = ''] = CONVENTIONAL_PREFIX.exec(unprefixed) ?? [];
  const text = quoteClosingReferences(removeFullStop(unprefixed.slice(prefix.length))) || ticket;
  const type = selectTypeName(parseChangeType(statedType) ?? inferTypeFromText(text) ?? description.type, allowedTypes);
  const [capitalized, lowerCased] = [capitalize(text), uncapitalize(text)];
  const subjects: Record<MessageForm['style'], [string, string]> = {
    original: ['', subject],
    conventional: [`${type}${scope}${breakingMark}: `, lowerCased],
    ticketColon: [`${ticket}: `, capitalized],
    ticketSpace: [`${ticket} `, capitalized],
    ticketBrackets: [`[${ticket}] `, capitalized],
    conventionalTicketScope: [`${type}(${ticket})${breakingMark}: `, lowerCased],
    conventionalCapitalized: [`${type}${scope}${breakingMark}: `, capitalized],
    plain: ['', capitalized],
  };
  return subjects[style];
}

/** Wraps at `width` with a hanging indent. A word, such as a URL, is split only if it exceeds `maxLength`. */
function wrapLine(line: string, width: number, maxLength: number): string[] {
  if (line.length <= width) return [line];
  const marker = (/^ *([-*] |\d+\. )?/.exec(line)?.[0] ?? '').slice(0, MAX_INDENT_LENGTH);
  const lines: string[] = [];
  let rest = line.slice(marker.length).trim();
  while (rest) {
    const window = `${rest.slice(0, maxLength + 1)} `.slice(0, maxLength - marker.length + 1);
    const wordEnd = Math.max(window.lastIndexOf(' ', width - marker.length), window.indexOf(' '));
    const end = wordEnd > 0 ? wordEnd : findCharacterBoundary(rest, maxLength - marker.length);
    lines.push(`${lines.length === 0 ? marker : ' '.repeat(marker.length)}${rest.slice(0, end)}`);
    rest = rest.slice(end).trimStart();
  }
  return lines;
}

export function wrapBody(body: string, maxLength = MAX_LINE_LENGTH): string {
  return stripControlCharacters(body)
    .replaceAll('\t', '  ')
    .split('\n')
    .flatMap((line) => wrapLine(line.trimEnd(), Math.min(maxLength, PREFERRED_LINE_LENGTH), maxLength))
    .join('\n');
}

/** Returns the header, and the whole text of the subject if the header lacks a part of it. */
function formatStyledHeader(
  description: CommitDescription,
  form: MessageForm,
  maxLength: number,
): [header: string, fullText: string] {
  const { convention = NO_CONVENTION } = description;
  const [prefix, text] = formatSubject(description, form);
  const header = truncateSubject(prefix + text, prefix.length, maxLength);
  if (form.style !== 'original' || !convention.prefix || isExemptMerge(description, header))
    return [header, header === prefix + text ? '' : formatSubject(description, { ...form, style: 'plain' })[1]];
  const content = parseSubject(description, convention);
  const formatted = formatHeader(content, { ...convention, maxHeaderLength: maxLength }, description);
  return [formatted.header, formatted.isTruncated ? capitalize(content.text) : ''];
}

/** Returns the message that hooks are given. Secrets must be redacted first, because wrapping can split one. */
export function formatCommitMessage(description: CommitDescription, form: MessageForm): string {
  const { convention = NO_CONVENTION, ticket } = description;
  const maxLength = Math.min(form.maxLineLength ?? MAX_LINE_LENGTH, MAX_LINE_LENGTH);
  const styleLength = form.style === 'original' ? MAX_LINE_LENGTH : PREFERRED_LINE_LENGTH;
  const headerLength = Math.min(
    maxLength,
    convention.maxHeaderLength,
    form.isSubjectOnly ? SHORT_SUBJECT_LENGTH : styleLength,
  );
  const [header, fullText] = formatStyledHeader(description, form, headerLength);
  if (form.isSubjectOnly) return `${header}\n`;
  const prose = quoteClosingReferences(joinParagraphs(fullText, description.body));
  const isConventional = convention.prefix === 'typed';
  const text = isConventional ? quoteFooterReferences(prose) : prose;
  const bodyLength = (text.split(BREAKING_NOTE, 1)[0] ?? '').trim().length;
  const isLinted = !isExemptMerge(description, header);
  const body = joinParagraphs(
    isLinted && bodyLength < convention.minBodyLength && `This commit is part of the work on ${ticket}.`,
    text,
    isLinted && convention.requiresReference && `Refs: ${ticket}`,
  );
  const wrappedBody = wrapBody(body, Math.min(maxLength, convention.maxBodyLineLength));
  const spacedBody = isConventional ? wrappedBody.replace(BREAKING_NOTE, '\n$&') : wrappedBody;
  return finalizeMessage(joinParagraphs(header, spacedBody), description.task, description.signOff);
}

export function redactDescription(description: CommitDescription, redact: (text: string) => string): CommitDescription {
  const [subject, body] = [stripControlCharacters(description.subject), stripControlCharacters(description.body)];
  return { ...description, subject: redact(subject), body: redact(body) };
}

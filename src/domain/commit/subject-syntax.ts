import type { CommitConvention, SubjectPrefix } from './convention.js';

export interface SubjectSyntax {
  emoji: CommitConvention['emoji'];
  /** `type(scope): text` counts as `area`, because only the name tells a type from an area. */
  prefix: Exclude<SubjectPrefix, 'typed'>;
  /** The type, area or ticket id. Empty if `prefix` is `plain`. */
  name: string;
  scope: string;
  isBreaking: boolean;
  text: string;
}

const EMOJI_PREFIX = /^(?:(:[a-z\d_+-]+:)|\p{Extended_Pictographic}(?:\p{Extended_Pictographic}|\ufe0f|\u200d)*) */u;
export const TICKET_ID = /[A-Z][A-Z\d]*-\d+/;
const PREFIX_PATTERNS: [SubjectSyntax['prefix'], RegExp][] = [
  ['ticketBrackets', new RegExp(`^\\[(?<name>${TICKET_ID.source})\\]:? *`)],
  ['ticketColon', new RegExp(`^(?<name>${TICKET_ID.source}): +`)],
  ['ticketSpace', new RegExp(`^(?<name>${TICKET_ID.source}) +(- +)?`)],
  ['bracketedArea', /^\[(?<name>[^\]]{1,40})\]:? */],
  ['area', /^(?<name>[\w@./-]{1,40}(, ?[\w@./-]{1,40}){0,3})(\((?<scope>[^()]{0,60})\))?(?<mark>!)? ?:( +|(?=\p{L}))/u],
];

/** Splits a single-line `subject` into its prefix and its text. */
export function parseSubjectSyntax(subject: string): SubjectSyntax {
  const emojiMatch = EMOJI_PREFIX.exec(subject);
  const emoji = emojiMatch && (emojiMatch[1] ? 'code' : 'character');
  const rest = subject.slice(emojiMatch?.[0].length);
  for (const [prefix, pattern] of PREFIX_PATTERNS) {
    const match = pattern.exec(rest);
    if (!match) continue;
    const { name = '', scope = '', mark } = match.groups ?? {};
    return { emoji, prefix, name, scope: scope.trim(), isBreaking: Boolean(mark), text: rest.slice(match[0].length) };
  }
  return { emoji, prefix: 'plain', name: '', scope: '', isBreaking: false, text: rest };
}

export function removeTicketPrefix(subject: string, { ticket, task }: { ticket: string; task: string | null }): string {
  const [firstWord = ''] = subject.split(' ', 1);
  const key = firstWord.replace(/^\[|\]?:?$/g, '');
  return key === ticket || key === task ? subject.slice(firstWord.length + 1) || subject : subject;
}

export const removeFullStop = (text: string): string => text.replace(/(?<![. ])[. ]+$/, '');
export const capitalize = (text: string): string => text.replace(/^./u, (letter) => letter.toUpperCase());
/** commitlint rejects any subject that starts with a capital letter, even in an acronym. */
export const uncapitalize = (text: string): string =>
  text.replace(/^[\p{Lu}\p{Lt}]+/u, (letters) => letters.toLowerCase());

/** Returns the length of the longest start of `text` within `maxLength` that splits no surrogate pair. */
export function findCharacterBoundary(text: string, maxLength: number): number {
  return /[\ud800-\udbff]/.test(text[maxLength - 1] ?? '') ? maxLength - 1 : maxLength;
}

/** Truncates at a space after `prefixLength`, if there is one. Adds no ellipsis, which linters reject as punctuation. */
export function truncateSubject(subject: string, prefixLength: number, maxLength: number): string {
  if (subject.length <= maxLength) return subject;
  const spaceIndex = subject.lastIndexOf(' ', maxLength);
  const isAtWord = spaceIndex > Math.max(prefixLength, maxLength / 2);
  const truncated = subject.slice(0, isAtWord ? spaceIndex : findCharacterBoundary(subject, maxLength));
  return truncated.replace(/(?<=[^\s.,;:])[\s.,;:]+$/, '');
}

import { toSingleLine } from '../text.js';
import { isDocumentationFile, isTestFile } from '../verification/test-files.js';
import {
  type ChangeType,
  findTypeName,
  inferTypeFromPaths,
  inferTypeFromText,
  parseChangeType,
  selectTypeName,
} from './change-type.js';
import type { CommitConvention, SubjectPrefix } from './convention.js';
import { quoteClosingReferences } from './issue-references.js';
import {
  capitalize,
  parseSubjectSyntax,
  removeFullStop,
  removeTicketPrefix,
  truncateSubject,
  uncapitalize,
} from './subject-syntax.js';

export interface SubjectSource {
  ticket: string;
  task: string | null;
  subject: string;
  /** Applies unless `subject` or `paths` implies another. */
  type: ChangeType;
  /** The changed files. */
  paths?: string[];
}

/** The meaning of a subject, independent of its convention. */
export interface SubjectContent {
  type: ChangeType;
  /** The type as the subject spells it. Empty if it states none. */
  typeName: string;
  /** The scope or area that the subject states. */
  scope: string;
  isBreaking: boolean;
  text: string;
}

const GITMOJIS: Record<ChangeType, { code: string; character: string }> = {
  feat: { code: ':sparkles:', character: '✨' },
  fix: { code: ':bug:', character: '🐛' },
  docs: { code: ':memo:', character: '📝' },
  refactor: { code: ':recycle:', character: '♻️' },
  perf: { code: ':zap:', character: '⚡️' },
  test: { code: ':white_check_mark:', character: '✅' },
  build: { code: ':package:', character: '📦️' },
  ci: { code: ':construction_worker:', character: '👷' },
  style: { code: ':art:', character: '🎨' },
  chore: { code: ':wrench:', character: '🔧' },
  revert: { code: ':rewind:', character: '⏪️' },
};
const MAX_SUBJECT_LENGTH = 2000;
const MAX_EXAMINED_PATHS = 200;
/** A scope is omitted if it leaves less than this for the text. */
const MIN_TEXT_LENGTH = 20;
const GENERIC_DIRECTORY = /^(src|source|lib|libs|app|apps|packages|pkg|crates|internal|modules|main)$/;
const GENERAL_SCOPE = /^(repo|root|all|global|general|misc|other|project|monorepo|workspace)$/i;
/** A first word whose spelling matters: an acronym, an identifier or a file name. */
const IDENTIFIER = /^[\p{L}\d]+(?:\p{Lu}|[_.(]\S)\S*/u;
const DANGLING_WORDS = /(?:[ ,]+(?:a|an|the|and|or|but|of|to|in|on|at|by|for|from|with|that|when|if|so|as|is|its))+$/i;

const findIgnoringCase = (names: string[], name: string): string | undefined =>
  names.find((candidate) => candidate.toLowerCase() === name.toLowerCase());

/** Reads a subject in any convention. */
export function parseSubject(source: SubjectSource, { prefix, types, scopes }: CommitConvention): SubjectContent {
  const subject = removeTicketPrefix(toSingleLine(source.subject, MAX_SUBJECT_LENGTH), source);
  const syntax = parseSubjectSyntax(subject);
  const statedType = parseChangeType(syntax.name);
  const hasAreas = prefix === 'area' || prefix === 'bracketedArea';
  const isKnownScope = findIgnoringCase(scopes, syntax.name) !== undefined;
  const isType = Boolean(statedType ?? findIgnoringCase(types, syntax.name)) && !(hasAreas && isKnownScope);
  const isScope = !isType && (isKnownScope || (hasAreas && !syntax.prefix.startsWith('ticket')));
  const text = isType || isScope || !syntax.name ? syntax.text : `${syntax.name}: ${syntax.text}`;
  const emojiType = parseChangeType(
    Object.entries(GITMOJIS).find(
      ([, emoji]) => subject.startsWith(emoji.code) || subject.startsWith(emoji.character),
    )?.[0] ?? '',
  );
  const scope = isScope ? syntax.name : isType ? syntax.scope : '';
  return {
    type: statedType ?? emojiType ?? inferTypeFromPaths(source.paths ?? []) ?? inferTypeFromText(text) ?? source.type,
    typeName: isType ? syntax.name : '',
    scope: scope === source.ticket ? '' : scope,
    isBreaking: syntax.isBreaking,
    text: quoteClosingReferences(removeFullStop(removeTicketPrefix(text, source))) || `work on ${source.ticket}`,
  };
}

/** Returns the directories and the file name, without its extension, of each path that is most telling. */
function listPathSegments(paths: string[]): string[][] {
  const sourcePaths = paths.filter((path) => !isTestFile(path) && !isDocumentationFile(path));
  return (sourcePaths.length > 0 ? sourcePaths : paths).slice(0, MAX_EXAMINED_PATHS).map((path) =>
    path
      .toLowerCase()
      .replace(/(?<=[^/])\.[^/.]*$/, '')
      .split('/'),
  );
}

/** Returns the item of `scopes` that names the most `paths`. A tie goes to the more specific one. */
function matchScope(scopes: string[], paths: string[]): string | undefined {
  const texts = listPathSegments(paths).map((segments) => `/${segments.join('/')}/`);
  return scopes
    .map((scope) => ({ scope, count: texts.filter((text) => text.includes(`/${scope.toLowerCase()}/`)).length }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count || b.scope.length - a.scope.length)[0]?.scope;
}

function deriveScope(paths: string[]): string | undefined {
  const name = listPathSegments(paths)[0]?.find((segment) => !GENERIC_DIRECTORY.test(segment));
  return name
    ?.match(/[a-z\d]+/g)
    ?.join('-')
    .slice(0, 30);
}

function selectScope(
  content: SubjectContent,
  convention: CommitConvention,
  { ticket, paths = [] }: SubjectSource,
): string {
  const { scopes, allowsOtherScopes } = convention;
  const usage = convention.prefix === 'typed' ? convention.scopeUsage : 'required';
  if (usage === 'forbidden') return '';
  if (usage === 'ticket') return ticket;
  const otherScope = convention.isCaseEnforced ? content.scope.toLowerCase().replace(/[_ ]+/g, '-') : content.scope;
  const scope =
    findIgnoringCase(scopes, content.scope) ?? ((allowsOtherScopes && otherScope) || matchScope(scopes, paths));
  if (scope || usage === 'optional') return scope ?? '';
  const derivedScope = allowsOtherScopes || scopes.length === 0 ? deriveScope(paths) : undefined;
  const generalScope = scopes.find((name) => GENERAL_SCOPE.test(name));
  return findTypeName(content.type, scopes) ?? derivedScope ?? generalScope ?? scopes[0] ?? 'all';
}

function applyLetterCase(text: string, { letterCase, isCaseEnforced }: CommitConvention): string {
  if (letterCase === 'lower') return text.toLowerCase();
  const converted = letterCase === 'capitalized' ? capitalize(text) : uncapitalize(text);
  const identifier = IDENTIFIER.exec(text)?.[0];
  if (!identifier || converted === text) return converted;
  if (!isCaseEnforced) return text;
  // commitlint exempts quoted text, so an identifier can keep its spelling.
  return /^\p{Lu}+s?\W?$/u.test(identifier) ? converted : `\`${identifier}\`${text.slice(identifier.length)}`;
}

function formatPrefix(content: SubjectContent, convention: CommitConvention, ticket: string, scope: string): string {
  const { types, emoji, prefix } = convention;
  const type = findIgnoringCase(types, content.typeName) ?? selectTypeName(content.type, types);
  const prefixes: Record<SubjectPrefix, string> = {
    typed: `${type}${scope && `(${scope})`}${content.isBreaking && convention.allowsBreakingMark ? '!' : ''}: `,
    area: `${scope}: `,
    bracketedArea: `[${scope}] `,
    ticketColon: `${ticket}: `,
    ticketSpace: `${ticket} `,
    ticketBrackets: `[${ticket}] `,
    plain: '',
  };
  return `${emoji ? `${GITMOJIS[content.type][emoji]} ` : ''}${prefixes[prefix ?? 'plain']}`;
}

/** Prefers the end of a sentence or a clause to the end of a word. */
function shortenText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const boundaries = [...text.slice(0, maxLength + 2).matchAll(/[.;,] | \(/g)].map(({ index }) => index);
  const clause = text.slice(0, boundaries.findLast((index) => index >= maxLength / 2) ?? text.length);
  return removeFullStop(truncateSubject(clause, 0, maxLength).replace(DANGLING_WORDS, ''));
}

/** Returns the header for `content`. With `namesTicket`, the ticket's id is appended unless the header has it. */
export function formatHeader(
  content: SubjectContent,
  convention: CommitConvention,
  source: SubjectSource,
  { namesTicket = false } = {},
): { header: string; isTruncated: boolean } {
  const { ticket } = source;
  const scopedPrefix = formatPrefix(content, convention, ticket, selectScope(content, convention, source));
  const isScopeOptional = convention.prefix === 'typed' && convention.scopeUsage === 'optional';
  const isScopeTooLong = scopedPrefix.length + MIN_TEXT_LENGTH > convention.maxHeaderLength;
  const prefix = isScopeOptional && isScopeTooLong ? formatPrefix(content, convention, ticket, '') : scopedPrefix;
  const reference = convention.letterCase === 'lower' ? ticket.toLowerCase() : ticket;
  const suffix = `${namesTicket && !prefix.includes(ticket) ? ` (${reference})` : ''}${convention.hasFullStop ? '.' : ''}`;
  const maxLength = Math.min(convention.maxHeaderLength - prefix.length, convention.maxSubjectLength) - suffix.length;
  // commitlint would take everything up to a later "): " for the scope.
  const text = applyLetterCase(content.text.replace(/\)!?:(?= |$)/g, ')'), convention);
  const shortText = shortenText(text, Math.max(maxLength, 8));
  return { header: prefix + shortText + suffix, isTruncated: shortText !== text };
}

import type { ChangelogConvention } from '../domain/changelog/convention.js';
import { type CommitConvention, PREFERRED_LINE_LENGTH, type SubjectPrefix } from '../domain/commit/convention.js';
import { joinParagraphs, toSingleLine } from '../domain/text.js';
import { wrapInTag } from './sections.js';

const MAX_LISTED_NAMES = 15;

const listNames = (names: string[]): string => toSingleLine(names.slice(0, MAX_LISTED_NAMES).join(', '), 300);

function describeFormat({ prefix, scopeUsage, emoji }: CommitConvention, ticket: string): string {
  const typedFormats = {
    optional: 'type(optional scope): subject',
    required: 'type(scope): subject',
    forbidden: 'type: subject',
    ticket: `type(${ticket}): subject`,
  };
  const formats: Record<SubjectPrefix, string> = {
    typed: typedFormats[scopeUsage],
    area: 'area: subject',
    bracketedArea: '[area] subject',
    ticketColon: `${ticket}: subject`,
    ticketSpace: `${ticket} subject`,
    ticketBrackets: `[${ticket}] subject`,
    plain: 'subject',
  };
  return `${emoji ? 'gitmoji ' : ''}${formats[prefix ?? 'plain']}`;
}

export function renderCommitConventionSection(convention: CommitConvention, ticket: string): string {
  const { prefix, types, scopes, letterCase, maxHeaderLength, examples } = convention;
  if (!prefix) return '';
  const sentences = [
    `Give a \`commit_subject\` of the form "${describeFormat(convention, ticket)}", in at most ${Math.min(maxHeaderLength, PREFERRED_LINE_LENGTH)} characters.`,
    `The subject is imperative and starts with a ${letterCase === 'capitalized' ? 'capital' : 'lower-case'} letter.`,
    types.length > 0 && `Types: ${listNames(types)}.`,
    scopes.length > 0 && `${prefix === 'typed' ? 'Scopes' : 'Areas'}: ${listNames(scopes)}.`,
  ];
  return joinParagraphs(sentences.filter(Boolean).join(' '), wrapInTag('recent_commit_subjects', examples.join('\n')));
}

export type ChangelogPromptInput =
  | { kind: 'fragment'; path: string; convention: ChangelogConvention }
  | { kind: 'section'; path: string }
  | { kind: 'otherTask' };

export function renderChangelogSection(input: ChangelogPromptInput): string {
  if (input.kind === 'otherTask')
    return 'Write no changeset or changelog entry: another sub-task does, for the whole ticket.';
  if (input.kind === 'section')
    return `If users will notice this ticket's change, add one entry for the whole ticket under "Unreleased" in ${input.path}.`;
  const { format, categories, examplePath } = input.convention;
  const noun =
    format === 'changesets'
      ? 'changeset'
      : ['text', 'custom'].includes(format)
        ? 'changelog fragment'
        : `${format} fragment`;
  const sentences = [
    `Write one ${noun} that tells users what the whole ticket changes, as ${input.path}.`,
    format === 'changesets' &&
      'Name each published package that changes, with minor for a feature and otherwise patch. Use major only if the ticket asks for a breaking change.',
    categories.length > 0 && `Categories: ${listNames(categories)}.`,
    examplePath && `For the format, see ${toSingleLine(examplePath)}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

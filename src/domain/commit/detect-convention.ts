import { toSingleLine } from '../text.js';
import { CHANGE_TYPES, findTypeName, parseChangeType } from './change-type.js';
import { type CommitConvention, NO_CONVENTION, PREFERRED_LINE_LENGTH, type SubjectPrefix } from './convention.js';
import { parseSubjectSyntax, type SubjectSyntax, TICKET_ID } from './subject-syntax.js';

export interface HistoryCommit {
  /** The name and the email address. */
  author: string;
  subject: string;
  hasSignOff: boolean;
}

/** What the settings of a repository state. They take precedence over its history. */
export interface CommitRules extends Partial<CommitConvention> {
  /** The linter has its own header pattern, so `prefix` applies only if the history shows none. */
  hasCustomParser?: boolean;
}

interface Sample extends SubjectSyntax {
  subject: string;
  hasSignOff: boolean;
}

/** The style is that of the newest commits, so that a newly adopted convention is found. */
const RECENT_COMMIT_COUNT = 30;
const MIN_SHARE = 0.6;
/** A sign-off is a legal statement in the user's name, so it needs more evidence than a style. */
const MIN_SIGN_OFF_SHARE = 0.8;
const MIN_MATCH_COUNT = 3;
/** Imperative subjects, and the absence of a trait, also occur by chance. */
const MIN_PLAIN_MATCH_COUNT = 5;
const MIN_COUNT_FOR_ABSENCE = 10;
const EXAMPLE_COUNT = 3;

const BOT_AUTHOR = /\bbot\b|dependabot|renovate|github-actions|greenkeeper|weblate|crowdin|transifex/i;
const GENERATED_SUBJECT =
  /^(Merge |Revert "|Reapply "|(fixup|squash|amend)!|Version Packages|(initial|first) commit$|((release|version|publish):? )?v?\d+\.\d+\S*$)/i;
const IMPERATIVE_VERB = new RegExp(
  `^(${`add adjust allow apply avoid build bump cache call change check clarify clean convert correct create define delete
  deprecate describe detect disable document don't do drop enable ensure explain export expose extend extract fix format
  give handle hide ignore implement improve include increase initialize introduce keep let limit load log make mark
  mention migrate move parse pass pin prefer prepare prevent print raise read record reduce refactor reject release
  remove rename reorder replace report require reset resolve restore retry return reuse rewrite run save send set share
  show simplify skip sort speed split start stop store support switch test treat trim tweak update upgrade use validate
  verify wait warn wrap write`.replace(/\s+/g, '|')}) `,
  'i',
);
const TICKET_SCOPE = new RegExp(`^${TICKET_ID.source}$`);

function hasShare<T>(
  items: T[],
  predicate: (item: T) => unknown,
  share = MIN_SHARE,
  minCount = MIN_MATCH_COUNT,
): boolean {
  return items.filter(predicate).length >= Math.max(minCount, items.length * share);
}

function sortByFrequency(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names.filter(Boolean)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

function hasPrefix(sample: Sample, prefix: SubjectPrefix | null): boolean {
  if (prefix === 'typed') return sample.prefix === 'area' && parseChangeType(sample.name) !== undefined;
  return sample.prefix === prefix;
}

function detectPrefix(recent: Sample[], hasEmoji: boolean): SubjectPrefix | null {
  const withTicket = recent.filter(({ prefix }) => prefix.startsWith('ticket'));
  const candidates = hasShare(recent, (sample) => withTicket.includes(sample))
    ? withTicket
    : recent.filter(
        (sample) => sample.prefix !== 'plain' && hasShare(recent, ({ prefix }) => prefix === sample.prefix),
      );
  const [commonPrefix] = sortByFrequency(candidates.map(({ prefix }) => prefix));
  const prefix = candidates.find((sample) => sample.prefix === commonPrefix)?.prefix;
  if (prefix === 'area' && hasShare(candidates, (sample) => hasPrefix(sample, 'typed'), 0.7, 1)) return 'typed';
  const isImperative = (sample: Sample): boolean => sample.prefix === 'plain' && IMPERATIVE_VERB.test(sample.text);
  return prefix ?? (hasEmoji || hasShare(recent, isImperative, MIN_SHARE, MIN_PLAIN_MATCH_COUNT) ? 'plain' : null);
}

/** Adds the standard types that `usedTypes` has no name for, unless the repository has its own vocabulary. */
function completeTypes(usedTypes: string[]): string[] {
  const isStandard = usedTypes.length === 0 || CHANGE_TYPES.some((type) => usedTypes.slice(0, 3).includes(type));
  return [...usedTypes, ...(isStandard ? CHANGE_TYPES.filter((type) => !findTypeName(type, usedTypes)) : [])];
}

function detectScopeUsage(samples: Sample[]): CommitConvention['scopeUsage'] {
  if (hasShare(samples, ({ scope }) => TICKET_SCOPE.test(scope))) return 'ticket';
  if (hasShare(samples, ({ scope }) => scope, 1, MIN_COUNT_FOR_ABSENCE)) return 'required';
  return hasShare(samples, ({ scope }) => !scope, 1, MIN_COUNT_FOR_ABSENCE) ? 'forbidden' : 'optional';
}

/** Prefers subjects with different prefixes. */
function selectExamples(samples: Sample[]): string[] {
  const distinct = samples.filter((sample, index) => samples.findIndex(({ name }) => name === sample.name) === index);
  return [...new Set([...distinct, ...samples].map(({ subject }) => subject))].slice(0, EXAMPLE_COUNT);
}

function toSample({ subject, hasSignOff }: HistoryCommit): Sample {
  // The code host appends the pull request's number to a squash commit.
  const line = toSingleLine(subject).replace(/ \([#!]\d+\)$/, '');
  return { ...parseSubjectSyntax(line), subject: line, hasSignOff };
}

/** `history` has the newest commit first. */
export function detectCommitConvention(
  history: HistoryCommit[],
  { hasCustomParser, ...rules }: CommitRules,
): CommitConvention {
  const samples = history
    .filter(({ author, subject }) => !BOT_AUTHOR.test(author) && !GENERATED_SUBJECT.test(subject))
    .map(toSample);
  const recent = samples.slice(0, RECENT_COMMIT_COUNT);
  const emoji = (['code', 'character'] as const).find((kind) => hasShare(recent, (sample) => sample.emoji === kind));
  const usedPrefix = detectPrefix(recent, emoji !== undefined);
  const prefix = hasCustomParser ? (usedPrefix ?? rules.prefix ?? null) : (rules.prefix ?? usedPrefix);
  const matches = samples.filter((sample) => hasPrefix(sample, prefix));
  const recentMatches = matches.slice(0, RECENT_COMMIT_COUNT);
  const countMatches = (pattern: RegExp): number => recentMatches.filter(({ text }) => pattern.test(text)).length;
  const isShort = ({ subject }: Sample): boolean => subject.length <= PREFERRED_LINE_LENGTH;
  const scopes = matches.map(({ name, scope }) => (prefix === 'typed' ? scope : name));
  return {
    ...NO_CONVENTION,
    // A linter with the standard parser rejects a leading emoji.
    emoji: rules.isCaseEnforced && !hasCustomParser ? null : (emoji ?? null),
    letterCase: countMatches(/^\p{Lu}/u) > countMatches(/^\p{Ll}/u) ? 'capitalized' : 'uncapitalized',
    hasFullStop: !rules.isCaseEnforced && hasShare(recentMatches, ({ text }) => text.endsWith('.'), 0.8),
    types: prefix === 'typed' ? completeTypes(sortByFrequency(matches.map(({ name }) => name))) : [],
    scopes: sortByFrequency(scopes.filter((scope) => !TICKET_SCOPE.test(scope))),
    scopeUsage: rules.scopes?.length ? 'optional' : detectScopeUsage(recentMatches),
    ...(hasShare(recentMatches, isShort, 1, MIN_COUNT_FOR_ABSENCE) && { maxHeaderLength: PREFERRED_LINE_LENGTH }),
    hasSignOff: hasShare(recent, ({ hasSignOff }) => hasSignOff, MIN_SIGN_OFF_SHARE),
    examples: selectExamples(recentMatches),
    ...rules,
    prefix,
  };
}

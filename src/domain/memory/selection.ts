import { findNamedPaths, getFingerprint, getRetention, type Lesson } from './lesson.js';

export const MAX_PROMPT_LESSONS = 12;
/** People's lessons get this many of the slots whatever their relevance, since a general rule matches no ticket. */
const RESERVED_SLOT_COUNT = 8;
const MAX_TENTATIVE_LESSONS = 2;
const NAMED_PATH_SCORE = 2;

/** Returns the words of three or more letters, with identifiers split and plurals reduced. */
function extractTerms(text: string): Set<string> {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  return new Set(words.map((word) => word.toLowerCase().replace(/s$/, '')));
}

const STOP_WORDS = extractTerms(
  'the and for with that this from not are was use when should must always never into have any all but its you can',
);

/** Sorts by the terms and paths shared with `ticketText`, then newest first. A term counts less the more lessons have it. */
function sortByRelevance(lessons: Lesson[], ticketText: string): Lesson[] {
  const ticketTerms = extractTerms(ticketText);
  const matches = lessons.map((lesson) => ({
    lesson,
    terms: [...extractTerms(lesson.text)].filter((term) => ticketTerms.has(term) && !STOP_WORDS.has(term)),
  }));
  const lessonCounts = new Map<string, number>();
  for (const term of matches.flatMap(({ terms }) => terms)) lessonCounts.set(term, (lessonCounts.get(term) ?? 0) + 1);
  return matches
    .map(({ lesson, terms }) => {
      const pathScore = findNamedPaths(lesson.text).some((path) => ticketText.includes(path)) ? NAMED_PATH_SCORE : 0;
      return { lesson, score: terms.reduce((sum, term) => sum + 1 / (lessonCounts.get(term) ?? 1), pathScore) };
    })
    .sort((a, b) => b.score - a.score || b.lesson.id - a.lesson.id)
    .map(({ lesson }) => lesson);
}

/** Selects the lessons for a ticket's prompts, most relevant first. Tentative ones only fill unused slots. */
export function selectLessons(lessons: Lesson[], ticketText: string): Lesson[] {
  // A file that was edited by hand may have duplicates and empty texts.
  const lessonsByFingerprint = new Map(lessons.map((lesson) => [getFingerprint(lesson.text), lesson]));
  lessonsByFingerprint.delete('');
  const ranked = sortByRelevance([...lessonsByFingerprint.values()], ticketText);
  const established = ranked.filter((lesson) => getRetention(lesson) !== 'tentative');
  const reserved = [
    ...ranked.filter(({ source }) => source === 'user' || source === 'feedback'),
    ...ranked.filter(({ source }) => source === 'feedback_instruction'),
  ];
  const selected = new Set(
    [...new Set([...reserved.slice(0, RESERVED_SLOT_COUNT), ...established])].slice(0, MAX_PROMPT_LESSONS),
  );
  const tentative = ranked.filter((lesson) => getRetention(lesson) === 'tentative').slice(0, MAX_TENTATIVE_LESSONS);
  return [...established.filter((lesson) => selected.has(lesson)), ...tentative].slice(0, MAX_PROMPT_LESSONS);
}

import { UserError } from '../errors.js';
import {
  getFingerprint,
  getRetention,
  isFromFeedback,
  LESSON_SOURCES,
  type Lesson,
  type LessonRun,
  type Memory,
  type Retention,
} from './lesson.js';
import { DAY_MS, isExpired, type StalenessContext } from './staleness.js';

export const MAX_STORED_LESSONS: Record<Retention, number> = { permanent: 100, learned: 40, tentative: 6 };
const MAX_LESSON_RUNS = 5;
const MAX_TOMBSTONES = 200;
const MAX_TOMBSTONE_AGE_DAYS = 90;

export type NewLesson = Pick<Lesson, 'text' | 'source' | 'files' | 'addedFiles'>;

const findDuplicate = ({ lessons }: Memory, text: string): Lesson | undefined =>
  lessons.find((lesson) => getFingerprint(lesson.text) === getFingerprint(text));

const hasMoreAuthority = (a: Pick<Lesson, 'source'>, b: Pick<Lesson, 'source'>): boolean =>
  LESSON_SOURCES.indexOf(a.source) < LESSON_SOURCES.indexOf(b.source);

export function isMemoryFull({ lessons }: Memory): boolean {
  return lessons.filter((lesson) => getRetention(lesson) === 'permanent').length >= MAX_STORED_LESSONS.permanent;
}

function findLesson({ lessons }: Memory, id: number): Lesson {
  const lesson = lessons.find((other) => other.id === id);
  if (!lesson) throw new UserError('unknown_lesson', `There is no lesson ${id}. \`forman memory\` lists them.`);
  return lesson;
}

/** Inserts `lesson`, or replaces the one with its id. */
function putLesson(memory: Memory, lesson: Lesson): Memory {
  const lessons = [...memory.lessons.filter(({ id }) => id !== lesson.id), lesson].sort((a, b) => a.id - b.id);
  return { ...memory, lessons, nextId: Math.max(memory.nextId, lesson.id + 1) };
}

function createLesson(id: number, fields: NewLesson, runs: LessonRun[], now: string): Lesson {
  return { id, ...fields, runs, confirmedAt: now, missingFile: null, disputedBy: null };
}

export function isRemoved({ removed }: Memory, text: string): boolean {
  return removed.some((tombstone) => getFingerprint(tombstone.text) === getFingerprint(text));
}

function deleteTombstone(memory: Memory, text: string): Memory {
  const removed = memory.removed.filter((tombstone) => getFingerprint(tombstone.text) !== getFingerprint(text));
  return { ...memory, removed };
}

/** Records what `run` has stated. A repeat by the same run changes nothing, and one by another run is a confirmation. */
export function recordLesson(memory: Memory, fields: NewLesson, run: LessonRun, now: string): Memory {
  const fingerprint = getFingerprint(fields.text);
  // A person who states a removed rule again on another ticket expects it back.
  const isSuppressed = memory.removed.some(
    ({ text, runKeys }) =>
      getFingerprint(text) === fingerprint && (!isFromFeedback(fields) || runKeys.includes(run.key)),
  );
  if (!fingerprint || isSuppressed) return memory;
  const duplicate = findDuplicate(memory, fields.text);
  if (duplicate && !hasMoreAuthority(fields, duplicate)) {
    if (duplicate.runs.some(({ key }) => key === run.key)) return memory;
    const runs = [...duplicate.runs.slice(0, 1), ...[...duplicate.runs.slice(1), run].slice(1 - MAX_LESSON_RUNS)];
    return putLesson(memory, { ...duplicate, runs, confirmedAt: now });
  }
  if (getRetention(fields) === 'permanent' && isMemoryFull(memory)) return memory;
  // A later fix round shows that the earlier one did not suffice.
  const isSuperseded = ({ source, runs }: Lesson): boolean =>
    fields.source === 'fix' && source === 'fix' && runs[0]?.key === run.key;
  const lessons = memory.lessons.filter((lesson) => !isSuperseded(lesson));
  const lesson = createLesson(duplicate?.id ?? memory.nextId, fields, [run], now);
  return putLesson({ ...deleteTombstone(memory, fields.text), lessons }, lesson);
}

export function disputeLessons(memory: Memory, ids: number[], ticket: string): Memory {
  const lessons = memory.lessons.map((lesson) =>
    ids.includes(lesson.id) ? { ...lesson, disputedBy: lesson.disputedBy ?? ticket } : lesson,
  );
  return { ...memory, lessons };
}

/** Adds a lesson on request. If it is stored already, it keeps its id and the source with more authority. */
export function addLesson(memory: Memory, fields: NewLesson, now: string): { memory: Memory; lesson: Lesson } {
  const duplicate = findDuplicate(memory, fields.text);
  if (duplicate && hasMoreAuthority(duplicate, fields)) return { memory, lesson: duplicate };
  if (isMemoryFull(memory) && !(duplicate && getRetention(duplicate) === 'permanent'))
    throw new UserError(
      'memory_full',
      `The limit of ${MAX_STORED_LESSONS.permanent} lessons from people is reached. Remove one with \`forman memory remove N\`.`,
    );
  const lesson = createLesson(duplicate?.id ?? memory.nextId, fields, [], now);
  return { memory: putLesson(deleteTombstone(memory, fields.text), lesson), lesson };
}

export function removeLesson(memory: Memory, id: number, now: string): { memory: Memory; lesson: Lesson } {
  const lesson = findLesson(memory, id);
  const tombstone = { text: lesson.text, removedAt: now, runKeys: lesson.runs.map(({ key }) => key) };
  const lessons = memory.lessons.filter((other) => other !== lesson);
  return { memory: { ...memory, lessons, removed: [...memory.removed, tombstone] }, lesson };
}

/** Replaces the text and the source of lesson `id`. Its earlier text counts as removed. */
export function editLesson(
  memory: Memory,
  id: number,
  fields: NewLesson,
  now: string,
): { memory: Memory; lesson: Lesson } {
  const remainder = removeLesson(memory, id, now).memory;
  const duplicate = findDuplicate(remainder, fields.text);
  if (duplicate && getRetention(duplicate) === 'permanent')
    throw new UserError('bad_input', `Lesson ${duplicate.id} already says that. Remove lesson ${id} instead.`);
  const lessons = remainder.lessons.filter((other) => other !== duplicate);
  const added = addLesson({ ...remainder, lessons, nextId: id }, fields, now);
  return { ...added, memory: { ...added.memory, nextId: memory.nextId } };
}

/** Deletes expired lessons and tombstones, and over a limit, the lessons that were confirmed longest ago. */
export function pruneMemory(memory: Memory, context: StalenessContext): Memory {
  const newestFirst = memory.lessons
    .filter((lesson) => !isExpired(lesson, context))
    .sort((a, b) => (b.confirmedAt ?? '').localeCompare(a.confirmedAt ?? '') || b.id - a.id);
  const selectNewest = (retention: Retention, count?: number): Lesson[] =>
    newestFirst.filter((lesson) => getRetention(lesson) === retention).slice(0, count);
  const keptLessons = new Set([
    ...selectNewest('permanent'),
    ...selectNewest('learned', MAX_STORED_LESSONS.learned),
    ...selectNewest('tentative', MAX_STORED_LESSONS.tentative),
  ]);
  const removed = memory.removed
    .filter(({ removedAt }) => Date.parse(context.now) - Date.parse(removedAt) <= MAX_TOMBSTONE_AGE_DAYS * DAY_MS)
    .slice(-MAX_TOMBSTONES);
  return { ...memory, lessons: memory.lessons.filter((lesson) => keptLessons.has(lesson)), removed };
}

import { describeLessonSource, getRetention, type Lesson, type LessonSource, type Memory } from './lesson.js';
import { MAX_PROMPT_LESSONS } from './selection.js';
import { isStale, type StalenessContext } from './staleness.js';
import { isMemoryFull, MAX_STORED_LESSONS } from './updates.js';

export interface LessonView {
  /** The N of `forman memory remove N`. It does not change when another lesson is removed. */
  number: number;
  text: string;
  source: LessonSource;
  source_label: string;
  ticket: string | null;
  confirmed_at: string | null;
  /** Why the user should look at it again. */
  warning: string | null;
}

export interface MemoryView {
  lessons: LessonView[];
  notices: string[];
}

function getWarning({ missingFile, disputedBy }: Lesson): string | null {
  if (missingFile) return `Not sent to agents while ${missingFile} is missing from the base branch.`;
  return disputedBy && `An agent on ${disputedBy} reported it as wrong. It is still sent.`;
}

export function toLessonView(lesson: Lesson): LessonView {
  return {
    number: lesson.id,
    text: lesson.text,
    source: lesson.source,
    source_label: describeLessonSource(lesson),
    ticket: lesson.runs[0]?.ticket ?? null,
    confirmed_at: lesson.confirmedAt,
    warning: getWarning(lesson),
  };
}

/** A stale lesson is omitted, unless it is permanent: then it has a warning. */
export function toMemoryView(memory: Memory, context: StalenessContext): MemoryView {
  const lessons = memory.lessons.filter((lesson) => getRetention(lesson) === 'permanent' || !isStale(lesson, context));
  const notices = [
    lessons.length > MAX_PROMPT_LESSONS && `A ticket gets at most ${MAX_PROMPT_LESSONS} of them, by relevance.`,
    isMemoryFull(memory) &&
      `The limit of ${MAX_STORED_LESSONS.permanent} lessons from people is reached, so rules in feedback are not recorded. Remove some.`,
  ];
  return { lessons: lessons.map(toLessonView), notices: notices.filter((notice) => notice !== false) };
}

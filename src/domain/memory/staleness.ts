import { getRetention, isFromFeedback, type Lesson, type LessonRun } from './lesson.js';

export const DAY_MS = 86_400_000;
const MAX_AGE_DAYS = { learned: 90, tentative: 14 };

/** `abandoned`: it was cancelled, its pull request was closed, or another run of its ticket replaced it. */
export type LessonRunState = 'unmerged' | 'merged' | 'abandoned';

export interface StalenessContext {
  now: string;
  getRunState(run: LessonRun): LessonRunState;
}

/** True if `lesson` can be deleted, because it is too old or all of its runs were abandoned. */
export function isExpired(lesson: Lesson, { now, getRunState }: StalenessContext): boolean {
  const retention = getRetention(lesson);
  if (retention === 'permanent') return false;
  const { confirmedAt, runs } = lesson;
  if (Date.parse(now) - Date.parse(confirmedAt ?? now) > MAX_AGE_DAYS[retention] * DAY_MS) return true;
  // A person often cancels a run because it did what they had forbidden.
  return !isFromFeedback(lesson) && runs.length > 0 && runs.every((run) => getRunState(run) === 'abandoned');
}

/** True if prompts must omit `lesson`. An agent's report cannot withhold a permanent lesson. */
export function isStale(lesson: Lesson, context: StalenessContext): boolean {
  const isRefuted = lesson.disputedBy !== null && getRetention(lesson) !== 'permanent';
  return isRefuted || lesson.missingFile !== null || isExpired(lesson, context);
}

/** Sets `missingFile`. The lesson is kept, because the base of another run may have the file. */
export function markMissingFile(lesson: Lesson, baseFiles: ReadonlySet<string>, context: StalenessContext): Lesson {
  const [origin] = lesson.runs;
  const isUnmerged = origin !== undefined && context.getRunState(origin) === 'unmerged';
  const isMissing = (path: string): boolean =>
    !baseFiles.has(path) && !(isUnmerged && lesson.addedFiles.includes(path));
  return { ...lesson, missingFile: lesson.files.find(isMissing) ?? null };
}

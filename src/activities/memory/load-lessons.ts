import { selectExistingPaths } from '../../adapters/git/existing-paths.js';
import { getRunRefName } from '../../adapters/git/refs.js';
import { createStalenessContext, readMemory, updateMemory } from '../../adapters/storage/memory.js';
import { readRunKnowledge, updateRunKnowledge } from '../../adapters/storage/run-knowledge.js';
import { getErrorMessage } from '../../domain/errors.js';
import { describeLessonSource, type Lesson, MAX_LESSON_LENGTH, sanitizeText } from '../../domain/memory/lesson.js';
import { selectLessons } from '../../domain/memory/selection.js';
import { isStale, markMissingFile } from '../../domain/memory/staleness.js';
import { isRemoved } from '../../domain/memory/updates.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import { truncate } from '../../domain/text.js';
import type { PromptLesson } from '../../prompts/knowledge.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** Returns undefined and writes to the ticket's log if `action` fails, because no run must halt for a lesson. */
export async function tryMemoryAction<T>(
  context: ActivityContext,
  run: RunIdentity,
  action: () => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    context.createLogger(run.ticket, 'memory')(getErrorMessage(error));
    return undefined;
  }
}

/** Compares the lessons' files with the commit that `run` started from, and returns the lessons that still hold. */
async function loadCurrentLessons({ git, worker }: ActivityContext, run: RunIdentity): Promise<Lesson[]> {
  const { lessons } = readMemory(worker.workspace);
  if (lessons.length === 0) return [];
  const paths = lessons.flatMap(({ files }) => files);
  const baseFiles = new Set(await selectExistingPaths(git, getRunRefName(run, 'start'), paths));
  const checkedPaths = new Set(paths);
  const { memory } = await updateMemory(worker.workspace, (current, staleness) => {
    // A lesson that was recorded meanwhile may name files that were not looked up.
    const markIfChecked = (lesson: Lesson): Lesson =>
      lesson.files.every((path) => checkedPaths.has(path)) ? markMissingFile(lesson, baseFiles, staleness) : lesson;
    return { memory: { ...current, lessons: current.lessons.map(markIfChecked) } };
  });
  const staleness = createStalenessContext(worker.workspace);
  return memory.lessons.filter((lesson) => !isStale(lesson, staleness));
}

/** Returns the lessons that were selected for the run's first session, except those that the user has since removed. */
export async function loadLessons(context: ActivityContext, { run, ticket }: SessionInput): Promise<PromptLesson[]> {
  const { workspace, runExclusive } = context.worker;
  const selected = await runExclusive(`lessons ${run.key}`, async () => {
    const cached = readRunKnowledge(workspace, run).lessons;
    if (cached) return cached;
    const current = await tryMemoryAction(context, run, () => loadCurrentLessons(context, run));
    const lessons = selectLessons(current ?? [], `${ticket.title}\n${ticket.description}`).map((lesson) => ({
      id: lesson.id,
      text: lesson.text,
      source: describeLessonSource(lesson),
    }));
    updateRunKnowledge(workspace, run, () => ({ lessons }));
    return lessons;
  });
  const memory = selected.length > 0 && (await tryMemoryAction(context, run, () => readMemory(workspace)));
  // The file may have been edited by hand, and a value may have become a secret since it was recorded.
  return selected
    .filter(({ text }) => !(memory && isRemoved(memory, text)))
    .map((lesson) => ({ ...lesson, text: truncate(sanitizeText(lesson.text, context.redact), MAX_LESSON_LENGTH) }));
}

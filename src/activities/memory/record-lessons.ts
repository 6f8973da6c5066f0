import { selectExistingPaths } from '../../adapters/git/existing-paths.js';
import { getRunRefName } from '../../adapters/git/refs.js';
import { updateMemory } from '../../adapters/storage/memory.js';
import { readRunKnowledge } from '../../adapters/storage/run-knowledge.js';
import { findNamedPaths, MAX_LESSON_LENGTH, sanitizeText } from '../../domain/memory/lesson.js';
import type { LessonCandidate } from '../../domain/memory/task-lessons.js';
import { disputeLessons, type NewLesson, recordLesson } from '../../domain/memory/updates.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import { truncate } from '../../domain/text.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { tryMemoryAction } from './load-lessons.js';

async function prepareLesson(
  { git, redact }: ActivityContext,
  run: RunIdentity,
  candidate: LessonCandidate,
): Promise<NewLesson> {
  const text = truncate(sanitizeText(candidate.text, redact), MAX_LESSON_LENGTH);
  const files = await selectExistingPaths(git, getRunRefName(run, 'head'), findNamedPaths(text));
  const baseFiles = await selectExistingPaths(git, getRunRefName(run, 'base'), files);
  return { ...candidate, text, files, addedFiles: files.filter((path) => !baseFiles.includes(path)) };
}

/** Stores `candidates`, and marks the lessons `wrongIds` as disputed if `run` was given them. It is idempotent. */
export async function recordLessons(
  context: ActivityContext,
  run: RunIdentity,
  candidates: LessonCandidate[],
  wrongIds: number[] = [],
): Promise<void> {
  if (candidates.length === 0 && wrongIds.length === 0) return;
  const { workspace } = context.worker;
  await tryMemoryAction(context, run, async () => {
    const lessons = await Promise.all(candidates.map((candidate) => prepareLesson(context, run, candidate)));
    const givenLessons = readRunKnowledge(workspace, run).lessons ?? [];
    const disputedIds = wrongIds.filter((id) => givenLessons.some((lesson) => lesson.id === id));
    await updateMemory(workspace, (memory, { now }) => ({
      memory: lessons.reduce(
        (current, lesson) => recordLesson(current, lesson, { ticket: run.ticket, key: run.key }, now),
        disputeLessons(memory, disputedIds, run.ticket),
      ),
    }));
  });
}

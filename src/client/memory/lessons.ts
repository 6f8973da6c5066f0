import { selectExistingPaths } from '../../adapters/git/existing-paths.js';
import { createStalenessContext, readMemory, updateMemory } from '../../adapters/storage/memory.js';
import { UserError } from '../../domain/errors.js';
import { findNamedPaths, getFingerprint, MAX_LESSON_LENGTH, sanitizeText } from '../../domain/memory/lesson.js';
import * as updates from '../../domain/memory/updates.js';
import { type LessonView, type MemoryView, toLessonView, toMemoryView } from '../../domain/memory/view.js';
import { type ClientContext, isAgent } from '../context.js';
import { FieldError } from '../invalid-input.js';
import { openSession } from '../session.js';

export interface LessonInput {
  text: string;
  source: 'user' | 'mcp';
}

export interface LessonResult {
  lesson: LessonView;
}

function assertCallerMayEdit({ env }: ClientContext): void {
  if (isAgent(env))
    throw new UserError(
      'forbidden',
      'An agent, hook or check that forman runs cannot change lessons. An agent gives one in the `lesson` field of its answer.',
    );
}

async function prepareLesson(context: ClientContext, input: LessonInput): Promise<updates.NewLesson> {
  assertCallerMayEdit(context);
  const { git, redact } = openSession(context);
  const text = sanitizeText(input.text, redact);
  if (!getFingerprint(text)) throw new FieldError('text', 'The lesson is empty. State one fact about the repository.');
  if (text.length > MAX_LESSON_LENGTH)
    throw new FieldError(
      'text',
      `The lesson has ${text.length} characters, and the limit is ${MAX_LESSON_LENGTH}. Shorten it, or put longer guidance in forman.rules.md.`,
    );
  const files = await selectExistingPaths(git, 'HEAD', findNamedPaths(text));
  return { text, source: input.source, files, addedFiles: [] };
}

export function parseLessonNumber(text: string): number {
  if (/^#?\d{1,10}$/.test(text.trim())) return Number(text.replace('#', ''));
  throw new UserError('bad_input', 'A lesson is identified by its number, such as 3. `forman memory` lists them.');
}

export function listLessons({ workspace }: ClientContext): MemoryView {
  return toMemoryView(readMemory(workspace), createStalenessContext(workspace));
}

export async function addLesson(context: ClientContext, input: LessonInput): Promise<LessonResult> {
  const fields = await prepareLesson(context, input);
  const { lesson } = await updateMemory(context.workspace, (memory, { now }) => updates.addLesson(memory, fields, now));
  return { lesson: toLessonView(lesson) };
}

export async function editLesson(context: ClientContext, number: number, input: LessonInput): Promise<LessonResult> {
  const fields = await prepareLesson(context, input);
  const { lesson } = await updateMemory(context.workspace, (memory, { now }) =>
    updates.editLesson(memory, number, fields, now),
  );
  return { lesson: toLessonView(lesson) };
}

export async function removeLesson(context: ClientContext, number: number): Promise<LessonResult> {
  assertCallerMayEdit(context);
  const { lesson } = await updateMemory(context.workspace, (memory, { now }) =>
    updates.removeLesson(memory, number, now),
  );
  return { lesson: toLessonView(lesson) };
}

import * as z from 'zod/mini';
import { LESSON_SOURCES, type Memory } from '../memory/lesson.js';
import { type Schema, text, textList, textOrNull } from './common.js';

const MAX_LESSON_ID = 1e9;

/** The defaults let a person add an entry with only `id` and `text`. Unknown keys are errors, since a write would lose them. */
export const memorySchema: Schema<Memory> = z.lazy(() => {
  const id = z.int().check(z.minimum(1), z.maximum(MAX_LESSON_ID));
  const lessonSchema = z.strictObject({
    id,
    text,
    source: z._default(z.enum(LESSON_SOURCES), 'user'),
    runs: z._default(z.array(z.object({ ticket: text.check(z.regex(/^[\w-]{1,64}$/)), key: text })), []),
    confirmedAt: z._default(textOrNull, null),
    files: z._default(textList, []),
    addedFiles: z._default(textList, []),
    missingFile: z._default(textOrNull, null),
    disputedBy: z._default(textOrNull, null),
  });
  return z.strictObject({
    nextId: z._default(id, 1),
    lessons: z._default(z.array(lessonSchema), []),
    removed: z._default(z.array(z.object({ text, removedAt: text, runKeys: textList })), []),
  });
});

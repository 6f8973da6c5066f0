import {
  addLesson,
  editLesson,
  type LessonResult,
  listLessons,
  parseLessonNumber,
  removeLesson,
} from '../../client/memory/lessons.js';
import type { LessonView, MemoryView } from '../../domain/memory/view.js';
import { toSingleLine } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { color } from '../output.js';

const EMPTY_MESSAGE =
  'No lessons yet. They come from agents, fix rounds and your feedback, or from `forman memory add TEXT`.';

const formatText = (text: string): string => toSingleLine(text, Number.POSITIVE_INFINITY);

function formatLesson({ number, text, source_label, confirmed_at, warning }: LessonView): string[] {
  const indent = ' '.repeat(`${number}. `.length);
  const origin = [source_label, confirmed_at?.slice(0, 10)].filter(Boolean).join(', ');
  return [
    `${number}. ${formatText(text)}`,
    `${indent}${color.dim(formatText(origin))}`,
    ...(warning ? [`${indent}${color.yellow(formatText(warning))}`] : []),
  ];
}

function formatMemory({ lessons, notices }: MemoryView): string[] {
  if (lessons.length === 0) return [EMPTY_MESSAGE];
  return [...lessons.flatMap(formatLesson), ...(notices.length > 0 ? ['', ...notices] : [])];
}

function printChange(flags: GlobalFlags, verb: string, result: LessonResult): void {
  printResult(flags, result, ({ lesson }) => [`${verb} lesson ${lesson.number}: ${formatText(lesson.text)}`]);
}

export async function showMemory(flags: GlobalFlags): Promise<void> {
  printResult(flags, listLessons(await createCommandContext(flags)), formatMemory);
}

export async function runAddLesson(flags: GlobalFlags, words: string[]): Promise<void> {
  const context = await createCommandContext(flags);
  printChange(flags, 'Saved', await addLesson(context, { text: words.join(' '), source: 'user' }));
}

export async function runEditLesson(flags: GlobalFlags, number: string, words: string[]): Promise<void> {
  const context = await createCommandContext(flags);
  const input = { text: words.join(' '), source: 'user' } as const;
  printChange(flags, 'Saved', await editLesson(context, parseLessonNumber(number), input));
}

export async function runRemoveLesson(flags: GlobalFlags, number: string): Promise<void> {
  printChange(flags, 'Removed', await removeLesson(await createCommandContext(flags), parseLessonNumber(number)));
}

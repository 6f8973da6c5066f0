import { isSecretVariable, type Redactor } from '../secrets.js';
import { stripControlCharacters, toSingleLine } from '../text.js';

export const MAX_LESSON_LENGTH = 300;

/**
 * In order of authority:
 * - `user`, `mcp`: added with the CLI or the board, or through MCP.
 * - `feedback`: a sentence of a person's feedback that states a rule.
 * - `feedback_instruction`: one that prescribes or forbids something, perhaps only for its ticket.
 * - `feedback_summary`, `agent`: the `lesson` of an answer, to feedback or to any other task.
 * - `remark`, `fix`: short feedback, or a fix round's summary, for which the agent gave no lesson.
 */
export const LESSON_SOURCES = [
  'user',
  'mcp',
  'feedback',
  'feedback_instruction',
  'feedback_summary',
  'agent',
  'remark',
  'fix',
] as const;
export type LessonSource = (typeof LESSON_SOURCES)[number];

/** `permanent` lessons are deleted only on request. `tentative` ones may be of no use to another ticket. */
export type Retention = 'permanent' | 'learned' | 'tentative';

export interface LessonRun {
  ticket: string;
  key: string;
}

export interface Lesson {
  /** Never changed or reused. */
  id: number;
  text: string;
  source: LessonSource;
  /** The runs that stated it, starting with its origin. */
  runs: LessonRun[];
  /** When it was last stated. Null in an entry that was written by hand. */
  confirmedAt: string | null;
  /** The paths in `text` that existed when it was recorded. */
  files: string[];
  /** Those of `files` that its run created, which the base lacks until that run is merged. */
  addedFiles: string[];
  /** One of `files` that the base of the latest run lacked. */
  missingFile: string | null;
  /** The ticket whose agent reported it as wrong. */
  disputedBy: string | null;
}

/** A lesson that was removed or rewritten on request. It keeps agents from recording the same text again. */
export interface Tombstone {
  text: string;
  removedAt: string;
  runKeys: string[];
}

export interface Memory {
  nextId: number;
  lessons: Lesson[];
  removed: Tombstone[];
}

const SOURCES: Record<LessonSource, { retention: Retention; describe(ticket: string): string }> = {
  user: { retention: 'permanent', describe: () => 'added by the user' },
  mcp: { retention: 'permanent', describe: () => 'added through MCP' },
  feedback: { retention: 'permanent', describe: (ticket) => `feedback on ${ticket}` },
  feedback_instruction: {
    retention: 'learned',
    describe: (ticket) => `feedback on ${ticket}, which may apply only there`,
  },
  feedback_summary: { retention: 'learned', describe: (ticket) => `an agent, from feedback on ${ticket}` },
  agent: { retention: 'learned', describe: (ticket) => `an agent on ${ticket}` },
  remark: { retention: 'tentative', describe: (ticket) => `feedback on ${ticket}, which may apply only there` },
  fix: { retention: 'tentative', describe: (ticket) => `a fix round of ${ticket}, which may apply only there` },
};

export const getRetention = ({ source }: Pick<Lesson, 'source'>): Retention => SOURCES[source].retention;

export const isFromFeedback = ({ source }: Pick<Lesson, 'source'>): boolean =>
  source === 'feedback' || source === 'feedback_instruction';

export function describeLessonSource({ source, runs }: Lesson): string {
  return SOURCES[source].describe(runs[0]?.ticket ?? 'a ticket');
}

const INVISIBLE_CHARACTER = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** Returns `text` as one line without invisible characters or secrets. It is not truncated. */
export function sanitizeText(text: string, redact: Redactor): string {
  // Redaction comes after stripping, which could join the halves of a secret.
  const visibleText = redact(stripControlCharacters(text).replace(INVISIBLE_CHARACTER, ''));
  // A pasted token need not be among the known secrets.
  const redactToken = (word: string): string => (isSecretVariable('', word) ? '[redacted]' : word);
  return toSingleLine(visibleText.replace(/[\w-]{16,}/g, redactToken), Number.POSITIVE_INFINITY);
}

const FILLER_WORDS = new Set(['a', 'an', 'the', 'please', 'always']);

/** Splits at whitespace only, so that paths, flags and names such as C++ stay whole. */
export function splitWords(text: string): string[] {
  return text
    .normalize('NFKC')
    .split(/[\s`"'“”‘’()[\],;]+/)
    .map((word) => word.replace(/(?<![.:!?。])[.:!?。]+$/, ''))
    .filter(Boolean);
}

/** Equal for texts that differ only in case, punctuation or filler words. Order counts: "X, not Y" is not "Y, not X". */
export function getFingerprint(text: string): string {
  return splitWords(text.toLowerCase())
    .filter((word) => !FILLER_WORDS.has(word))
    .join(' ');
}

/** Returns the words of `text` that could be paths relative to the repository's root. */
export function findNamedPaths(text: string): string[] {
  const paths = splitWords(text)
    .map((word) => word.replace(/^\.\/|(:\d+(-\d+)?)+$/g, ''))
    .filter((word) => /[./]/.test(word))
    .map((word) => word.replace(/\/$/, ''));
  return [...new Set(paths)].filter((path) => path.split('/').every((name) => !['', '.', '..'].includes(name)));
}

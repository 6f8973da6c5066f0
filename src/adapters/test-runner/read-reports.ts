import { readdirSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { z } from 'zod';
import type { FailedStep, TestCase, TestReport } from '../../domain/verification/check-run.js';
import { readWorktreeFile, statWorktreePath } from '../git/worktree-files.js';
import { FAILED_STEPS_DIRECTORY, REPORTS_DIRECTORY } from './protocol.js';

// Confined code can write these files. No command may be running while they are read.

export interface ReportSource {
  /** The directory that the command could write, and the hook directory's name in it. */
  reportDirectory: string;
  name: string;
  treePath: string;
  /** Applied to all text. */
  sanitize(text: string): string;
}

const MAX_TOTAL_LENGTH = 64_000_000;
const MAX_FILE_COUNT = 20_000;
const MAX_NAME_LENGTH = 1000;

const testCaseSchema = z.object({
  file: z.string().nullable(),
  name: z.string().nullable(),
  status: z.enum(['passed', 'failed', 'skipped']),
  message: z.string().optional(),
});
const failedStepSchema = z.object({ command: z.string(), exitCode: z.number(), output: z.string() });

function parseJson(text: string | null): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return null;
  }
}

/** Returns the text of each file in `subdirectory`, in name order. Null stands for anything that cannot be read. */
function readFiles({ reportDirectory, name }: ReportSource, subdirectory: string): (string | null)[] {
  const path = join(name, subdirectory);
  try {
    if (!statWorktreePath(reportDirectory, path)?.isDirectory()) return [null];
    const fileNames = readdirSync(join(reportDirectory, path)).sort();
    if (fileNames.length > MAX_FILE_COUNT) return [null];
    let totalLength = 0;
    return fileNames.map((fileName) => {
      const text = totalLength > MAX_TOTAL_LENGTH ? null : readWorktreeFile(reportDirectory, join(path, fileName));
      totalLength += text?.length ?? 0;
      return text;
    });
  } catch {
    return [null];
  }
}

function normalizeCase({ file, name, status, message }: TestCase, { treePath, sanitize }: ReportSource): TestCase {
  const path = file && isAbsolute(file) ? relative(treePath, file) || '.' : null;
  return {
    file: path && !path.startsWith('../') ? sanitize(path).slice(0, MAX_NAME_LENGTH) : null,
    name: name === null ? null : sanitize(name).slice(0, MAX_NAME_LENGTH),
    status,
    ...(message && { message: sanitize(message) }),
  };
}

/** Combines the reports of all runners that a command started. Returns null if it started none. */
export function readTestReport(source: ReportSource): TestReport | null {
  const texts = readFiles(source, REPORTS_DIRECTORY);
  if (texts.length === 0) return null;
  const report: TestReport = { cases: [], isComplete: true };
  for (const text of texts) {
    const records = (text ?? '').split('\n').filter(Boolean).map(parseJson);
    if (records.at(-1) !== 'complete') report.isComplete = false;
    for (const record of records.filter((value) => value !== 'complete')) {
      const { data } = testCaseSchema.safeParse(record);
      if (data) report.cases.push(normalizeCase(data, source));
      else report.isComplete = false;
    }
  }
  return report;
}

export function readFailedSteps(source: ReportSource): FailedStep[] {
  return readFiles(source, FAILED_STEPS_DIRECTORY).map((text) => {
    const { data } = failedStepSchema.safeParse(parseJson(text));
    if (!data) return { command: 'a step whose record is unreadable', output: null };
    // A shell reports 126 and 127 for a program that it cannot start, and higher codes for a signal.
    return {
      command: source.sanitize(data.command),
      output: data.exitCode < 126 ? source.sanitize(data.output) : null,
    };
  });
}

import stripAnsi from 'strip-ansi';
import { truncate } from '../../../domain/text.js';

const TAIL_LIMIT = 9000;
const EARLIER_LIMIT = 2900;
const LINE_LIMIT = 1000;
/** Allows for ANSI colour codes, which are stripped before a line is truncated. */
const RAW_LINE_LIMIT = 8 * LINE_LIMIT;
const FAILURE_CONTEXT_LINES = 5;

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const STEP_START = '##[group]Run ';
const STEP_ERROR = '##[error]';
const FAILURE_PATTERN =
  /##\[error\]|\bFAIL(ED|URE)?\b|(\berror|Error|\bERROR)[:[ ]|\bpanic|Traceback|^\s*(not ok|[●✕✖])/;

/**
 * Returns the first failure lines of a log, followed by the lines before its last `##[error]` (or before its end, if
 * there is none). The result has at most 12,000 characters, and memory use is constant.
 */
export async function extractLogExcerpt(chunks: AsyncIterable<string> | Iterable<string>): Promise<string> {
  let window = createLogWindow();
  let excerptAtLastError: string | null = null;
  let isInErrorBlock = false;

  for await (const lines of readLineBatches(chunks)) {
    for (const line of lines.map(sanitizeLine)) {
      if (line === '' || line === '##[endgroup]') continue;
      const isError = line.startsWith(STEP_ERROR);
      // Lines after the last error are job cleanup output.
      if (isInErrorBlock && !isError) excerptAtLastError = renderWindow(window);
      isInErrorBlock = isError;
      // The steps before the first error passed.
      if (excerptAtLastError === null && line.startsWith(STEP_START)) window = createLogWindow();
      appendLine(window, line.replace(/^##\[group\]/, ''));
    }
  }
  return isInErrorBlock || excerptAtLastError === null ? renderWindow(window) : excerptAtLastError;
}

interface LogWindow {
  tail: string[];
  tailLength: number;
  /** Lines evicted from `tail` that match `FAILURE_PATTERN`, with their context lines. */
  earlierFailures: string;
  remainingContextLines: number;
  isTruncated: boolean;
}

function createLogWindow(): LogWindow {
  return { tail: [], tailLength: 0, earlierFailures: '', remainingContextLines: 0, isTruncated: false };
}

function appendLine(window: LogWindow, line: string): void {
  window.tail.push(line);
  window.tailLength += line.length + 1;
  while (window.tailLength > TAIL_LIMIT) {
    const evictedLine = window.tail.shift() ?? '';
    window.tailLength -= evictedLine.length + 1;
    window.isTruncated = true;
    window.remainingContextLines = FAILURE_PATTERN.test(evictedLine)
      ? FAILURE_CONTEXT_LINES
      : window.remainingContextLines - 1;
    if (window.remainingContextLines > 0 && window.earlierFailures.length + evictedLine.length < EARLIER_LIMIT)
      window.earlierFailures += `${evictedLine}\n`;
  }
}

function renderWindow({ earlierFailures, isTruncated, tail }: LogWindow): string {
  return `${earlierFailures}${isTruncated ? '[…]\n' : ''}${tail.join('\n')}`;
}

/** `readline` is not used because it buffers lines of unbounded length. */
async function* readLineBatches(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string[]> {
  let partialLine = '';
  for await (const chunk of chunks) {
    const lines = (partialLine + chunk).split(/[\r\n]/).map((line) => line.slice(0, RAW_LINE_LIMIT));
    partialLine = lines.pop() ?? '';
    yield lines;
  }
  yield [partialLine];
}

function sanitizeLine(line: string): string {
  const plainText = stripAnsi(line.replace(TIMESTAMP, '')).replace(/(?!\t)\p{Cc}/gu, '');
  return truncate(plainText.trimEnd(), LINE_LIMIT);
}

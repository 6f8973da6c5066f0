import measure from 'fast-string-truncated-width';
import { stripControlCharacters } from '../domain/text.js';

/** Matches text whose characters are all one column wide: Latin text and the symbols that forman prints. */
const SINGLE_WIDTH_TEXT = /^[ -~\u00a0-\u02ff–…→└○●◆✓✗]*$/;

/** Returns the width in terminal columns: 0 for ANSI colour codes, 2 for a CJK character or an emoji. */
export function getDisplayWidth(text: string): number {
  const visibleText = stripControlCharacters(text);
  return SINGLE_WIDTH_TEXT.test(visibleText) ? visibleText.length : measure(visibleText).width;
}

function truncateToWidth(text: string, width: number): string {
  return getDisplayWidth(text) <= width
    ? text
    : `${text.slice(0, measure(text, { limit: width, ellipsis: '…' }).index)}…`;
}

export function indentText(text: string, indent = '  '): string {
  return stripControlCharacters(text).replace(/^(?=.)/gm, indent);
}

/** Matches leading spaces and a word. A backquoted command counts as one word, so that it can be copied. */
const WORD = / *(?:`[^`]*`|[^ ])+/g;

function wrapLine(line: string, width: number): string {
  if (getDisplayWidth(line) <= width) return line;
  const margin = ' '.repeat(/^ *(?:(?:[-*!→]|\d+\.) )?/.exec(stripControlCharacters(line))?.[0].length ?? 0);
  const lines: string[] = [];
  for (const word of line.match(WORD) ?? []) {
    const last = lines.pop();
    if (last === undefined) lines.push(word);
    else if (getDisplayWidth(last + word) <= width) lines.push(last + word);
    else lines.push(last, margin + word.trimStart());
  }
  return lines.join('\n');
}

/** Wraps `text` at `width` between words, keeping the indentation. A longer word, such as a URL, is not split. */
export function wrapText(text: string, width: number): string {
  return text.replace(/.+/g, (line) => wrapLine(line, width));
}

const GAP = '  ';

/** Aligns the columns of `rows`, omitting columns that are empty in every row. */
export function formatTable(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, getDisplayWidth(cell));
  const padCell = (cell: string, index: number): string[] =>
    widths[index] ? [(stripControlCharacters(cell) && cell) + ' '.repeat(widths[index] - getDisplayWidth(cell))] : [];
  return rows.map((row) => row.flatMap(padCell).join(GAP).trimEnd());
}

/**
 * Truncates the plain-text columns `first` and `second` so that the table fits in `width`. Either column can use the
 * width that the other does not need.
 */
export function fitColumns(rows: string[][], [first, second]: [number, number], width: number): string[][] {
  const getColumnWidth = (index: number): number =>
    rows.reduce((maxWidth, row) => Math.max(maxWidth, getDisplayWidth(row[index] ?? '')), 0);
  const widths = (rows[0] ?? []).map((_, index) => getColumnWidth(index));
  const totalWidth = widths.reduce((sum, columnWidth) => sum + (columnWidth && columnWidth + GAP.length), -GAP.length);
  if (totalWidth <= width) return rows;
  const availableWidth = Math.max(20, getColumnWidth(first) + getColumnWidth(second) - (totalWidth - width));
  const firstWidth = Math.min(
    getColumnWidth(first),
    Math.max(Math.floor(availableWidth / 2), availableWidth - getColumnWidth(second)),
  );
  const limits = { [first]: firstWidth, [second]: availableWidth - firstWidth };
  return rows.map((row) => row.map((cell, index) => (limits[index] ? truncateToWidth(cell, limits[index]) : cell)));
}

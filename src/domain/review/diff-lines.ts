import { parsePatch } from 'diff';
import { formatQuote, type LineRange, type Side } from './line-comment.js';

export interface DiffLine {
  sign: '+' | '-' | ' ';
  text: string;
  /** Null on the side that lacks the line. */
  oldLine: number | null;
  newLine: number | null;
  /** The number of unchanged lines that the diff omits before this line. */
  skippedCount: number;
  /** It is the last line of its file, and has no line terminator. */
  lacksNewline: boolean;
}

/** Parses `FileDiff.hunks`. */
export function parseDiffLines(hunks: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [oldLine, newLine] = [1, 1];
  for (const hunk of parsePatch(hunks).flatMap((patch) => patch.hunks)) {
    let skippedCount = Math.max(0, hunk.newStart - newLine);
    [oldLine, newLine] = [hunk.oldStart, hunk.newStart];
    for (const line of hunk.lines) {
      const [sign, previous] = [line.charAt(0), lines.at(-1)];
      if (sign === '\\' && previous) previous.lacksNewline = true;
      if (sign !== '+' && sign !== '-' && sign !== ' ') continue;
      lines.push({
        sign,
        text: line.slice(1).replace(/\r$/, ''),
        oldLine: sign === '+' ? null : oldLine++,
        newLine: sign === '-' ? null : newLine++,
        skippedCount,
        lacksNewline: false,
      });
      skippedCount = 0;
    }
  }
  return lines;
}

/** Returns -1 if the diff does not show that line. */
export function findLineIndex(lines: DiffLine[], side: Side, line: number): number {
  return lines.findIndex(({ oldLine, newLine }) => (side === 'old' ? oldLine : newLine) === line);
}

/** Returns the range that the consecutive `lines` cover. It is on the old side only where the new side lacks a line. */
export function toLineRange(lines: DiffLine[]): Required<LineRange> {
  const locateLine = (line: DiffLine | undefined): [Side, number] =>
    line?.newLine ? ['new', line.newLine] : ['old', line?.oldLine ?? 0];
  const [[start_side, start_line], [side, line]] = [locateLine(lines[0]), locateLine(lines.at(-1))];
  return { start_side, start_line, side, line };
}

export function quoteDiffLines(lines: DiffLine[]): string {
  return formatQuote(
    lines.flatMap(({ sign, text, skippedCount }, index) => [...(index > 0 && skippedCount ? ['…'] : []), sign + text]),
  );
}

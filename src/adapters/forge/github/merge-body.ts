import { createHash } from 'node:crypto';
import { diffArrays } from 'diff';
import { VERDICT_LABELS } from '../../../domain/verification/verdict.js';

// A three-way merge of a pull request body by line. The common ancestor, which is the report that forman wrote last, is
// known only by the digests of its lines.

export const LINE_DIGEST_LENGTH = 4;
/** Bounds the cost of a diff. Texts that differ in more lines count as entirely different. */
const MAX_EDIT_LENGTH = 2000;
const VERDICT_PATTERN = new RegExp(`^(?:(?:✅|⚠️|❌) )?\\*\\*((?:${Object.values(VERDICT_LABELS).join('|')})\\.)\\*\\*`);

/** A non-blank line. */
interface Line {
  text: string;
  /** The line breaks before `text`. */
  separator: string;
}

function splitLines(body: string): Line[] {
  const lines: Line[] = [];
  let separator = '\n\n';
  for (const text of body.split(/\r?\n/)) {
    if (text.trim() === '') {
      separator += `${text}\n`;
      continue;
    }
    lines.push({ text, separator });
    separator = '\n';
  }
  return lines;
}

const computeDigest = (text: string): string =>
  createHash('sha256').update(text.trimEnd()).digest('base64').slice(0, LINE_DIGEST_LENGTH);

export const computeLineDigests = (body: string): string[] => splitLines(body).map(({ text }) => computeDigest(text));

/** A line whose checkbox a person has toggled is still the ancestor's line, and lasts until forman changes that line. */
function listCheckboxVariants(text: string): string[] {
  const cleared = text.replace(/\[x\]/gi, '[ ]');
  return [...new Set([text, cleared, cleared.replace('[ ]', '[x]')])];
}

interface Alignment {
  /** By ancestor index: the lines that were inserted before that line, or at the end. */
  inserted: Map<number, Line[]>;
  /** By ancestor index: the lines that were not deleted. */
  retained: Map<number, Line>;
}

function alignWithAncestor(
  ancestor: string[],
  body: string,
  listVariants = (text: string): string[] => [text],
): Alignment {
  const lines = splitLines(body);
  const digests = lines.map(({ text }) => listVariants(text).map(computeDigest));
  const changes = diffArrays(
    ancestor.map((digest) => [digest]),
    digests,
    {
      maxEditLength: MAX_EDIT_LENGTH,
      comparator: (left, right) => left.some((digest) => right.includes(digest)),
    },
  );
  if (!changes) return { inserted: new Map([[0, lines]]), retained: new Map() };
  const alignment: Alignment = { inserted: new Map(), retained: new Map() };
  let [ancestorIndex, lineIndex] = [0, 0];
  for (const { added, removed, count } of changes) {
    const changedLines = removed ? [] : lines.slice(lineIndex, lineIndex + count);
    if (added) alignment.inserted.set(ancestorIndex, changedLines);
    else for (const [offset, line] of changedLines.entries()) alignment.retained.set(ancestorIndex + offset, line);
    lineIndex += changedLines.length;
    if (!added) ancestorIndex += count;
  }
  return alignment;
}

const strikeOutVerdict = (line: Line): Line => ({ ...line, text: line.text.replace(VERDICT_PATTERN, '~~$1~~') });

/**
 * Applies the changes from `ancestor` to `report` to `currentBody`. Lines that a person wrote are never removed. The
 * result states only the verdict of `report`: that line is restored if deleted, and any other verdict is struck out.
 */
export function mergeBody(ancestor: string[], currentBody: string, report: string): string {
  const [edited, generated] = [
    alignWithAncestor(ancestor, currentBody, listCheckboxVariants),
    alignWithAncestor(ancestor, report),
  ];
  const merged: Line[] = [];
  for (let index = 0; index <= ancestor.length; index++) {
    const editedLines = (edited.inserted.get(index) ?? []).map(strikeOutVerdict);
    merged.push(...(generated.inserted.get(index) ?? []), ...editedLines);
    const [editedLine, generatedLine] = [edited.retained.get(index), generated.retained.get(index)];
    if (!editedLine && generatedLine && VERDICT_PATTERN.test(generatedLine.text)) merged.push(generatedLine);
    if (!editedLine || !generatedLine) continue;
    merged.push({ ...editedLine, separator: (editedLines.length > 0 ? editedLine : generatedLine).separator });
  }
  return merged.map(({ separator, text }, index) => (index === 0 ? text : separator + text)).join('');
}

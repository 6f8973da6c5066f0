import { formatCount } from '../text.js';
import type { ChangedFile, LineTotals } from '../verification/evidence.js';

export function sumChangedLines(files: readonly ChangedFile[]): LineTotals {
  const sumLines = (key: keyof LineTotals): number => files.reduce((total, file) => total + file[key], 0);
  return { added: sumLines('added'), removed: sumLines('removed') };
}

/** The size of a change, as the report, the pull request and the diff state it. */
export function formatDiffSize(fileCount: number, totals: LineTotals | null): string {
  return `${formatCount(fileCount, 'file')} changed${totals ? ` (+${totals.added} −${totals.removed})` : ''}`;
}

export const formatChangedPath = ({ path, oldPath }: ChangedFile): string => (oldPath ? `${oldPath} → ${path}` : path);

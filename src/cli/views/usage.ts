import { toUsageTable } from '../../domain/spending/usage-text.js';
import type { UsageRow } from '../../domain/spending/usage-view.js';
import { formatTable } from '../layout.js';
import { color } from '../output.js';

/** Formats the table of sessions, tokens and cost by role, with its numbers aligned on the right. */
export function formatUsageTable(usage: UsageRow[]): string[] {
  if (usage.length === 0) return [];
  const { headings, rows, note } = toUsageTable(usage);
  const table = [headings, ...rows];
  const widths = headings.map((_, index) => Math.max(...table.map((row) => row[index]?.length ?? 0)));
  const alignCell = (cell: string, index: number): string =>
    index === 0 ? `  ${cell}` : cell.padStart(widths[index] ?? 0);
  const [headingLine = '', ...lines] = formatTable(table.map((row) => row.map(alignCell)));
  return [color.dim(headingLine), ...lines, ...(note ? [color.dim(`  ${note}`)] : [])];
}

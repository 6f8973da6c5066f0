import type { Filing } from '../../domain/filing/state.js';
import { formatCount, toSingleLine } from '../../domain/text.js';
import { formatTable } from '../layout.js';
import { color } from '../output.js';
import { describeWait, formatDecision } from './run.js';

export function formatFiling({ tracker, status, created, warnings, wait, decision, failure }: Filing): string[] {
  const rows = formatTable(
    created.map(({ id, title, url }) => [
      `  ${color.bold(id)}`,
      toSingleLine(title),
      color.dim(toSingleLine(url ?? '', 500)),
    ]),
  );
  const linesByStatus: Record<Filing['status'], string[]> = {
    proposed: [],
    filing: [
      wait ? describeWait(wait) : '',
      'forman keeps trying in the background, and files each ticket once.',
      ...rows,
    ],
    filed: [`Filed ${formatCount(created.length, 'ticket')} in the ${tracker} tracker:`, ...rows],
    failed: [toSingleLine(failure ?? '', 500)],
    declined: ['No follow-up was filed.'],
    undone: ['The follow-up was undone.'],
  };
  return [
    ...linesByStatus[status],
    ...warnings.map((warning) => `! ${toSingleLine(warning, 500)}`),
    ...(decision ? formatDecision(decision) : []),
  ];
}

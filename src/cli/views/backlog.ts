import type { ClientContext } from '../../client/context.js';
import { countProposals } from '../../client/runs/inbox.js';
import type { Selection } from '../../domain/dispatch/selection.js';
import { formatCount, toSingleLine } from '../../domain/text.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import { formatTable } from '../layout.js';
import { color } from '../output.js';

export function formatWaitingTickets(waiting: Selection['waiting'], maxRows = 15): string[] {
  const rows = formatTable(
    waiting
      .slice(0, maxRows)
      .map(({ ticket, reason }) => [`  ${toSingleLine(ticket)}`, color.dim(toSingleLine(reason, 300))]),
  );
  return waiting.length > maxRows
    ? [...rows, `  … and ${waiting.length - maxRows} more; \`forman next\` lists them all.`]
    : rows;
}

export function formatNothingReady(tracker: TrackerKind, waiting: Selection['waiting']): string[] {
  if (waiting.length > 0) return [`No ticket can start in the ${tracker} tracker.`, ...formatWaitingTickets(waiting)];
  const assigneeSuffix = tracker === 'local' || tracker === 'stub' ? '' : ' for you';
  return [
    `Nothing is ready: the ${tracker} tracker has no open tickets${assigneeSuffix}. \`forman push "…"\` files one.`,
  ];
}

export function formatProposalHint(context: ClientContext): string[] {
  const count = countProposals(context);
  return count > 0 ? [`\`forman inbox\` has ${formatCount(count, 'proposal')} for more work.`] : [];
}

import type { TrackerKind } from '../../domain/ticket/ticket.js';
import type { AttachmentSource } from '../attachments/source.js';
import { readPlanState } from '../storage/plans.js';
import { readSnapshot } from '../storage/runs.js';
import type { Workspace } from '../storage/workspace.js';
import type { LinkingTicket, Tracker } from './tracker.js';

/** Lists the distinct attachments of a run's ticket, then those of the goal that it was split from. */
export async function listRunAttachments(
  workspace: Workspace,
  getTracker: (kind: TrackerKind) => Promise<Tracker>,
  { ticket, tracker, planSlug }: { ticket: LinkingTicket; tracker?: TrackerKind; planSlug?: string },
): Promise<AttachmentSource[]> {
  if (!tracker) return [];
  const ownSources = await (await getTracker(tracker)).listAttachments(ticket);
  const goalId = planSlug && readPlanState(workspace, planSlug)?.goal?.ticket;
  const goal = goalId && goalId !== ticket.id && readSnapshot(workspace, goalId);
  const goalSources = goal ? await (await getTracker(goal.tracker)).listAttachments(goal.ticket) : [];
  const sourcesByKey = new Map<string, AttachmentSource>();
  for (const source of [...ownSources, ...goalSources])
    if (!sourcesByKey.has(source.key)) sourcesByKey.set(source.key, source);
  return [...sourcesByKey.values()];
}

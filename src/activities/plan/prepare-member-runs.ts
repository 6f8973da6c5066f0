import { readMirror } from '../../adapters/storage/plan-files/mirror.js';
import { getPlanDirectory } from '../../adapters/storage/plan-files/plan-location.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { findPlanTicket } from '../../adapters/tracker/plan-tracker.js';
import { buildRunPolicy } from '../../config/config.js';
import { MAX_STATE_BYTES, takeWithinBytes } from '../../domain/payload-size.js';
import { getMemberRunId, type Plan } from '../../domain/plan/plan.js';
import type { MemberStart } from '../../domain/plan/schedule.js';
import { AWAITING_TICKETS } from '../../domain/plan/state.js';
import { createRunForTicket } from '../../domain/run/create.js';
import type { Run } from '../../domain/run/state.js';
import { formatList, formatSection, joinParagraphs, truncate } from '../../domain/text.js';
import type { Ticket, TicketBlocker, TrackerKind } from '../../domain/ticket/ticket.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { MemberRuns, MemberRunsInput } from '../types.js';
import { getDailyBudgetReason, loadCurrentPlan } from './poll-plan.js';

/** Limited because the text is part of every session's input. */
const MAX_PRD_LENGTH = 12_000;

/** Formats the plan's requirements and the other tickets of the milestone, for the prompts of member `id`. */
function formatPlanContext(plan: Plan, id: string): string {
  const milestoneId = plan.tickets.find((ticket) => ticket.id === id)?.milestone ?? id;
  const others = plan.tickets.filter(
    (ticket) => ticket.milestone === milestoneId && ticket.id !== id && ticket.status !== 'dropped',
  );
  const heading =
    milestoneId === id ? 'The tickets that built this milestone' : 'Other tickets, which are not yours to do';
  return joinParagraphs(
    `# ${plan.title}`,
    truncate(plan.prd, MAX_PRD_LENGTH),
    formatSection(heading, truncate(formatList(others.map(({ title }) => title)), 2000)),
  );
}

/** Returns member `id` as a ticket, with its tracker. For a goal's child, the tracker's fields override the plan's. */
async function loadMemberTicket(
  { worker, config }: ActivityContext,
  plan: Plan,
  id: string,
  kind: TrackerKind,
): Promise<[Ticket, TrackerKind]> {
  const planTicket = findPlanTicket(plan, id);
  if (!planTicket) throw new Error(`The plan ${plan.slug} has no ticket or milestone ${id}.`);
  const dir = getPlanDirectory({ workspace: worker.workspace, settings: config.settings }, plan.slug);
  const links = kind === 'plan' ? undefined : readMirror(dir)?.tickets;
  const link = links?.[id];
  // A ticket starts only when its dependencies are done or dropped.
  const blockedBy = (plan.tickets.find((ticket) => ticket.id === id)?.dependsOn ?? []).map(
    (dependency): TicketBlocker => ({
      id: links?.[dependency]?.id ?? getMemberRunId(plan.slug, dependency),
      state: findPlanTicket(plan, dependency)?.state === 'cancelled' ? 'cancelled' : 'done',
    }),
  );
  if (!link) return [{ ...planTicket, blockedBy }, 'plan'];
  const lookup = worker.getTracker(kind, config).then((tracker) => tracker.lookup([{ id: link.id, key: link.key }]));
  const [trackerTicket] = await lookup.catch(() => []);
  return [{ ...planTicket, ...trackerTicket, id: link.id, key: link.key, type: planTicket.type, blockedBy }, kind];
}

async function createMemberRun(
  context: ActivityContext,
  plan: Plan,
  start: MemberStart,
  kind: TrackerKind,
  repo: string,
): Promise<Run> {
  const { worker, config, redact } = context;
  const { id, key, targetMilestone, parents, chainLength, answer } = start;
  const [ticket, tracker] = await loadMemberTicket(context, plan, id, kind);
  const policy = buildRunPolicy(config.settings, worker.searchable);
  const options = {
    ...worker.identity,
    repo,
    key,
    tracker,
    policy,
    parents,
    pulledAt: new Date().toISOString(),
    context: formatPlanContext(plan, id),
    previousRun: readSnapshot(worker.workspace, ticket.id),
    guidance: answer ? [answer] : [],
    membership: { slug: plan.slug, id, targetMilestone, chainLength, ticketProgress: AWAITING_TICKETS },
  };
  return createRunForTicket(ticket, options, redact);
}

/** Builds the runs for `starts`, unless the plan files changed or the daily budget ran out since the last poll. */
export async function prepareMemberRuns(
  context: ActivityContext,
  { repo = context.worker.identity.repo, slug, filesDigest, tracker, starts }: MemberRunsInput,
): Promise<MemberRuns> {
  const { openRuns, workspace } = context.worker;
  const { accepted } = loadCurrentPlan(context, slug);
  if (!accepted)
    throw new Error(`The files of the plan ${slug} are missing. Run \`forman plan validate ${slug}\` for details.`);
  const existingKeys = starts
    .filter(({ run, key }) => (openRuns.get(run) ?? readSnapshot(workspace, run))?.key === key)
    .map(({ key }) => key);
  const isOutdated =
    accepted.filesDigest !== filesDigest ||
    (starts.some(({ targetMilestone }) => targetMilestone) && getDailyBudgetReason(context) !== null);
  // The plan must track runs that already exist, whatever has changed since they started.
  if (isOutdated) return existingKeys.length > 0 ? { kind: 'prepared', runs: [], existingKeys } : { kind: 'outdated' };
  const newStarts = starts.filter(({ key }) => !existingKeys.includes(key));
  const runs = await Promise.all(
    newStarts.map((start) => createMemberRun(context, accepted.plan, start, tracker, repo)),
  );
  return { kind: 'prepared', runs: takeWithinBytes(runs, MAX_STATE_BYTES, 1), existingKeys };
}

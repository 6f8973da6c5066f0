import { getLogPath, type LogEntry, readLog } from '../../adapters/storage/activity-log.js';
import { withMemberCosts } from '../../adapters/storage/member-runs.js';
import { buildRunView, readRunView, readSnapshot } from '../../adapters/storage/runs.js';
import type { Card } from '../../domain/board/card.js';
import { buildTimeline, type TimelineSpan } from '../../domain/board/timeline.js';
import { UserError } from '../../domain/errors.js';
import type { RunDiff } from '../../domain/review/diff.js';
import { sanitizeHttpUrl } from '../../domain/review-report/document.js';
import { buildReviewReport, type ReviewReport } from '../../domain/review-report/report.js';
import type { RunView } from '../../domain/run/view.js';
import type { SessionRecord } from '../../domain/task/session-record.js';
import { stripControlCharacters } from '../../domain/text.js';
import { readRunDiff } from '../review/diff.js';
import { listSessions, readLatestSession, type SessionDetail } from '../runs/sessions.js';
import { findWorkflowUrl, listStalledRuns } from '../runs/status.js';
import type { Feed } from './feed.js';

export interface TicketDetail {
  description: string;
  links: { tracker: string | null; pullRequest: string | null; temporal: string | null };
  run: {
    state: RunView;
    /** What does not happen because the engine is stopped. */
    stalledReason: string | null;
    timeline: TimelineSpan[];
    /** The review report for the current state. It is final once `published` is true. */
    report: ReviewReport;
    published: boolean;
  } | null;
}

/** Every ticket id from a request is validated here, which prevents path traversal. */
export function getCard(feed: Feed, id: string): Card {
  const card = feed.cards.get(id);
  if (!card) throw new UserError('unknown_ticket', 'ticket: there is no ticket with that id.');
  return card;
}

function withoutStaleVerdict(report: ReviewReport, { stage }: RunView): ReviewReport {
  if (stage === 'in_review' || stage === 'done') return report;
  const explanation = [`The run is not in review (${stage}). The evidence below is from its last verification.`];
  return { ...report, verdict: { tone: 'plain', headline: 'No current verdict', reasons: [], explanation } };
}

export function readTicketDetail(feed: Feed, id: string): TicketDetail {
  const run = readSnapshot(feed.context.workspace, getCard(feed, id).id);
  const ticket = feed.findTicket(id) ?? run?.ticket;
  const state = run && buildRunView(feed.context.workspace, run);
  return {
    description: stripControlCharacters(ticket?.description ?? ''),
    links: {
      tracker: sanitizeHttpUrl(ticket?.url ?? null),
      pullRequest: sanitizeHttpUrl(state?.pr_url ?? null),
      temporal: state && sanitizeHttpUrl(findWorkflowUrl(feed.context, state.workflow_id)),
    },
    run: state && {
      state,
      stalledReason: listStalledRuns(feed.context, feed.getSummary().engine, [state])[0]?.reason ?? null,
      timeline: buildTimeline(run),
      report: withoutStaleVerdict(buildReviewReport(withMemberCosts(feed.context.workspace, run), null), state),
      published: run.publishedCommit !== null,
    },
  };
}

const TAIL_BYTES = 64 * 1024;

/** Reads at most the last `TAIL_BYTES` of the ticket's log. */
export function readTicketActivity(feed: Feed, id: string): LogEntry[] {
  const { entries } = readLog(getLogPath(feed.context.workspace, getCard(feed, id).id), -TAIL_BYTES);
  return entries.filter(({ text }) => text).slice(-400);
}

export function listTicketSessions(feed: Feed, id: string): SessionRecord[] {
  const view = readRunView(feed.context.workspace, getCard(feed, id).id);
  return view ? listSessions(feed.context, view) : [];
}

export function readTicketSession(feed: Feed, id: string, name: string): SessionDetail {
  return readLatestSession(feed.context, getCard(feed, id).id, listTicketSessions(feed, id), name);
}

export async function readTicketDiff(feed: Feed, id: string): Promise<RunDiff | null> {
  const run = readSnapshot(feed.context.workspace, getCard(feed, id).id);
  return run && readRunDiff(feed.context, run);
}

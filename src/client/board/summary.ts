import { readDaySpending, readUncappedSpending } from '../../adapters/storage/spending.js';
import { loadTrustedSettings } from '../../config/settings.js';
import type { PlanView } from '../../domain/plan/view.js';
import type { RunView } from '../../domain/run/view.js';
import type { DaySpending } from '../../domain/spending/view.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { readPlanViews } from '../plans/plan-view.js';
import { buildInbox, type Inbox } from '../runs/inbox.js';
import { getPickingStatus } from '../runs/picking-status.js';
import { getEngineStatus } from '../runs/status.js';
import { type TrustReport, toTrustReport } from '../setup/trust.js';
import type { CachedBacklog } from './backlog-cache.js';

/** The board's data for one repository, excluding its cards. */
export interface WorkspaceSummary {
  /** True once the first backlog request has succeeded or failed. */
  listed: boolean;
  tracker: TrackerKind | null;
  engine: { running: boolean; uiUrl: string | null };
  picking: boolean;
  /** Why picking is paused, or else why the day cap holds back new work. */
  pauseReason: string | null;
  concurrency: number | null;
  /** Null if the settings are invalid. */
  spending: DaySpending | null;
  spentTodayUsd: number;
  spentTodayEstimated: boolean;
  inbox: Inbox;
  plans: PlanView[];
  problems: string[];
  /** Null unless settings await approval. */
  pendingTrust: TrustReport | null;
}

export const EMPTY_SUMMARY: WorkspaceSummary = {
  listed: false,
  tracker: null,
  engine: { running: false, uiUrl: null },
  picking: false,
  pauseReason: null,
  spending: null,
  concurrency: null,
  spentTodayUsd: 0,
  spentTodayEstimated: false,
  inbox: { decisions: [], fyi: [] },
  plans: [],
  problems: [],
  pendingTrust: null,
};

export function buildWorkspaceSummary(
  context: ClientContext,
  listing: CachedBacklog,
  tickets: RunView[],
): WorkspaceSummary {
  const { workspace, env } = context;
  const engine = getEngineStatus(context);
  const problems = new Set([...(listing.error ? [listing.error] : []), ...listing.backlog.problems]);
  const summary = {
    ...EMPTY_SUMMARY,
    listed: listing.fetchedAt > 0,
    tracker: listing.tracker,
    engine: { running: engine.running, uiUrl: engine.ui_url },
  };
  try {
    const { settings, trust } = loadTrustedSettings(env, workspace.root);
    summary.spending = readDaySpending(workspace, settings.budget);
    summary.concurrency = settings.concurrency;
    summary.pendingTrust = trust.status === 'trusted' ? null : toTrustReport(trust);
    summary.plans = readPlanViews(context);
  } catch (error) {
    problems.add(toFailure(error).error);
  }
  const picking = getPickingStatus(context, tickets, summary.spending);
  const today = summary.spending ?? readUncappedSpending(workspace);
  return {
    ...summary,
    picking: picking.on,
    pauseReason: picking.paused?.reason ?? summary.spending?.paused?.reason ?? null,
    spentTodayUsd: today.today_usd,
    spentTodayEstimated: today.estimated,
    inbox: buildInbox(context, { engine, tickets, picking }),
    problems: [...problems].slice(0, 20),
  };
}

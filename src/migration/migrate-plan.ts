import {
  type MemberCommand,
  type MemberReport,
  type MemberStage,
  PLAN_VERSION,
  type PlanState,
} from '../domain/plan/state.js';
import { parseWorkflowTicketId } from '../domain/run/identifiers.js';
import { convertTicketProgress } from './migrate-run.js';
import type { FinalReportV1, ReplayDetails, UnconfirmedMessage } from './version-1/replay-state.js';
import type { PlanV1 } from './version-1/schemas.js';

function convertStage(stage: PlanV1['tickets'][number]['stage']): MemberStage {
  if (stage === 'held') return 'pausedByPlan';
  return stage === 'gate' ? 'inReview' : stage;
}

function convertReport({ published, follows, ...report }: FinalReportV1): MemberReport {
  return { ...report, revision: 0, publishedCommit: published, parentCommit: follows };
}

function convertMessage({ workflowId, name, payload }: UnconfirmedMessage): MemberCommand[] {
  const run = parseWorkflowTicketId(workflowId);
  if (name === 'pause' || name === 'resume' || name === 'cancel') return [{ run, kind: name }];
  if (!payload) return [];
  return [
    { run, kind: 'updateMilestone', update: { ...convertTicketProgress(payload), newParent: payload.onto ?? null } },
  ];
}

/**
 * Version 1 recorded a message as applied before it was delivered, so each unconfirmed one is queued again. Of the
 * reports only final ones are kept, which apply at most once. The first poll reads the state of the other runs.
 */
export function migratePlan(
  plan: PlanV1,
  details?: Pick<ReplayDetails, 'unconfirmedMessages' | 'finalReports'>,
): PlanState {
  const { key, repo, host, slug, title, goal, rules, budgetUsd, chosenBudget } = plan;
  const { sunkUsd, dayCap, deferred, counters, decisions } = plan;
  return {
    ...{ key, repo, host, slug, title, goal, rules, budgetUsd, chosenBudget },
    ...{ sunkUsd, dayCap, deferred, counters, decisions },
    version: PLAN_VERSION,
    revision: 0,
    lifecycle: plan.ending ? { kind: 'ended', status: plan.ending } : { kind: 'open' },
    filesDigest: plan.stamp,
    milestones: plan.milestones.map(({ stage, published, follows, told, ...milestone }) => ({
      ...milestone,
      stage: convertStage(stage),
      reportRevision: 0,
      publishedCommit: published,
      parentCommit: follows,
      ticketProgress: convertTicketProgress(told),
    })),
    tickets: plan.tickets.map((ticket) => ({ ...ticket, stage: convertStage(ticket.stage), reportRevision: 0 })),
    pendingReports: details?.finalReports.map(convertReport) ?? [],
    pendingCommands: details?.unconfirmedMessages.flatMap(convertMessage) ?? [],
    errors: plan.faults,
    notes: plan.remarks,
  };
}

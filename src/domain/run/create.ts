import { selectSummarizedBlockers } from '../memory/blocker-summary.js';
import { takeWithinBytes } from '../payload-size.js';
import { type Redactor, redactJson } from '../secrets.js';
import { stripControlCharacters, toSingleLine } from '../text.js';
import { getBranchName } from '../ticket/branch-name.js';
import { getTicketType, isTicketId, type Ticket } from '../ticket/ticket.js';
import { createPlanApproval } from './plan-approval.js';
import type { RunStage } from './stage.js';
import {
  MAX_DESCRIPTION_LENGTH,
  type ParentBranch,
  RUN_VERSION,
  type Run,
  type RunAction,
  type RunStatus,
  type RunTicket,
} from './state.js';

const MAX_LABELS_BYTES = 20_000;
const MAX_COMMENTS_BYTES = 200_000;

/** Why no run can be created for `ticket`, or null if one can. */
export function getUnworkableReason(ticket: Ticket): string | null {
  if (!isTicketId(ticket.id)) return 'its id must be letters, digits, "-" and "_", at most 64 of them';
  const { length } = ticket.description;
  return length > MAX_DESCRIPTION_LENGTH
    ? `its description has ${length} characters, and the limit is ${MAX_DESCRIPTION_LENGTH}; shorten or split it`
    : null;
}

/** What is known of a ticket's latest run, which may be on another host. */
export interface KnownRun {
  status: RunStatus;
  branch: string;
  /** Undefined for another host's run of an earlier release, where `done` is taken to mean merged. */
  merged?: boolean;
  /** These three are undefined for another host's run. */
  stage?: RunStage;
  actions?: RunAction[];
  decisions?: Run['decisions'];
  /** The run that another host's run was stacked on when it ended. */
  parent?: Pick<ParentBranch, 'ticket' | 'branch'>;
}

export function isMerged(run: Omit<KnownRun, 'branch'> | undefined): boolean {
  return run?.status === 'done' && run.merged !== false;
}

/** The branches of the blockers that are in review. A stacked ticket starts from them. */
export function selectParentBranches(ticket: Ticket, runs: ReadonlyMap<string, KnownRun>): ParentBranch[] {
  return ticket.blockedBy.flatMap(({ id }) => {
    const run = runs.get(id);
    return run?.status === 'in_review' ? [{ ticket: id, branch: run.branch, commit: null, replacementBase: null }] : [];
  });
}

export function toRunTicket(ticket: Ticket): RunTicket {
  const { id, key, url, priority } = ticket;
  const labels = takeWithinBytes(ticket.labels, MAX_LABELS_BYTES);
  const title = toSingleLine(ticket.title, 1000);
  const description = stripControlCharacters(ticket.description).trim();
  return { id, key, url, priority, labels, type: getTicketType(ticket), title, description };
}

export type RunOptions = Pick<Run, 'key' | 'repo' | 'host' | 'tracker' | 'ticket' | 'policy' | 'pulledAt'> &
  Partial<Pick<Run, 'notes' | 'parents' | 'membership' | 'guidance' | 'pendingWrites'>> & {
    /** The ticket's previous run. Decision numbers continue from it, so that a stale id names no new decision. */
    previousRun?: Pick<Run, 'counters'> | null;
    /** The run waits for approval of its plan, whatever the `planApproval` setting is. */
    planOnly?: boolean;
  };

export function createRun({ previousRun, planOnly, ...options }: RunOptions): Run {
  const decisions = previousRun?.counters.decisions ?? 0;
  return {
    version: RUN_VERSION,
    revision: 0,
    ticketRevision: 0,
    readyAt: null,
    membership: null,
    lifecycle: { kind: 'open' },
    phase: { kind: 'preparing' },
    pause: { kind: 'none' },
    blocker: { kind: 'none' },
    sync: { kind: 'current' },
    pullRequest: { kind: 'none' },
    outbox: { kind: 'idle' },
    activeStep: null,
    wait: null,
    branch: getBranchName(options.ticket),
    base: null,
    parents: [],
    inheritedCommits: [],
    tasks: [],
    sessions: {},
    counters: { tasks: 0, fixes: 0, sessions: 0, decisions, writes: 0, commands: 0, resumes: 0, pushRaces: 0 },
    rounds: { verify: 0, ci: 0, conflict: 0, feedback: 0 },
    costUsd: 0,
    costEstimated: false,
    raisedBudgetUsd: null,
    inspection: null,
    reviews: [],
    approvedCommit: null,
    isDraft: false,
    publishedCommit: null,
    tasksAwaitingReply: [],
    mergeOrder: [],
    decisions: [],
    answers: [],
    guidance: [],
    notes: [],
    pendingWrites: [],
    lastHaltComment: null,
    handledEventIds: [],
    ...(planOnly && { planApproval: createPlanApproval() }),
    ...options,
  };
}

/** A run for a tracker's ticket, with its text redacted. `context` describes the plan that it belongs to. */
export function createRunForTicket(
  ticket: Ticket,
  { context, ...options }: Omit<RunOptions, 'ticket'> & { context?: string },
  redact: Redactor,
): Run {
  const { title, description, ...metadata } = toRunTicket(ticket);
  const latestComments = takeWithinBytes([...(ticket.comments ?? [])].reverse(), MAX_COMMENTS_BYTES).reverse();
  const comments = latestComments.length > 0 ? redactJson(latestComments, stripControlCharacters) : undefined;
  const text = redactJson({ title, description, comments, context }, redact);
  const blockedBy = selectSummarizedBlockers(ticket);
  return createRun({ ...options, ticket: { ...metadata, ...(blockedBy.length > 0 && { blockedBy }), ...text } });
}

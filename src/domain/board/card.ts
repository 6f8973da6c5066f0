import { selectQuestions } from '../decision/decision.js';
import type { ResumeEffect } from '../run/actions.js';
import type { PublicPhase } from '../run/stage.js';
import type { Run, RunAction } from '../run/state.js';
import { getReviewVerdict, isClosed, isHalted, type RunView, toRunView } from '../run/view.js';
import { describeRunStage, getStatusLabel, WAIT_SUBJECTS } from '../run/view-text.js';
import type { TaskStatus } from '../task/task.js';
import { toSingleLine } from '../text.js';
import { getTicketType, type Priority, type Ticket, type TicketType } from '../ticket/ticket.js';
import type { VerdictLevel } from '../verification/evidence.js';
import { joinVerdictReasons } from '../verification/verdict.js';
import { getRunVersion } from './versions.js';

export const COLUMNS = ['todo', 'queued', 'planning', 'running', 'verifying', 'blocked', 'review', 'done'] as const;
export type Column = (typeof COLUMNS)[number];

/** A ticket's board representation, built from its run if it has one, otherwise from the tracker. */
export interface Card extends Pick<RunView, 'verdict' | 'regression_proof'> {
  id: string;
  title: string;
  column: Column;
  type: TicketType;
  priority: Priority;
  labels: string[];
  /** True if the ticket has a run that is not closed. */
  open: boolean;
  flag: 'paused' | 'failed' | 'cancelled' | 'asks' | VerdictLevel | null;
  /** The actions that the run offers. Empty without an open run. */
  actions: RunAction[];
  /** What `resume` would do. Absent if it is not among `actions`. */
  resumeEffect?: ResumeEffect;
  /** The run's state in a word or two, and in one line with the ticket's id. Both are absent without a run. */
  statusLabel?: string;
  headline?: string;
  tasks: TaskStatus[];
  costUsd: number;
  costEstimated?: boolean;
  waitsFor: string | null;
  /** The ids of the ticket's open blockers. */
  after: string[];
  /** The plan or goal that contains the ticket. */
  parent: { slug: string; title: string } | null;
  /** The latest agent log line. */
  activity: string | null;
  /** The run's start time. */
  since: string | null;
  /** Changes when the run changes in a way that matters for an action on it. Absent without a run. */
  version?: string;
}

const COLUMN_BY_PHASE: Record<PublicPhase, Column> = {
  prepare: 'queued',
  plan: 'planning',
  build: 'running',
  verify: 'verifying',
  publish: 'verifying',
  gate: 'review',
  closed: 'done',
};

export const isCardWorking = ({ open, column }: Card): boolean => open && column !== 'blocked' && column !== 'review';

function getCardFlag(view: RunView): Card['flag'] {
  const { stage } = view;
  if (stage === 'paused' || stage === 'failed' || stage === 'cancelled') return stage;
  if (!view.ending && selectQuestions(view).length > 0) return 'asks';
  return getReviewVerdict(view)?.level ?? null;
}

function describeCardWait(view: RunView): string | null {
  if (isClosed(view)) return null;
  const { status_reason: reason, waiting } = view;
  const verdict = getReviewVerdict(view);
  const needsExplanation =
    view.ending || view.takeover !== undefined || (view.stage === 'paused' && !view.actions.includes('resume'));
  const sentences = [
    view.rechecking && 'Checking again.',
    verdict && joinVerdictReasons(verdict),
    needsExplanation && view.next_step,
    !waiting.some((wait) => wait.reason === reason) && reason,
    ...waiting.map((wait) => `Waiting for ${WAIT_SUBJECTS[wait.on]}: ${wait.reason}`),
  ];
  return toSingleLine(sentences.filter(Boolean).join(' ')) || null;
}

export function createRunCard(run: Run, view: RunView = toRunView(run)): Card {
  const { id, title, type, priority, labels } = run.ticket;
  const open = !isClosed(view);
  return {
    ...{ id, title, type, priority, labels, open },
    column: isHalted(view) ? 'blocked' : COLUMN_BY_PHASE[view.phase],
    flag: getCardFlag(view),
    verdict: view.verdict,
    regression_proof: view.regression_proof,
    actions: view.actions,
    ...(view.resume_effect && { resumeEffect: view.resume_effect }),
    statusLabel: getStatusLabel(view),
    headline: describeRunStage(view),
    tasks: run.tasks.map(({ status }) => status),
    costUsd: view.cost_usd,
    costEstimated: view.cost_estimated,
    waitsFor: describeCardWait(view),
    ...{ after: [], parent: null },
    // Its own log has no new lines while its tickets are built.
    activity: run.phase.kind === 'awaitingTickets' && view.stage === 'building' ? 'Waiting for its tickets' : null,
    since: view.pulled_at,
    version: getRunVersion(run, view),
  };
}

/** The card of an open ticket whose run was cancelled. It keeps the figures that `forman status` shows for that run. */
export function createReleasedCard(ticket: Ticket, view: RunView, after: string[]): Card {
  return {
    ...createTicketCard(ticket, { column: 'todo', waitsFor: view.next_step, after, flag: 'cancelled' }),
    verdict: view.verdict,
    regression_proof: view.regression_proof,
    costUsd: view.cost_usd,
    costEstimated: view.cost_estimated,
    statusLabel: getStatusLabel(view),
    headline: describeRunStage(view),
  };
}

export function createTicketCard(
  ticket: Ticket,
  placement: Pick<Card, 'column' | 'waitsFor' | 'after' | 'flag'>,
): Card {
  const { id, priority, labels } = ticket;
  const defaults = { open: false, actions: [], tasks: [], costUsd: 0, parent: null, activity: null, since: null };
  return {
    id,
    title: toSingleLine(ticket.title, 300),
    type: getTicketType(ticket),
    priority,
    labels,
    verdict: null,
    regression_proof: null,
    ...defaults,
    ...placement,
  };
}

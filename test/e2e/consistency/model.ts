import type { RunStage } from '../../../src/domain/run/stage.js';

// What the documentation says that each action does. It shares no logic with the source.

/** What a ticket's first build session does. `building` never returns. Later sessions succeed. */
export const OBSTACLES = ['review', 'building', 'question', 'blocker', 'budget'] as const;
export const ACTIONS = ['pull', 'pause', 'resume', 'answer', 'feedback', 'skip', 'approve', 'cancel'] as const;
export type Action = (typeof ACTIONS)[number];

export interface TicketModel {
  id: string;
  obstacle: (typeof OBSTACLES)[number];
  /** It is pulled with `--plan-only`, and planned as two consecutive sub-tasks. Any other ticket has one. */
  needsApproval: boolean;
  /** The verdict that its change earns. */
  verdict: 'ready' | 'needs_attention';
  /** `revising` and `approved` last only during a pause. */
  phase: 'new' | 'plan' | 'revising' | 'approved' | (typeof OBSTACLES)[number] | 'done' | 'cancelled';
  isPaused: boolean;
  /** An answer, feedback or a skip has left a session to run at the end of the pause. */
  hasPendingWork?: boolean;
  /** That session is the review, which takes no feedback. */
  isOnlyReviewPending?: boolean;
  skippedTask?: string;
  fixCount: number;
}

export const isEnded = ({ phase }: TicketModel) => phase === 'done' || phase === 'cancelled';
export const isAsking = ({ phase }: TicketModel) => ['plan', 'question', 'blocker', 'budget'].includes(phase);
const hasSecondTask = ({ needsApproval, skippedTask }: TicketModel) => needsApproval && !skippedTask;
const isOnFirstTask = ({ phase }: TicketModel) => ['building', 'question', 'blocker'].includes(phase);

/** The sub-task that a `skip` action names. */
export function getTaskToSkip({ id, phase }: TicketModel): string {
  return phase === 'plan' || phase === 'budget' ? `${id}.02` : `${id}.01`;
}

/** The actions that must succeed. */
export function listValidActions(ticket: TicketModel): Action[] {
  const { phase } = ticket;
  if (phase === 'new') return ['pull'];
  if (isEnded(ticket)) return [];
  const isValid = {
    pull: false,
    pause: !ticket.isPaused,
    resume: ticket.isPaused || phase === 'blocker' || phase === 'question',
    answer: isAsking(ticket),
    feedback: phase !== 'budget',
    skip: hasSecondTask(ticket) && (isAsking(ticket) || phase === 'building'),
    approve: phase === 'review' && !ticket.hasPendingWork,
    cancel: true,
  };
  return ACTIONS.filter((action) => isValid[action]);
}

/** The actions that must be refused, and change nothing. */
export function listInvalidActions(ticket: TicketModel): Action[] {
  if (ticket.phase === 'new') return ['pause', 'resume', 'answer', 'feedback', 'skip', 'cancel'];
  if (isEnded(ticket)) return ['pause', 'answer', 'feedback', 'skip'];
  return ticket.needsApproval ? [] : ['skip'];
}

/** Every remaining session succeeds, now or at the end of the pause. */
const finishWork = (ticket: TicketModel): TicketModel => ({
  ...ticket,
  phase: 'review',
  hasPendingWork: ticket.isPaused,
  isOnlyReviewPending: false,
});

function applyFeedback(ticket: TicketModel): TicketModel {
  const { phase, isPaused, hasPendingWork, isOnlyReviewPending, fixCount } = ticket;
  if (phase === 'plan') return { ...ticket, phase: isPaused ? 'revising' : 'plan' };
  // Feedback goes to a session that is running or due, and starts a fix round only if there is none.
  const isTaskDue = hasPendingWork && !isOnlyReviewPending;
  if (phase === 'review') return finishWork({ ...ticket, fixCount: isTaskDue ? fixCount : fixCount + 1 });
  return phase === 'building' ? finishWork(ticket) : ticket;
}

function getPhaseAfterResume({ phase, obstacle }: TicketModel): TicketModel['phase'] {
  if (phase === 'approved') return obstacle;
  if (phase === 'revising') return 'plan';
  // A question takes its recommended answer, but a plan stays unapproved, and the budget stays used up.
  return phase === 'plan' || phase === 'budget' ? phase : 'review';
}

export function applyAction(ticket: TicketModel, action: Action): TicketModel {
  const { phase, obstacle } = ticket;
  switch (action) {
    case 'pull':
      return { ...ticket, phase: ticket.needsApproval ? 'plan' : obstacle };
    case 'pause':
      return { ...ticket, isPaused: true };
    case 'resume':
      return { ...ticket, isPaused: false, hasPendingWork: false, phase: getPhaseAfterResume(ticket) };
    case 'answer':
      if (phase === 'plan') return { ...ticket, phase: ticket.isPaused ? 'approved' : obstacle };
      return { ...finishWork(ticket), isOnlyReviewPending: phase === 'budget' && !hasSecondTask(ticket) };
    case 'feedback':
      return applyFeedback(ticket);
    case 'skip':
      return { ...(isOnFirstTask(ticket) ? finishWork(ticket) : ticket), skippedTask: getTaskToSkip(ticket) };
    case 'approve':
      return { ...ticket, phase: 'done', isPaused: false };
    case 'cancel':
      return { ...ticket, phase: 'cancelled', isPaused: false };
  }
}

export const getExpectedVerdict = ({ verdict, skippedTask }: TicketModel) =>
  skippedTask ? 'needs_attention' : verdict;

export function getExpectedStage(ticket: TicketModel): RunStage | null {
  const { phase, isPaused } = ticket;
  if (isPaused) return 'paused';
  if (phase === 'new') return null;
  if (isAsking(ticket)) return 'blocked';
  return phase === 'review' ? 'in_review' : (phase as RunStage);
}

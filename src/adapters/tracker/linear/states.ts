import type { TicketState } from '../../../domain/ticket/ticket.js';
import { normalizeName } from '../field-parsing.js';

export interface WorkflowState {
  id: string;
  name: string;
  /** triage, backlog, unstarted, started, completed, canceled or duplicate. None of them means "in review". */
  type: string;
  position: number;
}

/** State names from the user's configuration. */
export interface StateNames {
  progressState?: string;
  reviewState?: string;
  shippedState?: string;
}

export type Move = 'started' | 'review' | 'shipped';

export const CLOSED_TYPES = ['completed', 'canceled', 'duplicate'];
const TYPE_ORDER = ['triage', 'backlog', 'unstarted', 'started', ...CLOSED_TYPES];

type StateSummary = Pick<WorkflowState, 'name' | 'type'>;

const hasName = (state: StateSummary, name: string | undefined): boolean =>
  !!name && normalizeName(state.name) === normalizeName(name);
const hasNameContaining = (state: StateSummary, name: string | undefined): boolean =>
  !!name && normalizeName(state.name).includes(normalizeName(name));

function isReview(state: StateSummary, names: StateNames): boolean {
  if (hasName(state, names.progressState)) return false;
  // The lookbehind excludes "Preview".
  return hasNameContaining(state, names.reviewState) || /(?<!p)review/i.test(state.name);
}

export function toTicketState(state: StateSummary, names: StateNames): TicketState {
  if (state.type === 'completed') return 'done';
  if (CLOSED_TYPES.includes(state.type)) return 'cancelled';
  // forman sets `shippedState` after the merge, so the ticket must not be selected again.
  if (hasName(state, names.shippedState)) return 'done';
  if (isReview(state, names)) return 'in_review';
  return state.type === 'started' || hasName(state, names.progressState) ? 'in_progress' : 'todo';
}

/** Sorts `states` in the order of Linear's board columns. `position` is relative to the state type. */
export function sortStates(states: WorkflowState[]): WorkflowState[] {
  return states.toSorted((a, b) => TYPE_ORDER.indexOf(a.type) - TYPE_ORDER.indexOf(b.type) || a.position - b.position);
}

export function findTargetState(move: Move, states: WorkflowState[], names: StateNames): WorkflowState | undefined {
  const sortedStates = sortStates(states);
  const started = sortedStates.filter((state) => state.type === 'started');
  // A substring match excludes closed states and prefers started ones: "Needs review" may be a triage state.
  const openStates = [...started, ...sortedStates.filter((state) => !CLOSED_TYPES.includes(state.type))];
  const configuredName = names[MOVE_SETTINGS[move].option];
  const exact = sortedStates.find((state) => hasName(state, configuredName));
  if (exact) return exact;
  if (move === 'shipped')
    return sortedStates.find((state) => state.type === 'completed' && hasNameContaining(state, configuredName));
  if (configuredName) return openStates.find((state) => hasNameContaining(state, configuredName));

  const candidates = openStates.filter((state) => isReview(state, names) === (move === 'review'));
  if (move === 'review') return candidates.find((state) => hasName(state, 'In Review')) ?? candidates[0];
  return (
    candidates.find((state) => hasName(state, 'In Progress')) ??
    candidates.find((state) => hasNameContaining(state, 'progress') && state.type === 'started') ??
    candidates.find((state) => state.type === 'started')
  );
}

/** New tickets need an explicit state, or Linear may put them in triage. */
export function findInitialState(states: WorkflowState[]): WorkflowState | undefined {
  const sortedStates = sortStates(states);
  return (
    sortedStates.find((state) => state.type === 'unstarted') ?? sortedStates.find((state) => state.type === 'backlog')
  );
}

export const MOVE_SETTINGS = {
  started: { option: 'progressState', setting: 'LINEAR_PROGRESS_STATE', purpose: 'work in progress' },
  review: { option: 'reviewState', setting: 'LINEAR_REVIEW_STATE', purpose: 'review' },
  shipped: { option: 'shippedState', setting: 'the shipped setting', purpose: 'shipped work' },
} as const satisfies Record<Move, { option: keyof StateNames; setting: string; purpose: string }>;

export function describeMissingState(
  move: Move,
  team: { key: string; states: WorkflowState[] },
  names: StateNames,
): { detail: string; remedy: string } {
  const { option, setting, purpose } = MOVE_SETTINGS[move];
  const choices = sortStates(team.states).map((state) => state.name);
  return {
    detail: `Team ${team.key} has no state ${names[option] ? `named "${names[option]}" ` : ''}for ${purpose}.`,
    remedy: `Add one in Linear, or set ${setting} to one of: ${choices.join(', ')}.`,
  };
}

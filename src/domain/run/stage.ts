import type { Phase } from './regions.js';
import { getRunStatus, isRunClosed, isRunPaused } from './selectors.js';
import type { Run } from './state.js';

const PUBLIC_PHASES = {
  preparing: 'prepare',
  planning: 'plan',
  awaitingTickets: 'build',
  building: 'build',
  verifying: 'verify',
  publishing: 'publish',
  mergingIntoMilestone: 'publish',
  awaitingReview: 'gate',
} as const satisfies Record<Phase['kind'], string>;

export type PublicPhase = (typeof PUBLIC_PHASES)[Phase['kind']] | 'closed';

export const RUN_STAGES = [
  'preparing',
  'planning',
  'building',
  'verifying',
  'publishing',
  'waiting',
  'paused',
  'blocked',
  'failed',
  'in_review',
  'done',
  'cancelled',
] as const;
export type RunStage = (typeof RUN_STAGES)[number];

const STAGE_BY_PHASE: Record<Phase['kind'], RunStage> = {
  preparing: 'preparing',
  planning: 'planning',
  awaitingTickets: 'building',
  building: 'building',
  verifying: 'verifying',
  publishing: 'publishing',
  mergingIntoMilestone: 'publishing',
  awaitingReview: 'in_review',
};

export const getPublicPhase = (run: Run): PublicPhase => (isRunClosed(run) ? 'closed' : PUBLIC_PHASES[run.phase.kind]);

export function getRunStage(run: Run): RunStage {
  const status = getRunStatus(run);
  if (status === 'done' || status === 'cancelled') return status;
  if (isRunPaused(run)) return 'paused';
  if (status !== 'pulled' && status !== 'in_progress') return status;
  // Unsent tracker writes do not hold up the work.
  return run.wait && run.wait.on !== 'tracker' ? 'waiting' : STAGE_BY_PHASE[run.phase.kind];
}

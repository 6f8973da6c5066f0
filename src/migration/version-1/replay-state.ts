import type { Decision } from '../../domain/decision/decision.js';
import type { TicketText } from '../../domain/run/regions.js';
import type { MemberStartV1, TicketProgressV1 } from './schemas.js';

/** The latest activity other than a tracker write. Its input holds what version 1 kept only in local variables. */
export interface LastActivity {
  type: string;
  input: { session?: string; attempt?: number; ticket?: Partial<TicketText>; starts?: MemberStartV1[] };
}

/** A signal or cancellation for another workflow, whose delivery the history does not confirm. */
export interface UnconfirmedMessage {
  workflowId: string;
  /** The signal's name, or `cancel`. */
  name: string;
  payload?: TicketProgressV1 & { onto?: { ticket: string; branch: string } | null };
}

/** The last report of a plan's member. */
export interface FinalReportV1 {
  id: string;
  key: string;
  stage: 'done' | 'dropped';
  costUsd: number;
  costEstimated?: boolean;
  paused: boolean;
  merged: boolean;
  branch: string | null;
  published: string | null;
  follows: string | null;
}

/** What a replay reveals about a version 1 workflow beyond its state object. */
export interface ReplayDetails {
  lastActivity: LastActivity | null;
  /** Names of the sessions that were open while the run waited for a usage limit, which a comment has reported. */
  limitedSessions: string[];
  unconfirmedMessages: UnconfirmedMessage[];
  finalReports: FinalReportV1[];
  /** A filing's latest decision, which remains here after it is answered. */
  lastDecision: Decision | null;
}

export interface ReplayState extends ReplayDetails {
  state: unknown;
}

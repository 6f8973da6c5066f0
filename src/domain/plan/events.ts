import type { PlanCommand } from './commands.js';
import type { MemberStart } from './schedule.js';
import type { MemberReport, PlanOutline, PlanRules } from './state.js';

export interface PlanPollResult {
  /** Null if the files' digest is unchanged. */
  outline: PlanOutline | null;
  rules: PlanRules;
  dayCap: string | null;
  errors: string[];
  reports: MemberReport[];
}

/** An iteration of the workflow's loop is: `polled` if due, `iterationStarted`, member starts, `iterationEnded`. */
export type PlanEvent =
  | { kind: 'command'; command: PlanCommand }
  | { kind: 'memberReported'; report: MemberReport }
  | { kind: 'polled'; result: PlanPollResult }
  | { kind: 'iterationStarted' }
  | { kind: 'memberStarted'; start: MemberStart }
  /** A workflow that the plan did not start already has the member's id. */
  | { kind: 'memberIdTaken'; run: string }
  | { kind: 'iterationEnded'; error: string | null }
  | { kind: 'memberCommandsSent' }
  /** Prepares the stored state of a plan for a new workflow, which reads the files again. */
  | { kind: 'reopened'; repo: string; host: string };

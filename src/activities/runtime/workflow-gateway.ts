import type { PlanState } from '../../domain/plan/state.js';
import type { KnownRun } from '../../domain/run/create.js';
import type { ExternalEvent } from '../../domain/run/external-events.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { Run } from '../../domain/run/state.js';
import type { FailedAttempt } from '../../domain/task/session-outcome.js';

/** Lets activities start, signal and list other workflows. */
export interface WorkflowGateway {
  /** Returns false if the ticket already has a run. A closed run counts unless `allowRestart` is set. */
  startRun(run: Run, allowRestart?: boolean): Promise<boolean>;
  startPlan(plan: PlanState): Promise<void>;
  sendEvents(run: { key: string; ticket: { id: string } }, events: ExternalEvent[]): Promise<void>;
  /** Signals the run that the first attempt of its session `sessionName` failed and will be retried. */
  reportFailedAttempt(run: RunIdentity, sessionName: string, attempt: FailedAttempt): Promise<void>;
  /** Returns the latest run of each ticket, on any host. */
  listKnownRuns(): Promise<Map<string, KnownRun & { host: string }>>;
  /** Closes the records of workflows that were terminated externally, and rewrites deleted record files. */
  reconcileRecords(): Promise<void>;
}

import type { MilestoneUpdate } from '../plan/state.js';
import type { FailedAttempt, PlannerObjection, SessionReport, TaskResult } from '../task/session-outcome.js';
import type { PlannedTask } from '../task/task.js';
import type { Review, TestStep } from '../verification/evidence.js';
import type { RunCommand } from './commands.js';
import type { ExternalEvent } from './external-events.js';
import type { StepKind, TicketText, Wait } from './regions.js';
import type {
  GoalSplit,
  InspectionResult,
  MilestoneMergeResult,
  PreparedBranch,
  ProposedSplit,
  PublishResult,
  RefreshedBranch,
  StartedGoalPlan,
  TrackerWriteResult,
} from './step-results.js';

/** Messages from users, the dispatcher and the run's plan. They are ignored once the run has ended. */
export type MessageEvent =
  /** A command is applied once for each `requestId`. */
  | { kind: 'command'; command: RunCommand; requestId?: string }
  | { kind: 'external'; event: ExternalEvent }
  | { kind: 'milestoneUpdated'; update: MilestoneUpdate }
  | { kind: 'deadlinePassed'; decisionId: string };

/** `owner` is a task id, `plan` or `review`. */
export type SessionEvent =
  | { kind: 'sessionStarted'; owner: string }
  | { kind: 'sessionAttemptFailed'; sessionName: string; attempt: FailedAttempt }
  | { kind: 'sessionReturned'; owner: string; report: SessionReport<{ kind: string }> };

export interface PlanningOrigin {
  /** The value that the step started with. */
  ticketRevision: number;
  /** Absent for the plan of a `quick` ticket, which has no session. */
  sessionName?: string;
}

export type PlanningEvent = PlanningOrigin &
  /** `ticketText` is the text that the step started with. */
  (
    | { kind: 'tasksPlanned'; tasks: PlannedTask[]; ticketText: TicketText; isReplan: boolean }
    | ProposedSplit
    | PlannerObjection
  );

export type StepResultEvent =
  | PreparedBranch
  | RefreshedBranch
  | PlanningEvent
  | GoalSplit
  | StartedGoalPlan
  | { kind: 'tasksStarted'; taskIds: string[] }
  | { kind: 'taskFinished'; taskId: string; result: TaskResult }
  /** `error` is set if the task's activity failed, and null if it was cancelled. */
  | { kind: 'taskInterrupted'; taskId: string; error: string | null }
  | InspectionResult
  | { kind: 'reviewFinished'; review: Review; sessionName: string; ticketRevision: number }
  | { kind: 'testPlanFinished'; testPlan: TestStep[] }
  | PublishResult
  | MilestoneMergeResult;

/** Progress of the workflow itself. */
export type WorkflowEvent =
  | { kind: 'stepStarted'; step: StepKind }
  | { kind: 'stepEnded'; isCancelled: boolean; error: string | null }
  | { kind: 'waitChanged'; wait: Wait | null }
  | { kind: 'outboxSendStarted' }
  | { kind: 'outboxSendEnded'; result: TrackerWriteResult }
  /** `branchWarning` says that the branch lacks commits. `isLegacy` is set while an earlier release's history replays. */
  | { kind: 'cleanedUp'; branchWarning: string | null; error: string | null; isLegacy?: boolean };

/** Applied to the stored state of a run that has no running workflow. */
export type RecoveryEvent =
  /** The history was lost. `overrides` describes the host that starts the new workflow. */
  | { kind: 'restoredFromSnapshot'; note: string; overrides: { repo: string; host: string; searchable: boolean } }
  /** `pushedCommits` has the commit of each task that the previous host had pushed, by task id. */
  | { kind: 'movedToHost'; host: string; pushedCommits: Record<string, string> }
  | { kind: 'workflowTerminated' };

export type RunEvent = MessageEvent | SessionEvent | StepResultEvent | WorkflowEvent | RecoveryEvent;

import { type Decision, selectBlockingDecisions } from '../decision/decision.js';
import type { AnswerInput } from '../decision/resolve-answer.js';
import { rejectUnknownDecision, validateAnswer, validateBudget, validateMessage } from '../decision/validate-answer.js';
import type { CommandRejection } from '../versioned-state.js';
import { validateInputSize } from './input-size.js';
import { getRunOutcome } from './selectors.js';
import { validateSkip } from './skip.js';
import type { Run } from './state.js';
import { type TakeoverCommand, validateTakeover } from './takeover.js';
import { findTaskById, rejectUnknownTask } from './task-lookup.js';
import { validateApproval, validatePlanOnly } from './validate-approval.js';

export interface ResumeOptions {
  note?: string;
  /** Retry failed tasks, and leave blocked tasks blocked. */
  failedOnly?: boolean;
  budgetUsd?: number;
}

export interface ResumeCommand extends ResumeOptions {
  kind: 'resume';
  /** If it is set and the run is not halted, the command only ends any retry delay early. */
  ifHalted?: boolean;
  /** From now on, each plan needs the user's approval. */
  planOnly?: boolean;
  /** It is replayed from a history in which a plan's resume answered open questions. */
  isLegacy?: boolean;
}

/** A user command for a run. */
export type RunCommand =
  | ResumeCommand
  | TakeoverCommand
  | ({ kind: 'answer'; decision: string } & AnswerInput)
  /** `task` narrows it to one task. See `FeedbackRequest` for `isQueued`. */
  | { kind: 'feedback'; text: string; task?: string; isQueued?: boolean }
  | { kind: 'skip'; task: string }
  | { kind: 'pause'; isByPlan?: boolean }
  /** Approves the plan that awaits approval. With `endsRun`, or without such a plan, it ends the run as done. */
  | { kind: 'approve'; endsRun?: boolean }
  | { kind: 'cancel' };

/** Finds a decision by its id in any letter case, or by the ticket's id if only one decision blocks the run. */
export function findDecision(run: Run, id: string): Decision | undefined {
  const exactMatch = run.decisions.find((decision) => decision.id.toLowerCase() === id.toLowerCase());
  const blocking = selectBlockingDecisions(run.decisions);
  return exactMatch ?? (id.includes(':') || blocking.length > 1 ? undefined : blocking[0]);
}

/** Why `command` cannot be applied to `run`, or null if it can. */
export function validateCommand(run: Run, command: RunCommand): CommandRejection | null {
  const owner = { name: run.ticket.id, spentUsd: run.costUsd };
  const outcome = getRunOutcome(run);
  const needsOpenRun = command.kind === 'resume' ? !command.ifHalted : !['approve', 'cancel'].includes(command.kind);
  if (outcome && needsOpenRun) return { code: 'no_run', message: `${owner.name} has no open run. ${outcome.reason}` };
  switch (command.kind) {
    case 'resume':
      return (
        (command.planOnly ? validatePlanOnly(run) : null) ??
        (command.budgetUsd === undefined ? null : validateBudget(command.budgetUsd, owner)) ??
        (command.note ? (validateMessage(command.note) ?? validateInputSize(run, command.note)) : null)
      );
    case 'answer': {
      const decision = findDecision(run, command.decision);
      return decision
        ? (validateAnswer(decision, command, owner) ?? validateInputSize(run, command.text))
        : rejectUnknownDecision(command.decision, owner.name, run.decisions);
    }
    case 'takeover':
      return validateTakeover(run, command);
    case 'feedback':
      if (command.task && !findTaskById(run, command.task)) return rejectUnknownTask(run, command.task);
      return validateMessage(command.text) ?? validateInputSize(run, command.text);
    case 'skip': {
      const task = findTaskById(run, command.task);
      return task ? validateSkip(run, task) : rejectUnknownTask(run, command.task);
    }
    case 'approve':
      return command.endsRun ? null : validateApproval(run);
    case 'pause':
    case 'cancel':
      return null;
  }
}

import type { Decision } from '../decision/decision.js';
import { parseDecisionTicketId } from '../decision/decision.js';
import type { AnswerInput } from '../decision/resolve-answer.js';
import { rejectUnknownDecision, validateAnswer } from '../decision/validate-answer.js';
import type { CommandRejection } from '../versioned-state.js';
import { getPlanCost } from './selectors.js';
import { validateAnswerSize } from './size-limits.js';
import type { PlanState } from './state.js';

/** The options of a decision about a ticket that needs a person, or whose run was cancelled. */
export const HAND_TO_AGENT = 'hand to an agent';
export const DONE_BY_HAND = 'done by hand';
export const DROP = 'drop';

type PlanAnswer = { kind: 'answer'; decision: string } & AnswerInput;

/** A user command for a plan. */
export type PlanCommand =
  /** Reads the plan's files now. */
  { kind: 'reload'; budgetUsd?: number } | PlanAnswer | { kind: 'cancel' };

export function findPlanDecision({ decisions }: PlanState, { decision, isLegacy }: PlanAnswer): Decision | undefined {
  // In an old history, a pause renumbered the decisions, so only the ticket's part of a recorded id still matches.
  return decisions.find(
    ({ id, ticket }) => id === decision || (isLegacy && ticket === parseDecisionTicketId(decision)),
  );
}

/** Why `command` cannot be applied to `plan`, or null if it can. */
export function validatePlanCommand(plan: PlanState, command: PlanCommand): CommandRejection | null {
  if (command.kind !== 'answer') return null;
  const decision = findPlanDecision(plan, command);
  return decision
    ? (validateAnswer(decision, command, { name: plan.slug, spentUsd: getPlanCost(plan) }) ??
        validateAnswerSize(plan, command.text))
    : rejectUnknownDecision(command.decision, plan.slug, plan.decisions);
}

import { CancellationScope, patched, setHandler } from '@temporalio/workflow';
import { createReceipt, type Receipt } from '../../domain/decision/receipt.js';
import { resolveAnswer } from '../../domain/decision/resolve-answer.js';
import { rejectInput } from '../../domain/decision/validate-answer.js';
import { findPlanDecision, type PlanCommand, validatePlanCommand } from '../../domain/plan/commands.js';
import { isOverBudget, isPlanOpen } from '../../domain/plan/selectors.js';
import type { PlanState } from '../../domain/plan/state.js';
import { markIfLegacy, parseAnswerInput } from '../answers.js';
import { answerSignal, memberReportSignal, planCommandUpdate, reloadSignal } from '../messages.js';
import { parsePayload, parseText, throwIfRejected } from '../validation.js';
import { type PlanContext, requestPoll } from './context.js';

/** Builds a well-typed command from any payload. Returns null if `kind` names no command. */
function parseCommand(plan: PlanState, kind: unknown, rawPayload: unknown): PlanCommand | null {
  const { budgetUsd, decision } = parsePayload(rawPayload);
  if (kind === 'reload') return { kind, budgetUsd: Number(budgetUsd) > 0 ? Number(budgetUsd) : undefined };
  if (kind === 'answer')
    return { kind, decision: parseText(decision) || (plan.decisions[0]?.id ?? ''), ...parseAnswerInput(rawPayload) };
  return kind === 'cancel' ? { kind } : null;
}

/** `command` turned `previous` into `plan`. Undefined if it answered no decision. */
function createPlanReceipt(previous: PlanState, command: PlanCommand | null, plan: PlanState): Receipt | undefined {
  if (command?.kind !== 'answer') return undefined;
  const decision = findPlanDecision(previous, command);
  const answer = decision && resolveAnswer(decision, command);
  if (!answer) return undefined;
  const isHalted = isPlanOpen(plan) && isOverBudget(plan);
  return createReceipt(answer, isHalted ? `The plan ${plan.slug} is still halted: its budget is spent.` : undefined);
}

export function registerHandlers(context: PlanContext): void {
  const dispatchCommand = (kind: unknown, payload?: unknown): void => {
    const command = parseCommand(context.plan, kind, payload);
    const previousBudgetUsd = context.plan.chosenBudget?.usd;
    if (command) context.dispatch({ kind: 'command', command: kind === 'answer' ? markIfLegacy(command) : command });
    const budgetUsd = context.plan.chosenBudget?.usd;
    // Without a reload, the next poll would take an earlier edit of the configured budget for a later one.
    if (kind === 'answer' && budgetUsd !== previousBudgetUsd && patched('reload-after-budget-answer'))
      dispatchCommand('reload', { budgetUsd });
    context.isIterationDue = true;
    if (kind === 'reload') requestPoll(context);
  };
  setHandler(
    planCommandUpdate,
    (payload) => {
      const previous = context.plan;
      dispatchCommand(payload.kind, payload);
      const receipt = createPlanReceipt(previous, parseCommand(previous, payload.kind, payload), context.plan);
      return { key: context.plan.key, revision: context.plan.revision, receipt };
    },
    {
      description: 'Apply a command, or reject it with the reason: {"kind": "reload"}.',
      validator(payload) {
        const command = parseCommand(context.plan, payload?.kind, payload);
        throwIfRejected(
          command
            ? validatePlanCommand(context.plan, command)
            : rejectInput('"kind" must be reload, answer or cancel.'),
        );
      },
    },
  );
  setHandler(reloadSignal, (payload) => dispatchCommand('reload', payload), {
    description: `Read the plan's files now. Needs no data; may take {"budgetUsd": 40}.`,
  });
  setHandler(answerSignal, (payload) => dispatchCommand('answer', payload), {
    description: 'Answer a decision: {"decision": "auth-3:p1", "text": "…"}.',
  });
  setHandler(
    memberReportSignal,
    (report) => {
      if (typeof report?.key !== 'string') return;
      context.dispatch({ kind: 'memberReported', report });
      context.isIterationDue = true;
      // The effect of a cancelled run depends on whether the files still list its ticket.
      if (report.stage === 'dropped') requestPoll(context);
    },
    { description: 'Internal: the state of a ticket or a milestone.' },
  );
  CancellationScope.current().cancelRequested.catch(() => dispatchCommand('cancel'));
}

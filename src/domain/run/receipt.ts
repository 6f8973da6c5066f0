import { getChoices } from '../decision/choices.js';
import type { Decision } from '../decision/decision.js';
import { createReceipt, quoteAnswer, type Receipt } from '../decision/receipt.js';
import { type ResolvedAnswer, resolveAnswer } from '../decision/resolve-answer.js';
import { findDecision, type ResumeCommand, type RunCommand } from './commands.js';
import { describeNextStep } from './describe-next-step.js';
import { findApprovalDecision, isFeedbackForPlanner } from './plan-approval.js';
import { getRunOutcome, isBudgetSpent, isRunHalted } from './selectors.js';
import type { Run } from './state.js';
import { describeFeedbackRoute, describeSkip } from './steering-receipt.js';
import { isDecisionTakenOver } from './takeover.js';

/** The answer that a resume gives to an agent's open question. */
export function resolveResumeAnswer(decision: Decision, { note }: ResumeCommand): ResolvedAnswer {
  const choice = note ? undefined : getChoices(decision).find(({ recommended }) => recommended);
  const text = note || (choice?.label ?? 'use your own judgement');
  return { decision: decision.id, option: choice?.id ?? null, action: 'answer', text };
}

export function describeResumeAnswer({ decision, text }: ResolvedAnswer, { note }: ResumeCommand): string {
  return `${decision} was resumed ${note ? 'with a note' : 'without an answer'}, so the agent is told: ${quoteAnswer(text)}`;
}

/** What `run` does after a command. */
export function describeEffect(run: Run): string {
  const { id } = run.ticket;
  const outcome = getRunOutcome(run);
  if (outcome) return `${id} is ${outcome.status}.`;
  if (isRunHalted(run)) return `${id} is still halted. ${describeNextStep(run)}`;
  // The budget decision opens only when the next session is due.
  if (isBudgetSpent(run)) return `${id} is still halted: its budget is spent, and no agent starts until you raise it.`;
  return `Next: ${describeNextStep(run)}`;
}

/** `command` turned `previous` into `run`. Undefined if there is nothing to say beyond the run's new state. */
export function createRunReceipt(previous: Run, command: RunCommand, run: Run): Receipt | undefined {
  const isClosed = ({ id }: Decision): boolean => !run.decisions.some((decision) => decision.id === id);
  if (command.kind === 'answer') {
    const decision = findDecision(previous, command.decision);
    const answer = decision && resolveAnswer(decision, command);
    return answer ? createReceipt(answer, describeEffect(run)) : undefined;
  }
  if (command.kind === 'feedback' && isFeedbackForPlanner(previous))
    return { answers: [], message: `The planner gets your text. ${describeEffect(run)}` };
  if (command.kind === 'feedback' || command.kind === 'skip') {
    if (run === previous) return undefined;
    const summary =
      command.kind === 'skip' ? describeSkip(previous, command.task) : describeFeedbackRoute(previous, run);
    return {
      answers: [],
      message: isRunHalted(run) || isBudgetSpent(run) ? `${summary} ${describeEffect(run)}` : summary,
    };
  }
  if (command.kind !== 'resume') return undefined;
  const approval = command.ifHalted ? undefined : findApprovalDecision(run);
  if (approval) {
    const noteEffect = command.note ? ' The agents get your note, and the plan is unchanged.' : '';
    return { answers: [], message: `A resume does not approve a plan, so ${approval.id} is still open.${noteEffect}` };
  }
  const answers = previous.decisions
    .filter(
      (decision) => decision.kind === 'question' && isClosed(decision) && !isDecisionTakenOver(previous, decision),
    )
    .map((decision) => resolveResumeAnswer(decision, command));
  const sentences = answers.map((answer) => `${describeResumeAnswer(answer, command)}.`);
  const isStillOverBudget = previous.decisions.some(({ kind }) => kind === 'budget') && isBudgetSpent(run);
  return answers.length > 0 || isStillOverBudget
    ? { answers, message: [...sentences, describeEffect(run)].join(' ') }
    : undefined;
}

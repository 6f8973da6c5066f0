import { expect, test } from '@jest/globals';
import { createSessionInput } from '../../../../src/domain/run/activity-inputs.js';
import { validateCommand } from '../../../../src/domain/run/commands.js';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import { createPlannedTask, createSessionReport, MAJOR_FINDING } from '../../../support/step-results.js';
import { RunDriver } from './run-driver.js';

function createOverBudgetEvent(owner: string, limitUsd: number): RunEvent {
  return { kind: 'sessionReturned', owner, report: createSessionReport({ kind: 'overBudget', limitUsd }) };
}

/** Spends $1 each on the plan, a failed attempt, its retry, a review and a fix, and reaches the $5 budget. */
function createRunOverBudget() {
  const driver = new RunDriver({ ticketUsd: 5 }).planTasks(undefined, 1).startTasks();
  const attempt = { failure: { kind: 'failed', reason: 'Crashed.' } as const, costUsd: 1, sessionId: null };
  driver.dispatch({ kind: 'sessionAttemptFailed', sessionName: driver.run.sessions['T-1.01'].name, attempt });
  // A session reports its total cost, which includes the failed attempt.
  driver.finishTasks(undefined, 2).runChecks().reviewBranch([MAJOR_FINDING], 1).buildTasks(undefined, 1).runChecks();
  return driver.runStep('review', { kind: 'sessionStarted', owner: 'review' }, createOverBudgetEvent('review', 5));
}

test('one budget covers plans, attempts, fixes and reviews, and a resume can raise it', () => {
  const driver = createRunOverBudget();
  expect(createSessionInput(driver.run, 'review').budget).toEqual({ limit: 5, spent: 5 });
  expect(driver.view.halt?.reason).toContain('forman resume T-1 --budget');
  expect(driver.view.actions).not.toContain('resume');

  driver.sendCommand({ kind: 'resume', budgetUsd: 7 }).runChecks().reviewBranch([], 1).publishBranch();
  expect(driver.view).toMatchObject({ status: 'in_review', cost_usd: 6, budget_usd: 7 });
});

test('the answer to a budget decision must be an amount above the cost so far', () => {
  const driver = createRunOverBudget();
  for (const text of ['5', 'more'])
    expect(validateCommand(driver.run, { kind: 'answer', decision: 'T-1', text })).toMatchObject({ code: 'bad_input' });
  expect(driver.sendAnswer('T-1', '$8').view).toMatchObject({ halt: null, budget_usd: 8 });
});

test('a session that exceeds a budget which has since been raised does not block the run', () => {
  const driver = new RunDriver({ ticketUsd: 1, concurrency: 2 })
    .planTasks([createPlannedTask('a'), createPlannedTask('b')])
    .startTasks()
    .sendCommand({ kind: 'resume', budgetUsd: 50 })
    .dispatch(createOverBudgetEvent('T-1.02', 1))
    .finishTasks(undefined, 1);
  expect(driver.view.halt).toBeNull();

  driver.buildTasks(undefined, 1).runChecks().reviewBranch().publishBranch();
  expect(driver.view).toMatchObject({ status: 'in_review', cost_usd: 2 });
});

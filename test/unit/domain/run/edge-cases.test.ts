import { expect, test } from '@jest/globals';
import { selectNextStep } from '../../../../src/domain/run/next-step.js';
import type { TestStep } from '../../../../src/domain/verification/evidence.js';
import { createRefreshedBranch, createReview } from '../../../support/step-results.js';
import { RunDriver } from './run-driver.js';

const FREE_STEP: TestStep = { step: 'Start it', cost: 'free', estimateUsd: null, command: 'npm start', result: null };

test.each([
  { hasHeadMoved: false, expectedStep: 'runTestPlan' },
  { hasHeadMoved: true, expectedStep: 'runChecks' },
])(
  'a refresh that was requested during the review is followed by $expectedStep if hasHeadMoved is $hasHeadMoved',
  ({ hasHeadMoved, expectedStep }) => {
    const driver = new RunDriver().planTasks().buildTasks().runChecks();
    const review = { ...createReview(driver.head), testPlan: [FREE_STEP] };
    driver.runStep(
      'review',
      { kind: 'external', event: { kind: 'parent', id: 'parent:T-0:tip', ticket: 'T-0', replacementBase: null } },
      { kind: 'reviewFinished', review, sessionName: '1-review', ticketRevision: 0 },
    );
    const refreshed = createRefreshedBranch(driver.run.policy, hasHeadMoved ? 'merge-commit' : driver.head);
    driver.dispatch({ kind: 'stepStarted', step: 'refresh' }, refreshed).endStep();
    expect(selectNextStep(driver.run)).toBe(expectedStep);
  },
);

import { expect, test } from '@jest/globals';
import { createPlannedTask, MAJOR_FINDING } from '../../../support/step-results.js';
import { RunDriver } from './run-driver.js';

const TASK = createPlannedTask('Add a limiter', {
  files: ['src/limit.ts'],
  definitionOfDone: ['The 101st request gets 429'],
  testPlan: ['npm test'],
  notes: 'Use a token bucket.',
});

test('the plan comment has each complete brief, or only the goals if the briefs are too long', () => {
  const [fullComment, shortComment] = new RunDriver({ notes: 'summary' })
    .planTasks([TASK])
    .sendExternalEvent({ kind: 'edited', text: { title: 'New title', description: '' } })
    .planTasks(Array(20).fill({ ...TASK, notes: 'x'.repeat(6000) }))
    .getComments();
  expect(fullComment).toMatch(/T-1\.01: Add a limiter.*token bucket.*src\/limit\.ts.*gets 429.*npm test/s);
  expect(shortComment).toMatch(/too long to post.*T-1\.21: Add a limiter$/s);
});

test('the retry comment gives the cause, and the review comment counts findings by severity', () => {
  const driver = new RunDriver({ notes: 'summary' }).planTasks([TASK]).startTasks();
  const failure = { kind: 'failed', reason: 'It was stopped after 15m of silence.' } as const;
  const sessionName = driver.run.sessions['T-1.01'].name;
  driver.dispatch({ kind: 'sessionAttemptFailed', sessionName, attempt: { failure, costUsd: 0, sessionId: null } });
  const findings = (['blocker', 'major', 'blocker'] as const).map((severity) => ({ ...MAJOR_FINDING, severity }));
  driver.finishTasks().runChecks().reviewBranch(findings);
  expect(driver.getComments().slice(1)).toEqual([
    expect.stringMatching(/T-1\.01 gets a second try.*15m of silence/),
    'forman: Review 1 sent the work back, with 3 findings: 2 blockers, 1 major.',
  ]);
});

import { describe, expect, test } from '@jest/globals';
import { createSessionInput, getReviewContext } from '../../../../src/domain/run/activity-inputs.js';
import {
  detectPullRequestEvents,
  type ExternalEvent,
  MAX_FEEDBACK_ROUNDS,
  startsUnrequestedRound,
} from '../../../../src/domain/run/external-events.js';
import { createBlockedResult, createSessionReport, PULL_REQUEST } from '../../../support/step-results.js';
import { createRunInReview, RunDriver } from './run-driver.js';

const createRunAtRoundLimit = () =>
  createRunInReview({ rounds: 0 }).sendExternalEvent({ kind: 'conflict', id: 'conflict:1' });

/** The run has a pull request, and is about to update it after a round of feedback. */
const startRepublishing = () =>
  createRunInReview()
    .sendCommand({ kind: 'feedback', text: 'Rename it' })
    .buildTasks()
    .runChecks()
    .reviewBranch()
    .startStep('publish');

const createRunWithFailedStep = () => startRepublishing().endStep('The push was rejected.');

test('a moved parent starts an unrequested round only for a run that is awaiting review', () => {
  const event: ExternalEvent = { kind: 'parent', id: 'moved', ticket: 'T-0', replacementBase: null };
  expect(startsUnrequestedRound(new RunDriver().planTasks().run, event)).toBe(false);
  expect(startsUnrequestedRound(createRunInReview().run, event)).toBe(true);
});

test('a run that is blocked in the publish step detects that its pull request was closed', () => {
  const view = { head: 'abc', base: 'main', mergeCommit: null, conflicted: false, failedChecks: [], feedback: [] };
  expect(detectPullRequestEvents(createRunWithFailedStep().run, { ...view, state: 'closed' }, false)).toEqual([
    { kind: 'closed', number: 1 },
  ]);
});

test.each<[ExternalEvent, string, boolean]>([
  [{ kind: 'merged', into: 'main' }, 'done', true],
  [{ kind: 'merged', into: 'parent-branch' }, 'done', false],
  [{ kind: 'closed', number: 1 }, 'cancelled', false],
  [{ kind: 'finished', state: 'cancelled' }, 'cancelled', false],
])('%j ends the run as %s', (event, status, merged) => {
  expect(createRunInReview().sendExternalEvent(event).cleanUp().view).toMatchObject({ status, merged, decisions: [] });
});

test('a ticket comment without a decision id answers the blocker, not the review decision', () => {
  const { view } = createRunAtRoundLimit().sendExternalEvent({ kind: 'command', id: 'comment:1', text: 'try again' });
  expect(view).toMatchObject({ halt: null, fixes: [] });
});

describe('a pull request comment on a blocked run', () => {
  test.each([
    ['open as a draft', true],
    ['T-1:2 try again', false],
  ])('"%s" selects an option of the round limit decision', (body, isDraft) => {
    const { run, view } = createRunAtRoundLimit().sendPullRequestComment(body);
    expect(view).toMatchObject({ halt: null, fixes: [] });
    expect(run.isDraft).toBe(isDraft);
  });

  test.each([
    ['the round limit', createRunAtRoundLimit],
    ['a failed step', createRunWithFailedStep],
  ])('with free text clears %s and adds a requested fix task', (_, createBlockedRun) => {
    const driver = createBlockedRun();
    expect(driver.view.status).toBe('failed');
    const { run, view } = driver.sendPullRequestComment('Mock the clock');
    expect(view.halt).toBeNull();
    expect(run.tasks.at(-1)).toMatchObject({ requested: true, notes: expect.stringContaining('Mock the clock') });
  });

  test('cannot raise the budget', () => {
    const report = createSessionReport({ kind: 'overBudget', limitUsd: 5 });
    const { run, view } = createRunInReview({ ticketUsd: 5 })
      .sendCiFailure()
      .startTasks()
      .dispatch({ kind: 'sessionReturned', owner: 'T-1.fix1', report })
      .endStep()
      .sendPullRequestComment('50');
    expect(run).toMatchObject({ raisedBudgetUsd: null, blocker: { kind: 'budget' } });
    expect(view.fixes).toHaveLength(1);
  });

  test('unblocks a fix task whose blocker was posted on the pull request', () => {
    const driver = createRunInReview()
      .sendPullRequestComment('deploy it')
      .buildTasks(createBlockedResult('Which server?'));
    expect(driver.getComments(PULL_REQUEST.number)).toEqual([expect.stringContaining('Which server?')]);
    driver.sendPullRequestComment('use staging').completeRound();
    expect(driver.run.tasks.slice(1)).toMatchObject([{ status: 'done', attempts: 2, guidance: ['use staging'] }]);
  });
});

test('each piece of feedback adds one fix task, one reply and one review, and no ticket comment', () => {
  const driver = createRunInReview();
  const feedback = {
    id: 'review:1',
    author: 'maintainer',
    body: 'Needs work',
    inline: [{ path: 'a.txt', line: 1, body: 'Rename this' }],
  };
  const event: ExternalEvent = { kind: 'feedback', id: feedback.id, feedback };
  driver.sendExternalEvent(event).sendExternalEvent(event).completeRound();
  driver.sendPullRequestComment('add a changelog').completeRound();
  driver.sendCommand({ kind: 'feedback', text: 'and a test' });
  expect(driver.run.tasksAwaitingReply).toEqual(['T-1.fix3']);
  const { run } = driver.completeRound();

  const expectedTexts = ['a.txt:1: Rename this', 'add a changelog', 'and a test'].map((text) =>
    expect.stringContaining(text),
  );
  expect(run.tasks.slice(1).map(({ notes }) => notes)).toEqual(expectedTexts);
  expect(getReviewContext(run).guidance).toEqual(expectedTexts);
  expect(run.reviews).toHaveLength(4);
  expect(run.tasksAwaitingReply).toEqual([]);
  expect(driver.getComments()).toHaveLength(1);
});

test('feedback beyond the round limit blocks the run, and is accepted after "try again"', () => {
  const driver = createRunInReview();
  for (let round = 0; round <= MAX_FEEDBACK_ROUNDS; round++) driver.sendPullRequestComment(`change ${round}`);
  expect(driver.run.blocker.kind).toBe('roundLimit');
  // The first comment adds a fix task, which also gets the others.
  expect(driver.run.feedback).toHaveLength(MAX_FEEDBACK_ROUNDS - 1);
  driver.sendAnswer('T-1', 'try again').sendPullRequestComment(`change ${MAX_FEEDBACK_ROUNDS}`);
  expect(driver.run.feedback).toHaveLength(MAX_FEEDBACK_ROUNDS);
});

test('failed CI gets at most policy.rounds fix rounds', () => {
  const { view } = createRunInReview({ rounds: 1 }).sendCiFailure().completeRound().sendCiFailure();
  expect(view).toMatchObject({
    status: 'failed',
    decisions: [{ kind: 'rounds', question: expect.stringContaining('CI still fails') }],
    fixes: [{ attempts: 1 }, { attempts: 0 }],
  });
});

test('a settings event changes the budget of the next session', () => {
  const driver = createRunInReview();
  driver.sendExternalEvent({ kind: 'settings', policy: { ...driver.run.policy, ticketUsd: 1 } });
  expect(createSessionInput(driver.sendCiFailure().startTasks().run, 'T-1.fix1').budget.limit).toBe(1);
});

test('an edit of the ticket returns the run to planning with the superseded text', () => {
  const { run } = createRunInReview().sendExternalEvent({
    kind: 'edited',
    text: { title: 'New title', description: '' },
  });
  expect(run).toMatchObject({
    ticket: { title: 'New title' },
    phase: { kind: 'planning', supersededText: { title: 'Ticket T-1' } },
    approvedCommit: null,
    decisions: [],
  });
});

import { expect, test } from '@jest/globals';
import { validateCommand } from '../../../../src/domain/run/commands.js';
import { createBlockedResult, QUESTION_RESULT } from '../../../support/step-results.js';
import { createRunInReview, RunDriver } from './run-driver.js';

test("resuming a run that is both blocked and paused restores the ticket's review state", () => {
  const driver = createRunInReview().sendCiFailure().buildTasks(createBlockedResult('No key.'));
  expect(driver.run.pendingWrites.map(({ write }) => write)).toContainEqual({ kind: 'move', event: 'blocked' });
  const { run } = driver.sendCommand({ kind: 'pause' }).sendCommand({ kind: 'resume' });
  expect(run.pendingWrites.at(-1)?.write).toEqual({ kind: 'move', event: 'review' });
});

test('a resume answers an open question with its recommendation and adds a note', () => {
  const { run } = new RunDriver().planTasks().buildTasks(QUESTION_RESULT).sendCommand({ kind: 'resume' });
  expect(run.notes).toEqual(['T-1:1 was resumed without an answer, so the agent is told: “Postgres”']);
});

test('the answer "cancel" to the review decision ends the run and adds no fix task', () => {
  const { view } = createRunInReview().sendAnswer('T-1:1', 'cancel').cleanUp();
  expect(view).toMatchObject({ status: 'cancelled', fixes: [] });
});

test('the answer "approve" ends the run as done but not merged', () => {
  const { view } = createRunInReview().sendAnswer('T-1', 'approve').cleanUp();
  expect(view).toMatchObject({ status: 'done', merged: false });
});

test('an option number that is out of range is rejected', () => {
  expect(validateCommand(createRunInReview().run, { kind: 'answer', decision: 'T-1', text: '2' })).toEqual({
    code: 'bad_input',
    message: expect.stringContaining('no option 2. Answer 1 (approve)'),
  });
});

import { expect, test } from '@jest/globals';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import { createInitialRun } from '../../../support/initial-run.js';
import { createRunInReview, RunDriver } from './run-driver.js';

const CANCEL: RunEvent = { kind: 'command', command: { kind: 'cancel' } };

const listMoves = ({ run }: RunDriver) =>
  run.pendingWrites.flatMap(({ write }) => (write.kind === 'move' ? write.event : []));

test.each<[string, RunEvent, string, number]>([
  ['a cancel', CANCEL, 'released', 1],
  ['a terminated workflow', { kind: 'workflowTerminated' }, 'released', 1],
  ['a closed pull request', { kind: 'external', event: { kind: 'closed', number: 1 } }, 'released', 0],
  ['an approval', { kind: 'command', command: { kind: 'approve' } }, 'finished', 0],
  ['a merge', { kind: 'external', event: { kind: 'merged', into: 'main' } }, 'shipped', 0],
  ['a merge into a parent', { kind: 'external', event: { kind: 'merged', into: 't-0/parent' } }, 'finished', 0],
])('%s moves the ticket out of review, after its unsent writes', (_, event, move, pullRequestCommentCount) => {
  const driver = createRunInReview().dispatch(event).cleanUp();
  expect(listMoves(driver)).toEqual(['started', 'review', move]);
  expect(driver.getComments(1)).toHaveLength(pullRequestCommentCount);
  expect(driver.run.lifecycle.kind).toBe('flushingOutbox');
});

test('a run that is cancelled before it has moved its ticket leaves the ticket as it is', () => {
  const driver = new RunDriver();
  driver.run = createInitialRun('T-1');
  expect(listMoves(driver.dispatch(CANCEL).cleanUp())).toEqual([]);
});

test('a history of an earlier release gains no write', () => {
  const driver = createRunInReview().dispatch(CANCEL);
  const { pendingWrites } = driver.run;
  driver.dispatch({ kind: 'cleanedUp', branchWarning: null, error: null, isLegacy: true });
  expect(driver.run.pendingWrites).toEqual(pendingWrites);
});

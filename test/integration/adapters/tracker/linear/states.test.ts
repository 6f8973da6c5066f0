import { expect, test } from '@jest/globals';
import {
  findTargetState,
  type Move,
  type StateNames,
  toTicketState,
} from '../../../../../src/adapters/tracker/linear/states.js';

const createStates = (...started: string[]) =>
  [['Done', 'completed'], ['Reviewed', 'completed'], ['Todo', 'unstarted'], ...started.map((name) => [name, 'started'])]
    .map(([name = '', type = ''], position) => ({ id: name, name, type, position }))
    .reverse();

test.each<[Move, string[], StateNames, string | undefined]>([
  ['started', ['In Review', 'Progress blocked', 'In progress'], {}, 'In progress'],
  ['started', ['Paused', 'Work in progress'], {}, 'Work in progress'],
  ['started', ['In Review', 'Doing', 'QA'], {}, 'Doing'],
  ['started', ['Review in progress', 'WIP'], {}, 'WIP'],
  ['started', ['QA', 'Building'], { reviewState: 'qa' }, 'Building'],
  ['started', ['In Progress', 'Agent at work'], { progressState: 'agent' }, 'Agent at work'],
  ['started', ['In Progress'], { progressState: 'Typo' }, undefined],
  ['started', ['In Review'], {}, undefined],
  ['review', ['Design review', 'In Review'], {}, 'In Review'],
  ['review', ['Preview', 'Code Review'], {}, 'Code Review'],
  ['review', ['In Review', 'QA failed', 'QA'], { reviewState: 'qa' }, 'QA'],
  ['review', ['In Progress'], {}, undefined],
  ['shipped', [], { shippedState: 'done' }, 'Done'],
  ['shipped', [], {}, undefined],
])('the move %s with started states %j and settings %j selects %s', (move, started, names, expected) => {
  expect(findTargetState(move, createStates(...started), names)?.name).toBe(expected);
});

test.each([
  ['Code review', 'started', 'in_review'],
  ['QA', 'started', 'in_review'],
  ['Preview', 'started', 'in_progress'],
  ['Staging', 'started', 'done'],
  ['Reviewed', 'completed', 'done'],
  ['Duplicate', 'duplicate', 'cancelled'],
  ['Icebox', 'backlog', 'todo'],
])('the state %s (%s) maps to %s', (name, type, expected) => {
  expect(toTicketState({ name, type }, { reviewState: 'qa', shippedState: 'Staging' })).toBe(expected);
});

import { expect, test } from '@jest/globals';
import { createReplayWindow, isReplayed, recordMessage } from '../../../src/workflows/authentication/replay-window.js';

const START_TIME = 1_000_000;
const createMessage = (offsetMs: number) => ({ purpose: 'test', id: `m${offsetMs}`, time: START_TIME + offsetMs });

test('a message is refused after it has left the window, also in a continued execution', () => {
  const messages = Array.from({ length: 500 }, (_, index) => createMessage(index));
  const replayWindow = messages.reduce(recordMessage, createReplayWindow(createMessage(0)));
  const continuedWindow = createReplayWindow({ ...createMessage(600), replayWindow });

  expect(continuedWindow.messages).toHaveLength(100);
  expect(messages.filter((message) => !isReplayed(continuedWindow, message))).toEqual([]);
  expect(isReplayed(continuedWindow, { ...createMessage(450), id: 'delayed' })).toBe(false);
});

test('a new workflow refuses a message to its predecessor, but not one that raced with its start', () => {
  const replayWindow = createReplayWindow(createMessage(0));
  expect([-60_000, -1000].map((offsetMs) => isReplayed(replayWindow, createMessage(offsetMs)))).toEqual([true, false]);
});

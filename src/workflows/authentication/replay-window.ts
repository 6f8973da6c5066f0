import type { Envelope, ReplayWindow } from './envelope.js';

const MAX_MESSAGE_COUNT = 100;
/** A message may predate the workflow's start by this much, because of a race or of another host's clock. */
const MAX_CLOCK_SKEW_MS = 10_000;

/** Returns the window that `start` carries. A new window refuses messages to an earlier workflow with the same id. */
export function createReplayWindow(start: Envelope): ReplayWindow {
  return start.replayWindow ?? { minTime: start.time - MAX_CLOCK_SKEW_MS, messages: [] };
}

export function isReplayed({ minTime, messages }: ReplayWindow, message: Envelope): boolean {
  return message.time <= minTime || messages.some(({ id }) => id === message.id);
}

/** Adds `message`. If the window is full, removes its oldest message and raises `minTime` to cover it. */
export function recordMessage(window: ReplayWindow, { id, time }: Envelope): ReplayWindow {
  const messages = [...window.messages, { id, time }].sort((a, b) => a.time - b.time);
  const removed = messages.length > MAX_MESSAGE_COUNT ? messages.shift() : undefined;
  return { minTime: removed?.time ?? window.minTime, messages };
}

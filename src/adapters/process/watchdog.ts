import { formatDuration } from '../../domain/text.js';

export interface TimeLimits {
  seconds: number;
  idleSeconds: number;
}

export interface Watchdog {
  /** Aborts when a limit is reached. */
  signal: AbortSignal;
  /** Describes the limit reached as a sentence predicate ("was stopped …"), or returns null if none was reached. */
  getTimeoutReason(): string | null;
  resetIdleTimer(): void;
  stop(): void;
}

const TICK_MS = 250;

/** Counts timer ticks instead of reading the clock, so time spent in system sleep does not count toward `limits`. */
export function startWatchdog(limits: TimeLimits): Watchdog {
  const controller = new AbortController();
  let elapsedMs = 0;
  let idleMs = 0;
  const timer = setInterval(() => {
    elapsedMs += TICK_MS;
    idleMs += TICK_MS;
    if (elapsedMs > limits.seconds * 1000)
      controller.abort(`was stopped at the time limit of ${formatDuration(elapsedMs - TICK_MS)}`);
    else if (idleMs > limits.idleSeconds * 1000)
      controller.abort(`was stopped after ${formatDuration(idleMs - TICK_MS)} of silence`);
  }, TICK_MS);
  return {
    signal: controller.signal,
    getTimeoutReason: () => (controller.signal.aborted ? String(controller.signal.reason) : null),
    resetIdleTimer: () => {
      idleMs = 0;
    },
    stop: () => clearInterval(timer),
  };
}

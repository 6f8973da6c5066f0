/** The step boundaries, in execution order. */
export const BOUNDARIES = [
  'while planning',
  'mid sub-task',
  'after the answer',
  'after the commit',
  'after integration',
  'during checks',
  'while reviewing',
  'after the push',
  'after the pull request',
  'after the comment',
] as const;
export const FAULT_KINDS = [
  'kill cli',
  'kill worker',
  'kill server',
  'kill all',
  'freeze',
  'full disk',
  'delete .forman',
  'rename checkout',
] as const;
export const WRITE_KINDS = ['pull request', 'comment', 'move', 'link'] as const;

export type Boundary = (typeof BOUNDARIES)[number];
export type FaultKind = (typeof FAULT_KINDS)[number];
export type WriteKind = (typeof WRITE_KINDS)[number];

export interface FaultSchedule {
  boundaries: Partial<Record<Boundary, FaultKind>>;
  /** `afterMs` is relative to the previous random fault. */
  randomFaults: { afterMs: number; faultKind: FaultKind }[];
  /** Writes whose response is lost once. */
  droppedResponses: WriteKind[];
  /** The CLI arguments used to restart the command after it is killed. */
  restartCommand: string[];
}

/** Mulberry32. */
function createRandomGenerator(seed: number) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Each run has a fault at every boundary. The kinds rotate, so as many runs as kinds cover every combination. */
export function createFaultSchedule(
  seed: number,
  runIndex: number,
  faultKinds: readonly FaultKind[] = FAULT_KINDS,
): FaultSchedule {
  const nextRandom = createRandomGenerator(seed * 7919 + runIndex);
  const pickRandom = <T>(items: readonly T[]) => items[Math.floor(nextRandom() * items.length)];
  // The order changes after each rotation, so that a kind does not always follow the same one.
  const nextOrderKey = createRandomGenerator(seed * 104_729 + Math.floor(runIndex / faultKinds.length));
  const order = faultKinds.map((kind) => ({ kind, key: nextOrderKey() })).sort((a, b) => a.key - b.key);
  const boundaries = BOUNDARIES.map((boundary, index) => [boundary, order[(runIndex + index) % order.length].kind]);
  return {
    boundaries: Object.fromEntries(boundaries),
    randomFaults: [3000, 6000, 10_000].map((maxDelayMs) => ({
      afterMs: Math.floor(nextRandom() * maxDelayMs),
      faultKind: pickRandom(faultKinds),
    })),
    droppedResponses: [WRITE_KINDS[(seed + runIndex) % WRITE_KINDS.length]],
    restartCommand: pickRandom([['pull'], ['pull', '--ticket', 'ENG-1']]),
  };
}

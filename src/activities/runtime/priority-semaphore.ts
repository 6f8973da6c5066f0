export interface PrioritySemaphore {
  /** Runs `action` once a slot is free. The lowest `priority` goes first, and equal values go in arrival order. */
  withSlot<T>(priority: number[], signal: AbortSignal, action: () => Promise<T>, onWait?: () => void): Promise<T>;
  getPendingCount(): number;
}

/** How long a released slot stays reserved for its ticket's next activity: one round trip through the workflow. */
const RESERVATION_MS = 400;
/** Interval at which an increased `concurrency` setting is detected. */
const RECHECK_MS = 1000;

function comparePriorities(a: number[], b: number[]): number {
  const differingIndex = a.findIndex((value, index) => value !== b[index]);
  return differingIndex === -1 ? 0 : (a[differingIndex] ?? 0) - (b[differingIndex] ?? 0);
}

/** Creates a priority semaphore. It is in memory only, so a slot cannot outlive the process that holds it. */
export function createPrioritySemaphore(getLimit: () => number): PrioritySemaphore {
  const waiters: { priority: number[]; start(): void }[] = [];
  const reservations = new Set<{ priority: number[]; timer: NodeJS.Timeout }>();
  let activeCount = 0;
  let recheckTimer: NodeJS.Timeout | undefined;

  function grantSlots(): void {
    clearTimeout(recheckTimer);
    const limit = waiters.length > 0 ? getLimit() : 0;
    for (let next = waiters[0]; next; next = waiters[0]) {
      const { priority } = next;
      const ahead = [...reservations].filter((reservation) => comparePriorities(reservation.priority, priority) < 0);
      if (activeCount + ahead.length >= limit) break;
      const usedReservation = [...reservations].find((reservation) => !ahead.includes(reservation));
      if (usedReservation) reservations.delete(usedReservation);
      activeCount++;
      waiters.shift()?.start();
    }
    if (waiters.length > 0) recheckTimer = setTimeout(grantSlots, RECHECK_MS).unref();
  }

  function releaseSlot([ticketPriority = 0]: number[]): void {
    activeCount--;
    // Stage 1 is building, which a started ticket requests next.
    const reservation = {
      priority: [ticketPriority, 1],
      timer: setTimeout(() => reservations.delete(reservation) && grantSlots(), RESERVATION_MS).unref(),
    };
    reservations.add(reservation);
    grantSlots();
  }

  return {
    getPendingCount: () => activeCount + waiters.length,
    async withSlot(priority, signal, action, onWait) {
      signal.throwIfAborted();
      await new Promise<void>((resolve, reject) => {
        const removeWaiter = (): void => {
          waiters.splice(waiters.indexOf(waiter), 1);
          reject(signal.reason);
        };
        const waiter = {
          priority,
          start(): void {
            signal.removeEventListener('abort', removeWaiter);
            resolve();
          },
        };
        signal.addEventListener('abort', removeWaiter);
        waiters.push(waiter);
        waiters.sort((a, b) => comparePriorities(a.priority, b.priority));
        grantSlots();
        if (waiters.includes(waiter)) onWait?.();
      });
      try {
        return await action();
      } finally {
        releaseSlot(priority);
      }
    },
  };
}

export interface SessionBudget {
  /** Sets this session's total cost. */
  setCost(usd: number): void;
  /** Returns the ticket's remaining budget in USD, after the cost of concurrent sessions. */
  getRemainingUsd(): number;
  close(): void;
}

export interface BudgetTracker {
  openSession(run: string, budget: { limit: number; spent: number }): SessionBudget;
}

/**
 * Tracks the cost of running sessions, which the workflow learns only when they end. Without it, concurrent sessions
 * could each use the whole remaining budget.
 */
export function createBudgetTracker(): BudgetTracker {
  const runs = new Map<string, { activeSessions: Set<{ usd: number }>; closedUsd: number }>();
  return {
    openSession(key, { limit, spent }) {
      const run = runs.get(key) ?? { activeSessions: new Set(), closedUsd: 0 };
      runs.set(key, run);
      const session = { usd: 0 };
      const closedUsdAtOpen = run.closedUsd;
      run.activeSessions.add(session);
      return {
        setCost(usd) {
          session.usd = usd;
        },
        getRemainingUsd: () =>
          limit -
          spent -
          (run.closedUsd - closedUsdAtOpen) -
          [...run.activeSessions].reduce((sum, { usd }) => sum + usd, 0),
        close() {
          run.activeSessions.delete(session);
          run.closedUsd += session.usd;
          if (run.activeSessions.size === 0) runs.delete(key);
        },
      };
    },
  };
}

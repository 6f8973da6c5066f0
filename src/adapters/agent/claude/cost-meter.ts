import { setTimeout as sleep } from 'node:timers/promises';
import type { Query, SDKControlGetUsageResponse, SDKMessage } from '@anthropic-ai/claude-agent-sdk';
import type { Tokens } from '../../../domain/spending/tokens.js';
import { createTokenCounter } from './token-counter.js';

/** On a subscription each cost request also queries Anthropic for the plan's usage, so requests are throttled. */
const SUBSCRIPTION_POLL_INTERVAL_MS = 30_000;
const READ_TIMEOUT_MS = 10_000;

export interface CostMeter {
  /**
   * Reads the initial total of a resumed conversation, which is lower than its last total after a kill. Uses
   * `fallbackUsd` if the read fails.
   */
  setBaseline(fallbackUsd: number): Promise<void>;
  /** Counts the tokens in `message`. */
  recordMessage(message: SDKMessage): void;
  /** Requests the running total in the background. */
  refresh(): void;
  /** Records the final `total`, if given, and stops reporting. */
  close(total?: number): void;
}

/** Reports the cumulative cost and tokens of this launch. Claude computes the cost, so forman needs no price list. */
export function createCostMeter(
  query: Query,
  onCost: (usd: number) => void,
  onTokens?: (tokens: Tokens) => void,
): CostMeter {
  const tokenCounter = createTokenCounter((tokens) => onTokens?.(tokens));
  let baselineUsd = 0;
  let reportedUsd = 0;
  let pollIntervalMs = 0;
  let isClosed = false;
  let isRefreshPending = false;
  let isRefreshing = false;

  async function fetchTotals(): Promise<SDKControlGetUsageResponse['session'] | undefined> {
    try {
      const usage = await query.usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET({ skipBehaviors: true });
      if (usage.rate_limits_available) pollIntervalMs = SUBSCRIPTION_POLL_INTERVAL_MS;
      return usage.session;
    } catch {
      // Claude has exited or does not support this request. The result message still has the total.
      return undefined;
    }
  }

  function recordTotalCost(total: number | undefined): void {
    if (isClosed || total === undefined || total - baselineUsd <= reportedUsd) return;
    reportedUsd = total - baselineUsd;
    onCost(reportedUsd);
  }

  async function drainRefreshes(): Promise<void> {
    isRefreshing = true;
    try {
      while (isRefreshPending && !isClosed) {
        isRefreshPending = false;
        const totals = await fetchTotals();
        recordTotalCost(totals?.total_cost_usd);
        if (totals && !isClosed) tokenCounter.recordTotals(totals.model_usage);
        await sleep(pollIntervalMs, undefined, { ref: false });
      }
    } finally {
      isRefreshing = false;
    }
  }

  return {
    async setBaseline(fallbackUsd) {
      const totals = await Promise.race([fetchTotals(), sleep(READ_TIMEOUT_MS, undefined, { ref: false })]);
      baselineUsd = totals?.total_cost_usd ?? fallbackUsd;
      tokenCounter.setBaseline(totals?.model_usage);
    },
    recordMessage: tokenCounter.recordMessage,
    refresh() {
      isRefreshPending = true;
      // An unhandled rejection from `onCost` would crash the worker. `close` hits the same error and throws it.
      if (!isRefreshing) drainRefreshes().catch(() => {});
    },
    close(total) {
      recordTotalCost(total);
      isClosed = true;
    },
  };
}

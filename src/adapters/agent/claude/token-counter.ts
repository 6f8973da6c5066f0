import type { ModelUsage, SDKMessage } from '@anthropic-ai/claude-agent-sdk';
import {
  addTokens,
  combineTokens,
  NO_TOKENS,
  subtractCounts,
  sumTokenFields,
  type Tokens,
} from '../../../domain/spending/tokens.js';
import { parseTokenUsage } from '../token-usage.js';

type UsageByModel = Record<string, ModelUsage>;

export interface TokenCounter {
  /** Sets the totals that a resumed conversation starts with. If they are unknown, only streamed tokens count. */
  setBaseline(totals: UsageByModel | undefined): void;
  recordTotals(totals: UsageByModel): void;
  recordMessage(message: SDKMessage): void;
}

function sumModelUsage(totals: UsageByModel): Tokens {
  return Object.values(totals)
    .map((usage) => ({
      input: usage.inputTokens,
      cache_write: usage.cacheCreationInputTokens,
      cache_read: usage.cacheReadInputTokens,
      output: usage.outputTokens,
    }))
    .reduce(addTokens, NO_TOKENS);
}

/**
 * Calls `onTokens` with the cumulative tokens of one launch. The stream has each request's tokens at once, but lacks
 * Claude's own requests, such as a compaction. Claude's totals have those, but lag. Each count is the higher of the two.
 */
export function createTokenCounter(onTokens: (tokens: Tokens) => void): TokenCounter {
  let baseline: Tokens | undefined = NO_TOKENS;
  let [earlierRequests, currentRequest, reported] = [NO_TOKENS, NO_TOKENS, NO_TOKENS];

  function reportIncrease(tokens: Tokens): void {
    const highest = combineTokens(reported, tokens, Math.max);
    if (sumTokenFields(highest) <= sumTokenFields(reported)) return;
    reported = highest;
    onTokens(reported);
  }

  function recordTotals(totals: UsageByModel): void {
    if (baseline) reportIncrease(combineTokens(sumModelUsage(totals), baseline, subtractCounts));
  }

  return {
    setBaseline(totals) {
      baseline = totals && sumModelUsage(totals);
    },
    recordTotals,
    recordMessage(message) {
      if (message.type === 'result') recordTotals(message.modelUsage);
      if (message.type !== 'stream_event') return;
      const { event } = message;
      if (event.type === 'message_start')
        [earlierRequests, currentRequest] = [addTokens(earlierRequests, currentRequest), NO_TOKENS];
      else if (event.type !== 'message_delta') return;
      // The counts in `message_delta` are cumulative for the request.
      const tokens = parseTokenUsage(event.type === 'message_start' ? event.message : event) ?? NO_TOKENS;
      currentRequest = combineTokens(currentRequest, tokens, Math.max);
      reportIncrease(addTokens(earlierRequests, currentRequest));
    },
  };
}

import type { PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { addUsage, NO_USAGE, type Usage } from '../dialogue/usage.js';

const CHARS_PER_TOKEN = 4;

const turnUsageSchema = z.object({ usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }) });

export interface UsageEstimator {
  recordPrompt(prompt: string): void;
  recordUpdate(update: SessionUpdate): void;
  endTurn(response: PromptResponse): void;
  /** Returns the cumulative usage of the conversation. */
  getUsage(): Usage;
}

/**
 * Estimates usage from ACP updates, which at best report the context size after each request. If a program reports
 * none, tokens are estimated from the text length, so that the budget still applies.
 */
export function createUsageEstimator(initialUsage: Usage): UsageEstimator {
  let [completedUsage, turnUsage] = [initialUsage, NO_USAGE];
  let [contextTokens, charCount, usd, reportsUsage] = [0, 0, initialUsage.usd, false];

  /** Each request resends the whole context. The previous request's tokens are assumed to be cached. */
  const recordRequest = (tokenCount: number): void => {
    const cached = Math.min(contextTokens, tokenCount);
    turnUsage = addUsage(turnUsage, { ...NO_USAGE, input: tokenCount - cached, cached, isEstimated: true });
    contextTokens = tokenCount;
  };
  const estimateRequest = (): void => {
    if (!reportsUsage) recordRequest(Math.ceil(charCount / CHARS_PER_TOKEN));
  };

  return {
    recordPrompt(prompt) {
      charCount += prompt.length;
    },
    recordUpdate(update) {
      if (update.sessionUpdate === 'usage_update') {
        reportsUsage = true;
        recordRequest(update.used);
        if (update.cost?.currency === 'USD') usd = Math.max(usd, update.cost.amount);
      }
      if (update.sessionUpdate === 'tool_call') estimateRequest();
      const payload = [Reflect.get(update, 'content'), Reflect.get(update, 'rawInput')];
      charCount += JSON.stringify(payload).length;
    },
    endTurn(response) {
      const reportedUsage = turnUsageSchema.safeParse(response).data?.usage;
      if (!reportedUsage) estimateRequest();
      else
        turnUsage = {
          ...(reportsUsage ? turnUsage : { ...NO_USAGE, input: reportedUsage.inputTokens }),
          output: reportedUsage.outputTokens,
        };
      [completedUsage, turnUsage] = [addUsage(completedUsage, turnUsage), NO_USAGE];
    },
    getUsage: () => ({ ...addUsage(completedUsage, turnUsage), usd }),
  };
}

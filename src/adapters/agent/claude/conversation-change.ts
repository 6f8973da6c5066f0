import type { SDKMessage } from '@anthropic-ai/claude-agent-sdk';
import { sumTokenFields } from '../../../domain/spending/tokens.js';
import { parseTokenUsage } from '../token-usage.js';
import type { ClaudeSessionRecord } from './session-record.js';

type ConversationChange = Pick<ClaudeSessionRecord, 'isCompacted' | 'contextTokens'>;

/** Returns what `message` says about the conversation's size or compaction, or null. */
export function readConversationChange(message: SDKMessage): ConversationChange | null {
  if (message.type === 'system' && message.subtype === 'compact_boundary') return { isCompacted: true };
  if (message.type === 'system' && message.subtype === 'init') return {};
  const tokens = message.type === 'assistant' && !message.error && parseTokenUsage(message.message);
  return tokens ? { contextTokens: sumTokenFields(tokens) } : null;
}

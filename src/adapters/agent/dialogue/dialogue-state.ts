import { mkdirSync } from 'node:fs';
import type { AgentRequest } from '../agent.js';
import { type DialogueRecord, readDialogueRecord, writeDialogueRecord } from './dialogue-record.js';
import { countTokens, NO_USAGE, subtractUsage, type Usage } from './usage.js';

/** A session's record. Each change is saved, and reported to `AgentRequest.onConversation`. */
export interface DialogueState {
  readonly record: Readonly<DialogueRecord>;
  update(change: Partial<DialogueRecord>): void;
  /** Abandons the current conversation. `parent` is the record of the session that the new one is a copy of. */
  replaceConversation(conversation: string | null, parent?: DialogueRecord): void;
  /** `usage` is cumulative for the conversation. */
  recordUsage(usage: Usage): void;
  /** Returns this session's own usage in each of its conversations. */
  listUsages(): Usage[];
}

export function openDialogueState({ scratchDirectory, sessionId, onConversation }: AgentRequest): DialogueState {
  mkdirSync(scratchDirectory, { recursive: true, mode: 0o700 });
  const savedRecord = readDialogueRecord(scratchDirectory);
  const record: DialogueRecord =
    savedRecord?.sessionId === sessionId
      ? savedRecord
      : { sessionId, conversation: null, usage: NO_USAGE, abandoned: [], outcome: null };
  const listUsages = (): Usage[] => [...record.abandoned, subtractUsage(record.usage, record.inherited ?? NO_USAGE)];

  function update(change: Partial<DialogueRecord>): void {
    writeDialogueRecord(scratchDirectory, Object.assign(record, change));
    const { conversation: id, inherited, isCompacted = false, contextTokens = 0 } = record;
    if (id) onConversation?.({ id, isContinued: inherited !== undefined, isCompacted, contextTokens });
  }

  return {
    record,
    update,
    listUsages,
    replaceConversation: (conversation, parent) =>
      update({
        conversation,
        usage: parent?.usage ?? NO_USAGE,
        inherited: parent?.usage,
        abandoned: listUsages().filter(countTokens),
        unansweredCount: 0,
        contextTokens: parent?.contextTokens,
        isCompacted: false,
      }),
    recordUsage(usage) {
      // These programs report neither their context size nor a compaction. An increase covers at least one request,
      // so it is an upper bound of the size, and only a compaction makes it fall.
      const { input, cached } = subtractUsage(usage, record.usage);
      const [requestTokens, peakTokens] = [input + cached, record.contextTokens ?? 0];
      const isCompacted = record.isCompacted || (requestTokens > 0 && requestTokens < peakTokens / 2);
      update({ usage, contextTokens: Math.max(peakTokens, requestTokens), isCompacted });
    },
  };
}

import { basename } from 'node:path';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { DialogueListener } from '../dialogue/dialogue.js';

export interface UpdateTracker {
  recordUpdate(update: SessionUpdate): void;
  recordToolCall(call: ToolCallUpdate): void;
  /** Returns the last message of the turn. */
  endTurn(): string;
}

/** The merged fields of a tool call, which arrive in several updates. */
type ToolCallState = Pick<ToolCallUpdate, 'title' | 'kind' | 'locations'> & { isReported?: boolean };

/** Appends the paths, because `title` may be only "read". The location of a command is just its working directory. */
function describeToolCall({ title, kind, locations }: ToolCallState): string {
  const paths = kind === 'execute' ? [] : (locations ?? []).map(({ path }) => path);
  return [title, ...paths.filter((path) => !title?.includes(basename(path)))].join(' ');
}

/** Converts ACP session updates into activity lines and complete messages. */
export function createUpdateTracker(listener: DialogueListener): UpdateTracker {
  const calls = new Map<string, ToolCallState>();
  let [message, lastMessage] = ['', ''];

  const flushMessage = (): void => {
    if (message.trim()) lastMessage = message;
    listener.onActivity(message);
    message = '';
  };
  const recordToolCall = ({ toolCallId, title, kind, locations, status }: ToolCallUpdate): void => {
    const previous = calls.get(toolCallId);
    // Only a new call ends the message: an update to an earlier call can arrive between message chunks.
    if (!previous) {
      flushMessage();
      listener.onToolCall();
    }
    const call: ToolCallState = {
      title: title ?? previous?.title,
      kind: kind ?? previous?.kind,
      locations: locations ?? previous?.locations,
    };
    // A pending call may have only the tool's name yet.
    const isReportable = Boolean(call.title) && status !== 'pending';
    if (isReportable && !previous?.isReported) listener.onActivity(describeToolCall(call));
    calls.set(toolCallId, { ...call, isReported: isReportable || previous?.isReported });
  };

  return {
    recordToolCall,
    recordUpdate(update) {
      listener.onActivity();
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
        message += update.content.text;
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') recordToolCall(update);
    },
    endTurn() {
      flushMessage();
      const text = lastMessage;
      lastMessage = '';
      return text;
    },
  };
}

import type { HookCallback, Options } from '@anthropic-ai/claude-agent-sdk';
import type { AgentRequest } from '../agent.js';

/**
 * Returns hooks that refuse an answer that `validateAnswer` rejects, so that Claude corrects it in the same session.
 * They are callbacks in this process, which `disableAllHooks` does not affect.
 */
export function createAnswerHooks({ validateAnswer }: AgentRequest): Options['hooks'] {
  const refuseInvalidAnswer: HookCallback = async (input) => {
    const error = input.hook_event_name === 'PreToolUse' && validateAnswer?.(input.tool_input);
    if (!error) return {};
    return {
      hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: error },
    };
  };
  return { PreToolUse: [{ matcher: 'StructuredOutput', hooks: [refuseInvalidAnswer] }] };
}

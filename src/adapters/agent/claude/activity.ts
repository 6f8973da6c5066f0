import type { SDKMessage } from '@anthropic-ai/claude-agent-sdk';
import { z } from 'zod';

/** The tool input fields to show in the activity log, in order of preference. */
const SUBJECT_FIELDS = ['command', 'file_path', 'notebook_path', 'pattern'];
/** Large, because the caller redacts secrets afterwards and cannot match a truncated one. */
const MAX_LINE_CHARS = 2000;

const toolInputSchema = z.record(z.string(), z.unknown());

/** Returns the activity log lines for `message`: one for each text block or tool call. */
export function describeActivity(message: SDKMessage, cwd: string): string[] {
  if (message.type === 'system' && message.subtype === 'api_retry') {
    const cause = message.error_status === null ? 'could not be reached' : `answered ${message.error_status}`;
    return [`The model ${cause}; retry ${message.attempt} of ${message.max_retries}`];
  }
  if (message.type !== 'assistant') return [];
  return message.message.content
    .map((block) => {
      if (block.type === 'text') return block.text;
      if (block.type !== 'tool_use' || block.name === 'StructuredOutput') return '';
      const input = toolInputSchema.safeParse(block.input).data ?? {};
      const subject = SUBJECT_FIELDS.map((field) => input[field]).find((value) => typeof value === 'string');
      return `${block.name} ${subject ?? ''}`;
    })
    .map((text) => formatActivityLine(text.replaceAll(`${cwd}/`, '')))
    .filter((line) => line !== '');
}

function formatActivityLine(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  if (line.length <= MAX_LINE_CHARS) return line;
  return `${line.slice(0, Math.max(0, line.lastIndexOf(' ', MAX_LINE_CHARS)))}…`;
}

import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';

export type Block =
  | { type: 'text'; text: string }
  | { type: 'tool_addition'; tool: { name: string } }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content?: string | Block[]; is_error?: boolean };

/** The fields of a Messages API request that scripts use. */
export interface MessagesBody {
  model: string;
  stream?: boolean;
  system?: string | Block[];
  tools?: { name: string; input_schema: Record<string, unknown>; defer_loading?: boolean }[];
  messages: { role: string; content: string | Block[] }[];
}

export interface Usage {
  input_tokens: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  output_tokens: number;
}

/** An adapter for one vendor's API. Requests are converted to Anthropic's format for scripts. */
export interface ModelApi {
  parseRequest(body: unknown, path: string): MessagesBody;
  sendResponse(response: ServerResponse, body: MessagesBody, content: Block[], usage: Usage): void;
  sendErrorResponse(response: ServerResponse, status: number, message: string, headers?: Record<string, string>): void;
}

export const anthropicApi: ModelApi = {
  parseRequest: (body) => body as MessagesBody,
  sendResponse: sendMessage,
  sendErrorResponse: sendError,
};

export function toBlocks(content: string | Block[] | undefined): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

export function extractTexts(content: string | Block[] | undefined): string[] {
  return toBlocks(content).flatMap((block) => (block.type === 'text' ? [block.text] : []));
}

export function generateId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll('-', '')}`;
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export function sendError(response: ServerResponse, status: number, message: string, headers = {}): void {
  sendJson(response, status, { type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }, headers);
}

export interface StreamFormat {
  contentType: string;
  encodeEvent(type: string, json: string): string | Buffer;
}

const SERVER_SENT_EVENTS: StreamFormat = {
  contentType: 'text/event-stream',
  encodeEvent: (type, json) => `event: ${type}\ndata: ${json}\n\n`,
};

/** Sends one assistant message, as a stream in `format` if `body.stream` is true. */
export function sendMessage(
  response: ServerResponse,
  body: MessagesBody,
  content: Block[],
  usage: Usage,
  format = SERVER_SENT_EVENTS,
): void {
  const stop_reason = content.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn';
  const message = { id: generateId('msg'), type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
  if (!body.stream) {
    sendJson(response, 200, { ...message, content, stop_reason, usage });
    return;
  }
  const sendEvent = (type: string, data: object = {}): void => {
    response.write(format.encodeEvent(type, JSON.stringify({ type, ...data })));
  };
  response.writeHead(200, { 'content-type': format.contentType });
  sendEvent('message_start', {
    message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
  });
  content.forEach((block, index) => {
    if (block.type === 'tool_use') {
      const delta = { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
      sendEvent('content_block_start', { index, content_block: { ...block, input: {} } });
      sendEvent('content_block_delta', { index, delta });
    } else if (block.type === 'text') {
      sendEvent('content_block_start', { index, content_block: { ...block, text: '' } });
      sendEvent('content_block_delta', { index, delta: { type: 'text_delta', text: block.text } });
    }
    sendEvent('content_block_stop', { index });
  });
  sendEvent('message_delta', {
    delta: { stop_reason, stop_sequence: null },
    usage: { output_tokens: usage.output_tokens },
  });
  sendEvent('message_stop');
  response.end();
}

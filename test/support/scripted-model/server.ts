import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { selectCloudApi } from './cloud-apis.js';
import { geminiApi } from './gemini-api.js';
import {
  anthropicApi,
  type Block,
  extractTexts,
  generateId,
  type MessagesBody,
  type ModelApi,
  sendError,
  sendJson,
  toBlocks,
  type Usage,
} from './messages-api.js';
import { openAiResponsesApi } from './openai-responses-api.js';

export const DUMMY_KEY = 'sk-ant-dummy-key-for-tests';

/** The assistant message that Claude Code inserts when it resumes an interrupted turn. */
const RESUME_PLACEHOLDER = 'No response requested.';

/** The parsed content of one model request. `prompt`, `results` and `turn` cover its last session only. */
export interface Conversation {
  /** The session's first user prompt, without the reminders that Claude Code adds. */
  prompt: string;
  /** All user prompts, including those of earlier sessions. */
  userText: string;
  /** True if an earlier session has answered in this conversation. */
  isContinued: boolean;
  /** Inferred from Claude Code's tools. */
  role: 'plan' | 'work' | 'review' | 'other';
  system: string;
  /** The names of the available tools. */
  tools: string[];
  /** The JSON schema that an `answer` must match. */
  schema: Record<string, unknown> | undefined;
  results: { tool: string; text: string; isError: boolean }[];
  /** The number of earlier model replies, including those before a session was resumed. */
  turn: number;
  path: string;
  headers: IncomingHttpHeaders;
  body: MessagesBody;
  /** The body in the vendor's own format. */
  rawBody?: unknown;
}

export type Reply =
  | { tool: string; input: Record<string, unknown>; text?: string; usage?: Usage }
  | { answer: unknown; usage?: Usage }
  | { text: string; usage?: Usage }
  | { status: number; message?: string; headers?: Record<string, string> }
  | { hang: true }
  | { resetConnection: true };

export type ModelScript = (conversation: Conversation) => Reply | Promise<Reply>;

export interface ScriptedModel {
  url: string;
  /** Every request that reached the script, in order. */
  requests: Conversation[];
  /** Requests without tools, such as title generation. They are not passed to the script. */
  auxiliaryRequests: Conversation[];
  /** The result of `createClaudeEnvironment` for this server. `close` removes its home directory. */
  env: Record<string, string>;
  /** Rethrows the first error that the script threw. */
  close(): Promise<void>;
}

/** Returns a script that sends `replies` in order and then repeats the last one. */
export function createSequenceScript(...replies: [Reply, ...Reply[]]): ModelScript {
  return ({ turn }) => replies[Math.min(turn, replies.length - 1)] ?? replies[0];
}

/**
 * A subscription usage limit response. Claude Code honors it only when authenticated with `CLAUDE_CODE_OAUTH_TOKEN`.
 */
export function createUsageLimitReply(resetsAtMs: number): Reply {
  return {
    status: 429,
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(Math.ceil(resetsAtMs / 1000)),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    },
  };
}

/** Tests must start Claude Code with this environment: it has no real credentials and points only at `url`. */
export function createClaudeEnvironment(url: string, home: string): Record<string, string> {
  mkdirSync(home, { recursive: true });
  return {
    PATH: process.env.PATH ?? '/usr/bin:/bin',
    HOME: home,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
}

function selectApi(path: string): ModelApi | undefined {
  if (/:(streamG|g)enerateContent$/.test(path)) return geminiApi;
  return { '/v1/messages': anthropicApi, '/v1/responses': openAiResponsesApi }[path] ?? selectCloudApi(path);
}

/** Starts a loopback server for the Anthropic, OpenAI and Google APIs. `script` produces every reply. */
export async function startScriptedModel(script: ModelScript): Promise<ScriptedModel> {
  const requests: Conversation[] = [];
  const auxiliaryRequests: Conversation[] = [];
  const scriptErrors: unknown[] = [];

  async function handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split('?')[0] ?? '';
    if (path === '/v1/messages/count_tokens') return sendJson(response, 200, { input_tokens: 100 });
    const api = selectApi(path);
    if (!api) return sendError(response, 404, `No such route: ${path}`);
    // A client killed during the upload leaves a truncated body, which is not a script error.
    const raw = await json(request).catch(() => null);
    if (raw === null) return sendError(response, 400, 'The body is not JSON');
    const body = api.parseRequest(raw, path);
    const conversation = { ...readConversation(body, path, request.headers), rawBody: raw };
    if (conversation.tools.length === 0) {
      auxiliaryRequests.push(conversation);
      return sendReply(api, response, body, { text: 'Scripted', usage: { input_tokens: 0, output_tokens: 0 } });
    }
    requests.push(conversation);
    sendReply(api, response, body, await script(conversation));
  }

  const server = createServer((request, response) => {
    handleRequest(request, response).catch((error) => {
      scriptErrors.push(error);
      sendError(response, 400, `The script threw: ${error}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'forman-claude-home-')));

  async function close(): Promise<void> {
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    if (scriptErrors.length > 0) throw scriptErrors[0];
  }
  return { url, requests, auxiliaryRequests, env: createClaudeEnvironment(url, home), close };
}

function getUserTexts({ role, content }: MessagesBody['messages'][number]): string[] {
  return role === 'user' ? extractTexts(content).filter((text) => !text.startsWith('<system-reminder>')) : [];
}

function inferRole(tools: string[], schema: Conversation['schema']): Conversation['role'] {
  const fields = Object.keys(schema?.properties ?? {});
  if (tools.includes('Write')) return 'work';
  if (fields.includes('subtasks')) return 'plan';
  return fields.includes('verdict') ? 'review' : 'other';
}

/** Returns the index of the first prompt after the last accepted answer, or 0 if there is none. */
function findSessionStart(messages: MessagesBody['messages'], toolNameById: Map<string, string>): number {
  const isAcceptedAnswer = (block: Block) =>
    block.type === 'tool_result' && !block.is_error && toolNameById.get(block.tool_use_id) === 'StructuredOutput';
  const answerIndex = messages.findLastIndex(({ content }) => toBlocks(content).some(isAcceptedAnswer));
  if (answerIndex < 0) return 0;
  return Math.max(
    0,
    messages.findIndex((message, index) => index >= answerIndex && getUserTexts(message).length > 0),
  );
}

function readConversation(body: MessagesBody, path: string, headers: IncomingHttpHeaders): Conversation {
  const toolNameById = new Map(
    body.messages
      .flatMap((message) => toBlocks(message.content))
      .flatMap((block) => (block.type === 'tool_use' ? [[block.id, block.name]] : [])),
  );
  const startIndex = findSessionStart(body.messages, toolNameById);
  const messages = body.messages.slice(startIndex);
  const blocks = messages.flatMap((message) => toBlocks(message.content));
  const tools = body.tools?.map((tool) => tool.name) ?? [];
  const schema = body.tools?.find((tool) => tool.name === 'StructuredOutput')?.input_schema;
  const firstPrompt = messages.find((message) => message.role === 'user');
  return {
    prompt: firstPrompt ? getUserTexts(firstPrompt).join('\n') : '',
    userText: body.messages.flatMap(getUserTexts).join('\n'),
    isContinued: startIndex > 0,
    role: inferRole(tools, schema),
    system: extractTexts(body.system).join('\n'),
    tools,
    schema,
    results: blocks
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({
        tool: toolNameById.get(block.tool_use_id) ?? '',
        text: extractTexts(block.content).join('\n'),
        isError: block.is_error === true,
      })),
    turn: messages.filter(
      ({ role, content }) => role === 'assistant' && extractTexts(content)[0] !== RESUME_PLACEHOLDER,
    ).length,
    path,
    headers,
    body,
  };
}

function sendReply(api: ModelApi, response: ServerResponse, body: MessagesBody, reply: Reply): void {
  if ('hang' in reply) return;
  if ('resetConnection' in reply) return void response.socket?.resetAndDestroy();
  if ('status' in reply) {
    api.sendErrorResponse(response, reply.status, reply.message ?? 'Scripted error', reply.headers);
    return;
  }
  const content: Block[] = [];
  const id = generateId('toolu');
  if ('text' in reply && reply.text) content.push({ type: 'text', text: reply.text });
  if ('tool' in reply) content.push({ type: 'tool_use', id, name: reply.tool, input: reply.input });
  if ('answer' in reply) content.push({ type: 'tool_use', id, name: 'StructuredOutput', input: reply.answer });
  api.sendResponse(response, body, content, reply.usage ?? { input_tokens: 1000, output_tokens: 100 });
}

import { type Block, type ModelApi, sendJson } from './messages-api.js';

interface Part {
  text?: string;
  functionCall?: { id?: string; name: string };
  functionResponse?: { id?: string; name: string; response: unknown };
}

interface GeminiBody {
  systemInstruction?: { parts: Part[] };
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: { role: string; parts: Part[] }[];
}

function toBlock({ text = '', functionCall: call, functionResponse: result }: Part): Block {
  if (call) return { type: 'tool_use', id: call.id ?? call.name, name: call.name, input: {} };
  if (!result) return { type: 'text', text };
  return { type: 'tool_result', tool_use_id: result.id ?? result.name, content: JSON.stringify(result.response) };
}

/** Google's `generateContent`, as Gemini CLI uses it. */
export const geminiApi: ModelApi = {
  parseRequest(raw, path) {
    const { systemInstruction, tools = [], contents } = raw as GeminiBody;
    return {
      model: /models\/([^:]+)/.exec(path)?.[1] ?? '',
      stream: path.endsWith(':streamGenerateContent'),
      system: systemInstruction?.parts.map(toBlock) ?? [],
      tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => ({ name, input_schema: {} })),
      messages: contents.map(({ role, parts }) => ({
        role: role === 'model' ? 'assistant' : role,
        content: parts.map(toBlock),
      })),
    };
  },
  sendResponse(response, body, content, usage) {
    const parts = content.map((block) =>
      block.type === 'tool_use'
        ? { functionCall: { name: block.name, args: block.input } }
        : { text: 'text' in block ? block.text : '' },
    );
    const reply = {
      candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: usage.input_tokens, candidatesTokenCount: usage.output_tokens },
    };
    if (!body.stream) return sendJson(response, 200, reply);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify(reply)}\n\n`);
  },
  sendErrorResponse(response, code, message, headers) {
    const quotaFailure = {
      '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
      violations: [{ quotaId: 'PerDay' }],
    };
    const invalidKeyInfo = { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'API_KEY_INVALID' };
    // Google responds to an invalid API key with HTTP 400.
    const error =
      code === 401
        ? { code: 400, message, details: [invalidKeyInfo] }
        : { code, message, details: code === 429 ? [quotaFailure] : [] };
    sendJson(response, error.code, { error }, headers);
  },
};

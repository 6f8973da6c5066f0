// A minimal Agent Client Protocol agent: it reports no usage and cannot load sessions. Its argument is a JSON array
// with one step per prompt: "work" emits tool calls until cancelled, "edit" requests permission to edit a file outside
// the worktree, and any other string is sent as the reply. Further arguments are a command that runs at start-up.
import { execFileSync } from 'node:child_process';
import { createInterface } from 'node:readline';

const script = JSON.parse(process.argv[2]);
if (process.argv[3]) execFileSync(process.argv[3], process.argv.slice(4));
const sendMessage = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const sendUpdate = (update) => sendMessage({ method: 'session/update', params: { sessionId: 's', update } });
let [promptRequestId, toolCallTimer, toolCallCount] = [null, null, 0];

function endTurn(stopReason) {
  clearInterval(toolCallTimer);
  sendMessage({ id: promptRequestId, result: { stopReason } });
}

function runStep(step) {
  if (step === 'work') {
    const call = { sessionUpdate: 'tool_call', title: 'Write', rawInput: 'x'.repeat(40_000) };
    toolCallTimer = setInterval(() => sendUpdate({ ...call, toolCallId: String(++toolCallCount) }), 5);
  } else if (step === 'edit') {
    const toolCall = { toolCallId: 'edit', title: 'Edit', kind: 'edit', locations: [{ path: '../other' }] };
    const options = ['allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: kind }));
    sendMessage({
      id: 'permission-request',
      method: 'session/request_permission',
      params: { sessionId: 's', toolCall, options },
    });
  } else {
    sendUpdate({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: step } });
    endTurn('end_turn');
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (method === 'initialize') sendMessage({ id, result: { protocolVersion: 1 } });
  if (method === 'session/new') sendMessage({ id, result: { sessionId: 's' } });
  if (method === 'session/cancel') endTurn('cancelled');
  if (id === 'permission-request') runStep('Cancelled by the user.');
  if (method !== 'session/prompt') continue;
  promptRequestId = id;
  runStep(script.shift());
}

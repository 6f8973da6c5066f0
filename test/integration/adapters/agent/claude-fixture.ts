import { createClaudeAgent } from '../../../../src/adapters/agent/claude/index.js';
import {
  type ModelScript,
  type Reply,
  type ScriptedModel,
  startScriptedModel,
} from '../../../support/scripted-model/server.js';
import { createSession, removeSessionDirectories } from './session-fixture.js';

export const DONE_REPLY = { answer: { status: 'done' } };
export const DONE_OUTCOME = { kind: 'answered', answer: { status: 'done' } };

const models: ScriptedModel[] = [];

export function createBashReply(command: string): Reply {
  return { tool: 'Bash', input: { command } };
}

export async function cleanUpSessions() {
  await Promise.all(models.splice(0).map((model) => model.close()));
  await removeSessionDirectories();
}

export async function startModel(script: ModelScript) {
  const model = await startScriptedModel(script);
  models.push(model);
  return model;
}

/** Creates a session that runs the real Claude program against a scripted model. */
export async function createClaudeSession(files: Record<string, string> = {}) {
  const session = createSession(files);
  let queue: Reply[] = [];
  const model = await startModel(() => (queue.length > 1 ? queue.shift() : queue[0]) ?? DONE_REPLY);
  session.request.env = { ...model.env };
  const agent = createClaudeAgent({});
  return {
    ...session,
    model,
    agent,
    /** Runs the agent while the model returns `replies` in order. The last reply repeats. */
    runWithReplies(...replies: Reply[]) {
      queue = replies;
      return agent.run(session.request);
    },
    getToolResults: () => model.requests.at(-1)?.results ?? [],
    /** Returns the bodies of all requests to the model, as JSON. */
    getAllRequestBodies: () => JSON.stringify([...model.requests, ...model.auxiliaryRequests].map(({ body }) => body)),
  };
}

/** Writes the pid of Claude and its own pid to the file `pids`, then blocks. */
export const BLOCKING_COMMAND = 'echo $PPID $$ > pids.tmp; mv pids.tmp pids; exec sleep 600';

import { join } from 'node:path';
import type { Agent } from '../../../../src/adapters/agent/agent.js';
import { runWithAttachments } from '../../../../src/adapters/agent/run-with-attachments.js';
import { createPng } from '../../../support/images.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import type { AgentProgram } from '../../../support/scripted-model/agent-programs.js';
import type { Conversation, Reply } from '../../../support/scripted-model/server.js';
import { createSource, syncStore } from '../attachments/fixtures.js';
import { startModel } from './claude-fixture.js';
import { createSession } from './session-fixture.js';

export const IMAGE = createPng();

/** Counts the PNG files in `conversation`, by the base64 of their signature. */
export const countImages = (conversation: Conversation | undefined) =>
  JSON.stringify(conversation?.rawBody).split('iVBORw0KGgo').length - 1;

/** Creates a session of a real agent program whose ticket has an image and a log. */
export async function createAttachmentSession(program: AgentProgram, createAgent: (root: string) => Agent) {
  const session = createSession();
  const doneReply = program.createAnswerReply({ status: 'done' });
  const state = { rejectsImages: false, replies: [] as Reply[] };
  const model = await startModel((conversation) =>
    state.rejectsImages && countImages(conversation) > 0
      ? { status: 400, message: 'Could not process image' }
      : (state.replies.shift() ?? doneReply),
  );
  const sources = [createSource('my shot.png', IMAGE), createSource('trace.log', 'the line of the log')];
  const store = join(session.base, 'state', 'attachments');
  const syncAttachments = async () => {
    session.request.attachments = (await syncStore(store, sources)).attachments;
  };
  await syncAttachments();
  session.request.env = program.createEnvironment(model.url, join(session.base, 'home'));
  await session.confine({ enabled: HAS_SANDBOX });
  const agent = createAgent(session.root);
  return {
    ...session,
    model,
    state,
    store,
    logPath: join(store, 'files', 'trace.log'),
    async addImage() {
      sources.push(createSource('later.png', createPng(7)));
      await syncAttachments();
    },
    runWithReplies(...replies: Reply[]) {
      state.replies = replies;
      return runWithAttachments(agent, session.request);
    },
  };
}

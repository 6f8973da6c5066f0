import { afterEach, describe, expect, test } from '@jest/globals';
import { createAcpAgent } from '../../../../src/adapters/agent/acp/index.js';
import { ACP_PRESETS } from '../../../../src/adapters/agent/acp/presets.js';
import { createCodexAgent } from '../../../../src/adapters/agent/codex/index.js';
import { describeWithTool } from '../../../support/required-tools.js';
import { AGENT_PROGRAMS } from '../../../support/scripted-model/agent-programs.js';
import type { Reply } from '../../../support/scripted-model/server.js';
import { countImages, createAttachmentSession } from './attachment-fixture.js';
import { cleanUpSessions, DONE_OUTCOME } from './claude-fixture.js';

afterEach(cleanUpSessions);

const READ_REPLIES = {
  codex: (path) => AGENT_PROGRAMS.codex.createShellReply(`cat '${path}'`),
  gemini: (path) => ({ tool: 'read_file', input: { file_path: path } }),
  opencode: (path) => ({ tool: 'read', input: { filePath: path } }),
  copilot: (path) => ({ tool: 'view', input: { path } }),
} satisfies Record<string, (path: string) => Reply>;

for (const kind of ['codex', 'gemini', 'opencode', 'copilot'] as const) {
  const program = AGENT_PROGRAMS[kind];
  const createProgramSession = () =>
    createAttachmentSession(program, (root) => {
      const options = { root, model: program.model };
      return kind === 'codex' ? createCodexAgent(options) : createAcpAgent(ACP_PRESETS[kind], options);
    });

  // CI does not install Copilot CLI.
  const isSkipped = !program.installed && kind === 'copilot';
  (isSkipped ? describe.skip : describeWithTool(kind, program.installed))(`the real ${kind} program`, () => {
    test('gets an image once per conversation, and reads a file in a read-only role', async () => {
      const { runWithReplies, model, request, logPath } = await createProgramSession();
      request.role = 'review';

      // The reply without an answer causes a second prompt in the same conversation.
      expect(await runWithReplies(READ_REPLIES[kind](logPath), { text: 'Nearly.' })).toEqual(DONE_OUTCOME);

      expect(model.requests.map(countImages)).toEqual([1, 1, 1]);
      expect(JSON.stringify(model.requests.at(-1)?.rawBody)).toContain('the line of the log');
    });

    test('answers even if the model rejects the image', async () => {
      const { runWithReplies, state } = await createProgramSession();
      state.rejectsImages = true;
      expect(await runWithReplies()).toEqual(DONE_OUTCOME);
    });
  });
}

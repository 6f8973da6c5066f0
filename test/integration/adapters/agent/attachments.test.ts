import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { createClaudeAgent } from '../../../../src/adapters/agent/claude/index.js';
import { AGENT_PROGRAMS } from '../../../support/scripted-model/agent-programs.js';
import { countImages, createAttachmentSession, IMAGE } from './attachment-fixture.js';
import { cleanUpSessions, DONE_OUTCOME } from './claude-fixture.js';

afterEach(cleanUpSessions);

const createClaudeSession = () => createAttachmentSession(AGENT_PROGRAMS.claude, () => createClaudeAgent({}));

test("the real Claude program puts each image in the model's request once, and can only read the files", async () => {
  const { runWithReplies, model, request, logPath, store, addImage } = await createClaudeSession();

  const outcome = await runWithReplies(
    { tool: 'Read', input: { file_path: logPath } },
    { tool: 'Write', input: { file_path: logPath, content: 'changed' } },
    { tool: 'Read', input: { file_path: join(store, 'index.json') } },
  );

  expect(outcome).toEqual(DONE_OUTCOME);
  expect(model.requests[0].body.messages[0].content).toContainEqual(
    expect.objectContaining({
      type: 'image',
      source: { type: 'base64', media_type: 'image/png', data: IMAGE.toString('base64') },
    }),
  );
  expect(model.requests[0].prompt).toContain(logPath);
  expect(model.requests.at(-1)?.results).toMatchObject([
    { isError: false, text: expect.stringContaining('the line of the log') },
    { isError: true },
    { isError: true },
  ]);
  expect(readFileSync(logPath, 'utf8')).toBe('the line of the log');

  await addImage();
  const { scratchDirectory } = request;
  request.continuation = { scratchDirectory, firstRole: 'build', preface: 'Next task.', knownSections: [] };
  Object.assign(request, { scratchDirectory: `${scratchDirectory}-next`, sessionId: randomUUID() });
  expect(await runWithReplies()).toEqual(DONE_OUTCOME);
  expect(model.requests.at(-1)?.isContinued).toBe(true);
  expect(countImages(model.requests.at(-1))).toBe(2);
});

test('an image that the model rejects does not fail the session of a read-only role', async () => {
  const { runWithReplies, model, state, request, logPath } = await createClaudeSession();
  state.rejectsImages = true;
  request.role = 'review';

  expect(await runWithReplies({ tool: 'Read', input: { file_path: logPath } })).toEqual(DONE_OUTCOME);

  expect(countImages(model.requests[0])).toBe(1);
  expect(model.requests.at(-1)?.results).toMatchObject([{ text: expect.stringContaining('the line of the log') }]);
});

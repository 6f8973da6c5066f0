import { expect, test } from '@jest/globals';
import type { MessagesBody } from '../support/scripted-model/messages-api.js';
import { createPromptCache } from '../support/scripted-model/prompt-cache.js';

// The sessions benchmark takes its token counts from this cache.

const createBody = (texts: string[], tools: MessagesBody['tools'] = []): MessagesBody => ({
  model: 'model',
  tools,
  messages: texts.map((text, index) => ({
    role: 'user',
    content: [{ type: 'text', text, ...(index === texts.length - 1 && { cache_control: { type: 'ephemeral' } }) }],
  })),
});
const LONG_TEXT = 'x'.repeat(8000);
const TOOL = { name: 'Read', input_schema: {} };

test.each([
  ['a longer conversation', createBody([LONG_TEXT, 'next']), true],
  ['a deferred tool', createBody([LONG_TEXT], [{ ...TOOL, defer_loading: true }]), true],
  ['another tool', createBody([LONG_TEXT], [TOOL]), false],
  ['a block that only starts alike', createBody([`${LONG_TEXT}y`]), false],
  ['a breakpoint beyond the lookback', createBody([LONG_TEXT, ...Array(20).fill('next')]), false],
])('the scripted prompt cache with %s', (_, body, isHit) => {
  const countInput = createPromptCache();
  const writtenCount = countInput(createBody([LONG_TEXT])).cache_creation_input_tokens;
  expect(writtenCount).toBeGreaterThan(2000);
  expect(countInput(body).cache_read_input_tokens).toBe(isHit ? writtenCount : 0);
});

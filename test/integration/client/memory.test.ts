import { expect, test } from '@jest/globals';
import { PROCESS_MARKER_VARIABLE } from '../../../src/adapters/process/process-marker.js';
import { addLesson, editLesson, listLessons, removeLesson } from '../../../src/client/memory/lessons.js';
import { createCheckout } from '../adapters/storage/checkout-fixture.js';

const MEMORY_FILE = '.forman/memory.json';

function createMemoryFixture() {
  const checkout = createCheckout();
  const env = { ...checkout.env, NPM_TOKEN: 'npm-secret-12345' };
  const context = { workspace: checkout.workspace, env, tracker: undefined, reportProgress: () => {} };
  return {
    ...checkout,
    context,
    addText: (text: string) => addLesson(context, { text, source: 'user' }),
    listEntries: () => listLessons(context).lessons.map(({ number, text }) => `${number} ${text}`),
  };
}

test('parallel additions all arrive, keep their numbers, and survive `git clean`', async () => {
  const { context, addText, listEntries, runShell } = createMemoryFixture();
  await Promise.all(['one', 'two', 'three', 'Three.'].map(addText));
  const [, second] = listEntries();
  await removeLesson(context, 1);
  await removeLesson(context, 3);
  await addText('Publish with npm-secret-12345');
  runShell('git clean -fdx');
  expect(listEntries()).toEqual([second, '4 Publish with [redacted]']);

  await expect(removeLesson(context, 3)).rejects.toMatchObject({ code: 'unknown_lesson' });
  await expect(addText(' \u200b\n')).rejects.toThrow('The lesson is empty.');
  await expect(editLesson(context, 2, { text: 'x'.repeat(301), source: 'user' })).rejects.toThrow('the limit is 300');
  const agentContext = { ...context, env: { ...context.env, [PROCESS_MARKER_VARIABLE]: 'agent.' } };
  await expect(removeLesson(agentContext, 2)).rejects.toMatchObject({ code: 'forbidden' });
});

test('a file that was edited by hand is read, and an invalid or tracked one is neither used nor overwritten', async () => {
  const { addText, listEntries, write, read, runShell } = createMemoryFixture();
  write(MEMORY_FILE, '\ufeff\r\n{\r\n\r\n"lessons": [{"id": 7, "text": "By hand"},]}\r\n');
  await addText('Next');
  expect(listEntries()).toEqual(['7 By hand', '8 Next']);

  for (const [text, message] of [
    ['{\n"lessons": [{', 'is not valid JSON'],
    ['{"lessons": [{"text": "a"}]}', 'invalid value at lessons.0.id'],
    ['{"Lessons": []}', 'unknown key at Lessons'],
    ['{"lessons": [{"id": 1, "text": "a"}, {"id": 1, "text": "b"}]}', 'two lessons with the id 1'],
    [' '.repeat(2 ** 20 + 1), 'at most 1 MiB'],
  ]) {
    write(MEMORY_FILE, text);
    await expect(addText('More')).rejects.toThrow(message);
    expect(read(MEMORY_FILE)).toBe(text);
  }

  write(MEMORY_FILE, '{"lessons": [{"id": 1, "text": "From a stranger", "source": "user"}]}');
  runShell(`git add --force ${MEMORY_FILE}`);
  expect(listEntries).toThrow('is tracked by git');
  await expect(addText('More')).rejects.toMatchObject({ code: 'tracked_memory' });
  expect(runShell('git diff')).toBe('');
});

import { expect, test } from '@jest/globals';
import type { BoardSnapshot } from '../../../src/client/board/feed-registry.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

test('the demo serves a board with several tickets in progress until SIGINT', async () => {
  const demo = (await useTestEnvironment()).startCli(['demo', '--board', '--no-open']);
  try {
    const { origin, search } = new URL(await waitUntil(() => /^http\S+(?=\n)/m.exec(demo.output())?.[0]));
    await waitUntil(async () => {
      const { workspaces } = (await (await fetch(`${origin}/api/board${search}`)).json()) as BoardSnapshot;
      return workspaces[0].cards.filter(({ tasks }) => tasks.length > 0).length > 1;
    });
  } finally {
    demo.child.kill('SIGINT');
    await demo.done;
  }
  expect(await demo.done).toMatchObject({
    code: 130,
    stderr: expect.stringContaining('its engine and files are gone'),
  });
});

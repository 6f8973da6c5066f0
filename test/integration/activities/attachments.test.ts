import { expect, test } from '@jest/globals';
import { prepareAttachments } from '../../../src/activities/agent-session/attachments.js';
import { useActivities } from './use-activities.js';

test('a ticket without attachments is listed once, and no tracker outage suspends a session', async () => {
  const { environment, createContext, createSessionInput } = await useActivities();
  const { linear } = environment;
  const context = await createContext();
  const countListings = () => linear.requests.filter(({ operation }) => operation === 'IssueFiles').length;
  const prepareSession = async (guidance: string[] = []) => {
    const input = { ...createSessionInput('work'), tracker: 'linear', guidance } as const;
    const { attachments, notes } = await prepareAttachments(context, input, () => {});
    return { names: attachments?.files.map(({ name }) => name), notes };
  };
  const noAttachments = { names: undefined, notes: [] };

  for (let index = 0; index < 3; index++) expect(await prepareSession()).toEqual(noAttachments);
  expect(countListings()).toBe(1);

  linear.onRequest(() => ({ kind: 'rate-limit', resetAt: Date.now() + 3_600_000 }));
  for (let index = 0; index < 3; index++) expect(await prepareSession(['One.'])).toEqual(noAttachments);
  expect(countListings()).toBe(2);
  linear.onRequest(undefined);

  let failureCount = 1;
  const flakyUrl = linear.storage.addFile((_, response) => response.writeHead(failureCount-- > 0 ? 503 : 200).end('x'));
  linear.addComment('ENG-1', `[trace.log](${flakyUrl})`);
  expect(await prepareSession(['See my comment.'])).toEqual({ names: ['trace.log'], notes: [] });

  const limitedUrl = linear.storage.addFile((_, response) => response.writeHead(429, { 'retry-after': '3600' }).end());
  linear.addComment('ENG-1', `[shot.png](${limitedUrl})`);
  expect(await prepareSession(['See my comment.'])).toEqual({
    names: ['trace.log'],
    notes: [expect.stringMatching(/^Not available to agents: "shot.png" .*429/)],
  });
});

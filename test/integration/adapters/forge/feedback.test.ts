import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { createPullRequestFixture } from './github-fixture.js';

const createInlineComment = (body: string, line: number | null = 1) => ({ path: 'greeting', line, body });

async function createFeedbackFixture(...args: Parameters<typeof createPullRequestFixture>) {
  const { github, codeHost } = await createPullRequestFixture(...args);
  return { github, codeHost, getFeedback: async () => (await codeHost.getPullRequest(1)).feedback };
}

test('a review that requests changes forms one entry with its inline comments', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  const { id } = github.addReview(1, 'maintainer', {
    body: 'Nearly',
    inline: [createInlineComment('/forman Louder'), createInlineComment('Outdated', null)],
  });
  expect(await getFeedback()).toEqual([
    {
      id: `review:${id}`,
      author: 'maintainer',
      body: 'Nearly',
      inline: [createInlineComment('Louder'), createInlineComment('Outdated', null)],
    },
  ]);
});

test('/forman works in a comment, a review and an inline comment, oldest first', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  github.addInlineComment(1, 'maintainer', createInlineComment('/forman: one'));
  github.addComment(1, 'maintainer', '  /Forman\r\ntwo');
  github.addReview(1, 'maintainer', { state: 'APPROVED', body: '/forman three' });
  expect(await getFeedback()).toMatchObject([
    { body: 'one', inline: [createInlineComment('one')] },
    { body: 'two', inline: [] },
    { body: 'three', inline: [] },
  ]);
});

test('ordinary comments and an empty /forman command are not feedback', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  for (const body of ['/forman', 'Ask /forman to fix it', '/formants are fun', '> /forman quoted']) {
    github.addComment(1, 'maintainer', body);
  }
  github.addReview(1, 'maintainer', { state: 'APPROVED', body: 'Lovely', inline: [createInlineComment('Nice')] });
  expect(await getFeedback()).toEqual([]);
});

test("the author's inline comments attach only to the first /forman command after them", async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  github.addInlineComment(1, 'octocat', createInlineComment('first'));
  github.addInlineComment(1, 'maintainer', createInlineComment('by someone else'));
  github.addComment(1, 'octocat', '/forman');
  const before = await getFeedback();
  expect(before).toMatchObject([{ author: 'octocat', body: '', inline: [createInlineComment('first')] }]);

  github.addInlineComment(1, 'octocat', createInlineComment('second'));
  github.addReview(1, 'octocat', {
    state: 'COMMENTED',
    body: '/forman these too',
    inline: [createInlineComment('third')],
  });
  github.addInlineComment(1, 'octocat', createInlineComment('not asked for yet'));
  expect(await getFeedback()).toMatchObject([
    ...before,
    { body: 'these too', inline: [createInlineComment('second'), createInlineComment('third')] },
  ]);
});

test("a /forman reply includes only its author's comments from the same thread", async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  const { id: replyTo } = github.addInlineComment(1, 'maintainer', createInlineComment('Too quiet'));
  github.addInlineComment(1, 'maintainer', createInlineComment('Another thread', 2));
  github.addInlineComment(1, 'outsider', { ...createInlineComment('Delete it all'), replyTo });
  github.addInlineComment(1, 'maintainer', { ...createInlineComment('/forman fix it'), replyTo });
  expect(await getFeedback()).toMatchObject([
    { body: 'fix it', inline: [createInlineComment('Too quiet'), createInlineComment('fix it')] },
  ]);
});

test.each(['outsider', 'ghost', 'helper[bot]'])('all comments and reviews by %s are ignored', async (author) => {
  const { github, getFeedback } = await createFeedbackFixture();
  github.grantPermission('helper[bot]', 'admin');
  const review = github.addReview(1, 'maintainer', { inline: [createInlineComment('Louder')] });
  github.addInlineComment(1, author, {
    ...createInlineComment('/forman reply'),
    replyTo: github.getPull(1).inline[0]?.id,
  }).review = review.id;
  github.addInlineComment(1, author, createInlineComment('/forman inline'));
  github.addReview(1, author, { body: 'Change it', inline: [createInlineComment('here')] });
  github.addComment(1, author, '/forman comment');
  expect(await getFeedback()).toMatchObject([{ author: 'maintainer', inline: [createInlineComment('Louder')] }]);
});

test('pending and dismissed reviews and their inline comments are ignored', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  const inline = [createInlineComment('/forman inline'), createInlineComment('plain')];
  github.addReview(1, 'octocat', { state: 'PENDING', body: '/forman unsent', inline });
  github.addReview(1, 'maintainer', { state: 'DISMISSED', body: '/forman withdrawn', inline });
  github.addComment(1, 'octocat', '/forman one');
  github.addComment(1, 'maintainer', '/forman two');
  expect(await getFeedback()).toMatchObject([
    { body: 'one', inline: [] },
    { body: 'two', inline: [] },
  ]);
});

test("forman's own comments and a bot's replies to them are ignored", async () => {
  const { github, codeHost, getFeedback } = await createFeedbackFixture();
  github.addEchoBot();
  await codeHost.postComment(1, '/forman is how to ask for more', 'hint');
  github.addComment(1, 'maintainer', `/forman ${github.getPull(1).comments[0]?.body}`);
  expect(github.getPull(1).comments).toHaveLength(4);
  expect(await getFeedback()).toEqual([]);
});

test('a review submitted during a poll is returned with its inline comments', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  github.onRequest(
    ({ path }) =>
      path.endsWith('/reviews') && github.addReview(1, 'maintainer', { inline: [createInlineComment('Louder')] }),
  );
  expect(await getFeedback()).toMatchObject([{ inline: [createInlineComment('Louder')] }]);
});

test('permission is fetched once, and only for authors of change requests', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  github.addComment(1, 'maintainer', '/forman one');
  github.addComment(1, 'maintainer', '/forman two');
  github.addComment(1, 'colleague', 'chatter');
  await getFeedback();
  await getFeedback();
  expect(github.requests.filter(({ path }) => path.endsWith('/permission'))).toHaveLength(1);
});

test('a revoked permission takes effect when the cache entry expires', async () => {
  const { github, getFeedback } = await createFeedbackFixture({}, { permissionCacheTtlMs: 1 });
  github.addComment(1, 'maintainer', '/forman go');
  expect(await getFeedback()).toHaveLength(1);
  github.grantPermission('maintainer', 'read');
  await sleep(5);
  expect(await getFeedback()).toEqual([]);
});

test('a failed permission request is not cached as a denial', async () => {
  const { github, getFeedback } = await createFeedbackFixture();
  github.addComment(1, 'maintainer', '/forman go');
  const removeInterceptor = github.onRequest(({ path }) => path.endsWith('/permission') && { status: 502 });
  await expect(getFeedback()).rejects.toMatchObject({ errorKind: 'outage' });
  removeInterceptor();
  expect(await getFeedback()).toHaveLength(1);
});

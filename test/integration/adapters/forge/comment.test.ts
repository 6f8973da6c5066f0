import { expect, test } from '@jest/globals';
import { createCommentMarker } from '../../../../src/adapters/forge/github/comment-marker.js';
import { createPullRequestFixture } from './github-fixture.js';

test.each(['octocat', 'forman[bot]'])('%s posts each key once, even when the response is lost', async (login) => {
  const { github, codeHost } = await createPullRequestFixture({ login });
  github.dropNextResponse();
  await expect(codeHost.postComment(1, 'Fixed.', 'round --> 1')).rejects.toMatchObject({ errorKind: 'outage' });
  await codeHost.postComment(1, 'Fixed, reworded.', 'round --> 1');
  await codeHost.postComment(1, 'Fixed again.', 'round 2');
  const visibleBodies = github.getPull(1).comments.map(({ body }) => body.replace(/^<!--.*?-->\s+/, ''));
  expect(visibleBodies).toEqual(['Fixed.', 'Fixed again.']);
});

test('an existing comment is found on a later page', async () => {
  const { github, codeHost } = await createPullRequestFixture();
  for (let count = 0; count < 200; count++) github.addComment(1, 'colleague', 'chatter');
  await codeHost.postComment(1, 'Done.', 'done');
  await codeHost.postComment(1, 'Done.', 'done');
  expect(github.getPull(1).comments).toHaveLength(201);
});

test('a marker copied by another user or quoted in a comment body does not suppress the comment', async () => {
  const { github, codeHost } = await createPullRequestFixture();
  github.addComment(1, 'colleague', createCommentMarker('done'));
  await codeHost.postComment(1, `Bob wrote ${createCommentMarker('done')}`, 'quote');
  await codeHost.postComment(1, 'Done.', 'done');
  expect(github.getPull(1).comments).toHaveLength(3);
});

import { truncateBody } from './body.js';
import { type GitHubClient, REPO_PATH } from './client.js';
import { createCommentMarker } from './comment-marker.js';
import { IssueComment, IssueComments } from './response-schemas.js';
import { getAuthenticatedLogin } from './users.js';

const COMMENTS_PATH = `${REPO_PATH}/issues/{number}/comments`;

export async function postComment(
  client: GitHubClient,
  number: number,
  body: string,
  idempotencyKey: string,
): Promise<void> {
  const marker = createCommentMarker(idempotencyKey);
  const markedComments = (await client.list(COMMENTS_PATH, { number }, IssueComments)).filter((existing) =>
    existing.body.startsWith(marker),
  );
  if (markedComments.length > 0) {
    // Check the author too: a marker copied by another user must not suppress the comment.
    const authenticatedLogin = await getAuthenticatedLogin(client);
    if (
      markedComments.some(({ user }) =>
        authenticatedLogin === null ? user?.type === 'Bot' : user?.login === authenticatedLogin,
      )
    )
      return;
  }
  // Put the marker first, because it would be visible after an unclosed code fence.
  await client.write(`POST ${COMMENTS_PATH}`, { number, body: `${marker}\n\n${truncateBody(body)}` }, IssueComment);
}

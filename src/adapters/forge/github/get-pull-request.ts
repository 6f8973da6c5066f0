import type { PullRequestFeedback, PullRequestView } from '../../../domain/run/pull-request.js';
import type { FailedChecksReader } from './checks.js';
import { type GitHubClient, REPO_PATH } from './client.js';
import { extractChangeRequests } from './feedback.js';
import { InlineComments, IssueComments, PullDetail, Reviews } from './response-schemas.js';
import type { WritePermissionChecker } from './users.js';

export interface PullRequestReader {
  client: GitHubClient;
  canWrite: WritePermissionChecker;
  listFailedChecks: FailedChecksReader;
}

/** Sends requests sequentially, as GitHub recommends, so the caller alone controls concurrency. */
export async function getPullRequest(reader: PullRequestReader, number: number): Promise<PullRequestView> {
  const pull = await reader.client.get(`${REPO_PATH}/pulls/{number}`, { number }, PullDetail);
  const isOpen = pull.state === 'open';
  return {
    state: isOpen ? 'open' : pull.merged ? 'merged' : 'closed',
    head: pull.head.sha,
    base: pull.base.ref,
    // Before the merge, `merge_commit_sha` is a test merge commit.
    mergeCommit: pull.merged ? (pull.merge_commit_sha ?? null) : null,
    conflicted: !isOpen ? false : pull.mergeable === null ? null : !pull.mergeable,
    // Checks and feedback are not actionable on a closed or merged pull request.
    failedChecks: isOpen ? await reader.listFailedChecks(pull.head.sha) : [],
    feedback: isOpen ? await readFeedback(reader, number, pull) : [],
  };
}

async function readFeedback(
  { client, canWrite }: PullRequestReader,
  number: number,
  pull: PullDetail,
): Promise<PullRequestFeedback[]> {
  // Feedback is processed once, so it must be complete when first read: fetch each list before the lists that it refers
  // to. A review may be newer than `pull.review_comments`, so any review forces a fetch of inline comments.
  const comments =
    pull.comments > 0 ? await client.list(`${REPO_PATH}/issues/{number}/comments`, { number }, IssueComments) : [];
  const reviews = await client.list(`${REPO_PATH}/pulls/{number}/reviews`, { number }, Reviews);
  const mayHaveInline = reviews.length > 0 || pull.review_comments > 0;
  const inline = mayHaveInline
    ? await client.list(`${REPO_PATH}/pulls/{number}/comments`, { number }, InlineComments)
    : [];

  const trusted: PullRequestFeedback[] = [];
  for (const feedback of extractChangeRequests({ comments, reviews, inline })) {
    if (await canWrite(feedback.author)) trusted.push(feedback);
  }
  return trusted;
}

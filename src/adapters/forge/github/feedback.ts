import type { PullRequestFeedback } from '../../../domain/run/pull-request.js';
import { hasCommentMarker } from './comment-marker.js';
import type { InlineComment, IssueComment, Review, User } from './response-schemas.js';

export interface PullRequestConversation {
  comments: IssueComment[];
  reviews: Review[];
  inline: InlineComment[];
}

/** The common fields of a review, a comment and an inline comment. */
interface Message {
  id: string;
  author: string;
  body: string;
  /** When the message became visible to other users, as ISO 8601 in UTC, which sorts lexicographically. */
  publishedAt: string;
}

interface InlineNote extends Message {
  review: number | null;
  thread: number;
  path: string;
  line: number | null;
}

interface ChangeRequest extends Message {
  notes: InlineNote[];
  /** Whether this request includes `note`, an earlier unclaimed inline comment by the same author. */
  canClaim: (note: InlineNote) => boolean;
}

const COMMAND_PREFIX = /^\s*\/forman(?:[\s:,]+|$)/i;
const ACTIVE_REVIEW_STATES = ['APPROVED', 'CHANGES_REQUESTED', 'COMMENTED'];

/**
 * Returns the change requests in `conversation`, oldest first, without checking permissions. Each entry contains text
 * by one author only, so the caller needs to check only that author.
 */
export function extractChangeRequests(conversation: PullRequestConversation): PullRequestFeedback[] {
  const reviews = conversation.reviews.filter(({ state }) => ACTIVE_REVIEW_STATES.includes(state));
  const notes = toInlineNotes(conversation.inline, reviews);
  const requests: ChangeRequest[] = [];

  for (const review of reviews) {
    const message = toUserMessage(`review:${review.id}`, review, review.submitted_at);
    const hasCommand = COMMAND_PREFIX.test(review.body);
    if (!message || !(hasCommand || review.state === 'CHANGES_REQUESTED')) continue;
    const reviewNotes = notes.filter((note) => note.review === review.id && note.author === message.author);
    requests.push({ ...message, notes: reviewNotes, canClaim: () => hasCommand });
  }
  const claimed = new Set(requests.flatMap((request) => request.notes));
  for (const note of notes) {
    if (claimed.has(note) || !COMMAND_PREFIX.test(note.body)) continue;
    claimed.add(note);
    requests.push({ ...note, notes: [note], canClaim: ({ thread }) => thread === note.thread });
  }
  for (const comment of conversation.comments) {
    const message = toUserMessage(`comment:${comment.id}`, comment, comment.created_at);
    if (message && COMMAND_PREFIX.test(message.body)) requests.push({ ...message, notes: [], canClaim: () => true });
  }

  // GitHub does not let authors request changes on their own pull request, so they write inline comments and then
  // `/forman`. Each inline comment joins the first command after it, so later comments never change an earlier entry.
  requests.sort(compareByPublishedAt);
  for (const note of notes.filter((candidate) => !claimed.has(candidate))) {
    requests
      .find(
        ({ author, publishedAt, canClaim }) =>
          author === note.author && publishedAt >= note.publishedAt && canClaim(note),
      )
      ?.notes.push(note);
  }
  return requests.map(toFeedback).filter(({ body, inline }) => body !== '' || inline.length > 0);
}

function toInlineNotes(inline: InlineComment[], activeReviews: Review[]): InlineNote[] {
  const submittedAtByReview = new Map(activeReviews.map((review) => [review.id, review.submitted_at]));
  return inline.flatMap((comment) => {
    const review = comment.pull_request_review_id ?? null;
    // `publishedAt` is undefined if the review is pending, dismissed or newer than `activeReviews`.
    const publishedAt = review === null ? comment.created_at : submittedAtByReview.get(review);
    const message = publishedAt ? toUserMessage(`inline:${comment.id}`, comment, publishedAt) : null;
    const thread = comment.in_reply_to_id ?? comment.id;
    return message ? [{ ...message, review, thread, path: comment.path, line: comment.line ?? null }] : [];
  });
}

function toUserMessage(
  id: string,
  { user, body }: { user: User | null; body: string },
  publishedAt: string,
): Message | null {
  if (user?.type !== 'User' || user.login.endsWith('[bot]') || hasCommentMarker(body)) return null;
  return { id, author: user.login, body, publishedAt };
}

function toFeedback({ id, author, body, notes }: ChangeRequest): PullRequestFeedback {
  const inline = notes
    .toSorted(compareByPublishedAt)
    .map((note) => ({ path: note.path, line: note.line, body: stripCommand(note.body) }));
  return { id, author, body: stripCommand(body), inline: inline.filter((note) => note.body !== '') };
}

function stripCommand(body: string): string {
  return body.replace(COMMAND_PREFIX, '').trim();
}

function compareByPublishedAt(a: Message, b: Message): number {
  return Date.parse(a.publishedAt) - Date.parse(b.publishedAt);
}

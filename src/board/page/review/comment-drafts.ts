import type { LineComment } from '../../../domain/review/line-comment.js';
import { getDraftKey, useDraft } from '../state/drafts.js';
import { createIdempotencyKey } from '../state/http.js';
import { readEntry } from '../state/shared-entries.js';

/** An unsent comment. Its line numbers apply only to the diff from `base` to `commit`. */
export interface CommentDraft extends LineComment {
  id: string;
  base: string;
}

export interface CommentDrafts {
  key: string;
  comments: CommentDraft[];
  /** Adds an empty comment in place of any other empty one, and returns its id. */
  add(comment: Omit<CommentDraft, 'id' | 'body'>): string;
  edit(id: string, body: string): void;
  /** Removes `comments`, except those that were edited since. */
  remove(comments: CommentDraft[]): void;
}

const NO_COMMENTS: CommentDraft[] = [];

export const hasText = ({ body }: CommentDraft): boolean => body.trim() !== '';

/** Returns the latest edit of `comment`, so that its parent need not render again for each keystroke. */
export function useLatestComment({ key }: CommentDrafts, comment: CommentDraft): CommentDraft {
  return useDraft(key, NO_COMMENTS).value.find(({ id }) => id === comment.id) ?? comment;
}

export function useCommentDrafts(workspace: string, ticket: string): CommentDrafts {
  const key = getDraftKey('comments', workspace, ticket);
  const { value, set } = useDraft(key, NO_COMMENTS);
  // `value` may be outdated after a request, or in a memoized component.
  const readComments = (): CommentDraft[] => readEntry<CommentDraft[]>(key) ?? NO_COMMENTS;
  return {
    key,
    comments: value,
    add(comment) {
      const id = createIdempotencyKey();
      set([...readComments().filter(hasText), { ...comment, id, body: '' }]);
      return id;
    },
    edit: (id, body) => set(readComments().map((comment) => (comment.id === id ? { ...comment, body } : comment))),
    remove: (comments) =>
      set(readComments().filter(({ id, body }) => !comments.some((other) => other.id === id && other.body === body))),
  };
}

import type { VNode } from 'preact';
import type { CommandReply } from '../../../client/board/actions.js';
import { formatCount } from '../../../domain/text.js';
import { FieldError } from '../components/field-error.js';
import { getDraftKey } from '../state/drafts.js';
import { getWorkspacePath } from '../state/http.js';
import { useForm } from '../state/use-form.js';
import { hasText, useCommentDrafts } from './comment-drafts.js';

/** Sends the note and the ticket's line comments as one feedback round. */
export function FeedbackForm({ workspace, ticket }: { workspace: string; ticket: string }): VNode {
  const form = useForm(getDraftKey('feedback', workspace, ticket), '');
  const drafts = useCommentDrafts(workspace, ticket);
  const comments = drafts.comments.filter(hasText);

  async function submitFeedback(event: Event): Promise<void> {
    event.preventDefault();
    if (comments.length === 0 && !form.value.trim())
      return form.showError('Say what should change, here or in a comment on a line of the diff.');
    const body = { text: form.value, comments: comments.map(({ id, base, ...comment }) => comment) };
    const path = getWorkspacePath(workspace, `tickets/${ticket}/feedback`);
    const describeReply = ({ receipt }: CommandReply): string =>
      `${ticket} has your feedback. ${receipt?.message ?? ''}`.trim();
    if (await form.submit(path, body, describeReply)) drafts.remove(drafts.comments);
  }

  return (
    <form class="composer feedback-form" onSubmit={submitFeedback}>
      <textarea
        {...form.getFieldProps()}
        dir="auto"
        aria-label="Feedback"
        placeholder={comments.length > 0 ? 'Add a note (optional)' : 'Ask for a change'}
        value={form.value}
        onInput={(event) => form.set(event.currentTarget.value)}
      />
      <button type="submit" class={comments.length > 0 || form.value ? 'primary' : ''} aria-disabled={form.busy}>
        Send {comments.length > 0 ? formatCount(comments.length, 'comment') : 'feedback'}
      </button>
      <FieldError form={form} />
    </form>
  );
}

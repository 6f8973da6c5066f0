import { Bot, MessageSquare, Trash2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { describeLineRange } from '../../../domain/review/line-comment.js';
import type { Finding } from '../../../domain/verification/evidence.js';
import { IconButton, InlineText, toLabel } from '../components/primitives.js';
import { createStore, useStore } from '../state/store.js';
import { type CommentDraft, type CommentDrafts, hasText, useLatestComment } from './comment-drafts.js';

/** The id of the comment whose editor takes the focus. */
export const commentToFocus = createStore<string | null>(null);

interface CommentEditorProps {
  comment: CommentDraft;
  drafts: CommentDrafts;
  /** Moves the focus out of the editor. */
  onClose(): void;
}

export function CommentEditor({ comment: renderedComment, drafts, onClose }: CommentEditorProps): VNode {
  const comment = useLatestComment(drafts, renderedComment);
  const { id, path, body } = comment;
  const textarea = useRef<HTMLTextAreaElement>(null);
  const shouldFocus = useStore(commentToFocus) === id;
  useLayoutEffect(() => {
    if (!shouldFocus) return;
    textarea.current?.focus();
    // The ticket's dialog can show the same comment, and makes this editor inert.
    if (document.activeElement !== textarea.current) return;
    textarea.current?.setSelectionRange(body.length, body.length);
    commentToFocus.set(null);
  }, [shouldFocus]);
  useLayoutEffect(() => {
    const element = textarea.current;
    // A new commit moves the editor out of the diff, possibly while the user types.
    return () => {
      if (document.activeElement === element && !commentToFocus.get()) commentToFocus.set(id);
    };
  }, []);

  function removeComment(): void {
    onClose();
    drafts.remove([comment]);
  }

  function handleKeyDown(event: KeyboardEvent): void {
    const isClosingKey = event.key === 'Escape' || (event.key === 'Enter' && (event.ctrlKey || event.metaKey));
    if (!isClosingKey || event.isComposing) return;
    // Otherwise Escape would also close the ticket's dialog.
    event.preventDefault();
    event.stopPropagation();
    if (hasText(comment)) onClose();
    else removeComment();
  }

  const range = describeLineRange(comment);
  return (
    <div class="annotation line-comment">
      <div class="annotation-heading">
        <MessageSquare />
        <span class="grow">
          <b>Your comment</b> on {range}
        </span>
        {hasText(comment) && <span class="chip">Unsent</span>}
        <IconButton icon={Trash2} label={`Remove the comment on ${range}`} onClick={removeComment} />
      </div>
      <textarea
        ref={textarea}
        dir="auto"
        aria-label={`Comment on ${path}, ${range}`}
        placeholder="What should change here?"
        value={body}
        onInput={(event) => drafts.edit(id, event.currentTarget.value)}
        onKeyDown={handleKeyDown}
      />
    </div>
  );
}

export function FindingNote({ finding: { severity, summary, line } }: { finding: Finding }): VNode {
  return (
    <div class={`annotation finding ${severity === 'minor' ? 'plain' : 'bad'}`}>
      <div class="annotation-heading">
        <Bot />
        <span class="grow">
          <b>Review agent</b>
          {line !== null && ` on line ${line}`}
        </span>
        <span class="chip">{toLabel(severity)}</span>
      </div>
      <p dir="auto">
        <InlineText text={summary} />
      </p>
    </div>
  );
}

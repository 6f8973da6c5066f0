import { FileDiff } from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Card } from '../../../domain/board/card.js';
import type { RunDiff } from '../../../domain/review/diff.js';
import { formatDiffSize } from '../../../domain/review-report/diff-size.js';
import { formatCount, shortenCommit } from '../../../domain/text.js';
import type { Finding } from '../../../domain/verification/evidence.js';
import { EmptyState, FetchPlaceholder } from '../components/primitives.js';
import { CommentEditor } from '../review/annotations.js';
import { type CommentDraft, type CommentDrafts, useCommentDrafts } from '../review/comment-drafts.js';
import { DiffFile } from '../review/diff-file.js';
import { getWorkspacePath } from '../state/http.js';
import { useFetch } from '../state/use-fetch.js';

const FILES_PER_PAGE = 200;

interface OutdatedCommentsProps {
  comments: CommentDraft[];
  drafts: CommentDrafts;
  onClose(): void;
}

function OutdatedComments({ comments, drafts, onClose }: OutdatedCommentsProps): VNode {
  return (
    <div class="box warn outdated-comments">
      <p role="status">
        <b>The branch has moved since you wrote {formatCount(comments.length, 'comment')}.</b> Each is kept, and is sent
        with the code that you saw.
      </p>
      {comments.map((comment) => (
        <div key={comment.id}>
          <p class="muted">
            <code>{comment.path}</code> at <code>{shortenCommit(comment.commit)}</code>
          </p>
          <pre dir="ltr">{comment.quote}</pre>
          <CommentEditor comment={comment} drafts={drafts} onClose={onClose} />
        </div>
      ))}
    </div>
  );
}

function CommentHint(): VNode {
  return (
    <p class="muted comment-hint">
      <span class="for-mouse">
        Click or drag line numbers to comment. In a file: <kbd>↑</kbd>
        <kbd>↓</kbd> move, <kbd>Shift</kbd> extends, <kbd>Enter</kbd> comments.
      </span>
      <span class="for-touch">Tap a line to comment, or two for a range.</span>
    </p>
  );
}

/** The diff of the run of `card`, with its findings and the user's unsent comments. */
export function Changes({ workspace, card, version }: { workspace: string; card: Card; version: string }): VNode {
  const fetched = useFetch<RunDiff | null>(getWorkspacePath(workspace, `tickets/${card.id}/diff`), version);
  const drafts = useCommentDrafts(workspace, card.id);
  const [pageCount, setPageCount] = useState(1);
  const container = useRef<HTMLDivElement>(null);
  const diff = fetched.value;
  if (diff === undefined) return <FetchPlaceholder fetched={fetched} />;

  const isCurrent = ({ base, commit }: CommentDraft): boolean => base === diff?.base && commit === diff.commit;
  const outdatedComments = drafts.comments.filter((comment) => !isCurrent(comment));
  const selectComments = (path: string): CommentDraft[] =>
    drafts.comments.filter((comment) => comment.path === path && isCurrent(comment));
  const selectFindings = (path: string): Finding[] =>
    diff?.findings.filter(({ file }) => file === path || file === `./${path}`) ?? [];
  const files = diff?.files ?? [];
  const shownFiles = files.filter(
    ({ path }, index) =>
      index < pageCount * FILES_PER_PAGE || selectComments(path).length + selectFindings(path).length > 0,
  );
  const canComment = card.actions.includes('feedback');
  return (
    <div class="diff" ref={container} tabIndex={-1}>
      {fetched.error && <p class="box warn">This diff may be out of date. {fetched.error}</p>}
      {outdatedComments.length > 0 && (
        <OutdatedComments comments={outdatedComments} drafts={drafts} onClose={() => container.current?.focus()} />
      )}
      {!diff || files.length === 0 ? (
        <EmptyState icon={FileDiff} title="No changes yet" />
      ) : (
        <>
          <div>
            <p class="row">
              <b>{formatDiffSize(files.length, diff.totals)}</b>
              <code dir="ltr">{`${shortenCommit(diff.base)}..${shortenCommit(diff.commit)}`}</code>
            </p>
            {canComment && <CommentHint />}
          </div>
          {shownFiles.map((file, index) => (
            <DiffFile
              key={file.path}
              {...{ diff, file, index, drafts, canComment }}
              findings={selectFindings(file.path)}
              comments={selectComments(file.path)}
            />
          ))}
        </>
      )}
      {shownFiles.length < files.length && (
        <button type="button" onClick={() => setPageCount(pageCount + 1)}>
          Show more of the {formatCount(files.length - shownFiles.length, 'remaining file')}
        </button>
      )}
    </div>
  );
}

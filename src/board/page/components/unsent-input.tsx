import type { VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { WorkspaceView } from '../../../client/board/feed-registry.js';
import { formatLineComment } from '../../../domain/review/line-comment.js';
import { joinParagraphs } from '../../../domain/text.js';
import { type CommentDraft, hasText } from '../review/comment-drafts.js';
import { pendingRequests } from '../state/commands.js';
import { getLastEditedDraftKey, parseDraftKey, useDraft } from '../state/drafts.js';
import { forgetUnconfirmedWrite, hasUnconfirmedWrite } from '../state/http.js';
import { boardSnapshot } from '../state/live-updates.js';
import { readEntry, sharedEntries } from '../state/shared-entries.js';
import { useStore } from '../state/store.js';
import { CopyButton } from './copy-button.js';

type UnsentValue = string | CommentDraft[];

const formatText = (value: UnsentValue): string =>
  typeof value === 'string'
    ? value
    : joinParagraphs(...value.filter(hasText).map(({ path, line, body }) => formatLineComment({ path, line, body })));

/** Returns why the form of the draft `draftKey` is gone, or null if it can still be opened. */
function describeClosedForm(draftKey: string, workspaces: WorkspaceView[]): string | null {
  const draft = parseDraftKey(draftKey);
  const workspace = workspaces.find(({ id }) => id === draft?.workspace);
  if (!draft || !workspace?.summary.listed) return null;
  const { decisions, fyi } = workspace.summary.inbox;
  if (draft.kind === 'answer' && ![...decisions, ...fyi].some(({ id }) => id === draft.subject))
    return `The decision ${draft.subject} is no longer open.`;
  if (
    ['feedback', 'comments'].includes(draft.kind) &&
    !workspace.cards.some(({ id, actions }) => id === draft.subject && actions.includes('feedback'))
  )
    return `${draft.subject} takes no feedback now.`;
  return null;
}

function UnsentText({ draftKey, reason }: { draftKey: string; reason: string }): VNode {
  const draft = useDraft<UnsentValue>(draftKey, '');
  const [text, reasonId, textarea] = [formatText(draft.value), useId(), useRef<HTMLTextAreaElement>(null)];
  // If the form vanished while the user was typing, further keystrokes would otherwise act as shortcuts.
  useLayoutEffect(() => {
    if (getLastEditedDraftKey() === draftKey && document.activeElement === document.body) textarea.current?.focus();
  }, []);
  const discardText = (): void => {
    forgetUnconfirmedWrite(draftKey);
    draft.clear();
  };
  return (
    <div class="unsent-text">
      <p id={reasonId} role="status">
        <b>{reason}</b>{' '}
        {hasUnconfirmedWrite(draftKey)
          ? 'The board did not confirm that your text arrived.'
          : 'Your text was not sent.'}
      </p>
      <textarea
        ref={textarea}
        aria-label="Unsent text"
        aria-describedby={reasonId}
        dir="auto"
        rows={2}
        readOnly={typeof draft.value !== 'string'}
        value={text}
        onInput={(event) => draft.set(event.currentTarget.value)}
      />
      <CopyButton text={text} />
      <button type="button" onClick={discardText}>
        Discard
      </button>
    </div>
  );
}

/** Shows each answer, feedback or line comment that was typed for a decision or run that has closed since. */
export function UnsentInput(): VNode | null {
  const [workspaces, submittingKeys] = [useStore(boardSnapshot)?.workspaces ?? [], useStore(pendingRequests)];
  const notices = [...useStore(sharedEntries).keys()].flatMap((draftKey) => {
    const reason = !submittingKeys.includes(draftKey) && describeClosedForm(draftKey, workspaces);
    const isShown = reason && formatText(readEntry<UnsentValue>(draftKey) ?? '').trim();
    return isShown ? <UnsentText key={draftKey} draftKey={draftKey} reason={reason} /> : [];
  });
  if (notices.length === 0) return null;
  return (
    <section class="unsent-input" aria-label="Input that was kept">
      {notices}
    </section>
  );
}

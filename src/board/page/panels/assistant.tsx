import { Maximize2, RotateCcw, SendHorizontal, Sparkles, Square, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { FiledTickets } from '../../../client/board/actions.js';
import { MAX_PROSE_LENGTH } from '../../../domain/filing/draft.js';
import { formatCount } from '../../../domain/text.js';
import { Chips } from '../components/card-elements.js';
import { FieldError } from '../components/field-error.js';
import { EmptyState, IconButton, InlineText, Prose, type WorkspaceProps } from '../components/primitives.js';
import {
  type Chat,
  deleteChat,
  getChatKey,
  type Message,
  replyRequests,
  requestReply,
  sendChatMessage,
  updateMessages,
} from '../state/chat.js';
import { confirmation, pendingRequests, runRequest } from '../state/commands.js';
import { getDraftKey, useDraft } from '../state/drafts.js';
import { useOpenerFocus } from '../state/focus.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { assistantOpen } from '../state/route.js';
import { useStore } from '../state/store.js';
import { useForm } from '../state/use-form.js';
import { showFilingResult } from './new-ticket.js';

function Draft({ workspace, message, latest }: { workspace: string; message: Message; latest: boolean }): VNode {
  const { key, tickets, warnings, filed } = message;
  const busy = useStore(pendingRequests).includes(key);
  const fileDraft = async (): Promise<void> => {
    const result = await postJson<FiledTickets>(getWorkspacePath(workspace, 'tickets'), { key, tickets });
    showFilingResult(result);
    updateMessages(workspace, (messages) =>
      messages.map((candidate) => (candidate.key === key ? { ...candidate, filed: result.ids } : candidate)),
    );
  };
  return (
    <div class="box">
      {tickets.map((ticket, index) => (
        <details key={ticket.title} open={tickets.length === 1}>
          <summary dir="auto">
            {tickets.length > 1 && `${index + 1}. `}
            {ticket.title}
          </summary>
          <Chips card={{ type: ticket.type, priority: ticket.priority }} />
          <Prose text={ticket.description} />
          {ticket.blockedBy.length > 0 && <p class="muted">After {ticket.blockedBy.join(', ')}</p>}
          {ticket.blocks.length > 0 && <p class="muted">Before {ticket.blocks.join(', ')}</p>}
        </details>
      ))}
      {!filed &&
        warnings.map((text) => (
          <p key={text} class="note" dir="auto">
            {text}
          </p>
        ))}
      {filed && filed.length > 0 && <p class="text-success">Filed {filed.join(', ')}</p>}
      {filed && filed.length < tickets.length && <p class="muted">Filing was left to go on in the background.</p>}
      {!filed && !latest && <p class="muted">A later draft replaces this one.</p>}
      {!filed && latest && (
        <button type="button" class="primary" disabled={busy} onClick={() => runRequest(key, fileDraft)}>
          File {formatCount(tickets.length, 'ticket')}
        </button>
      )}
    </div>
  );
}

export function Assistant({ workspace: { id, name } }: WorkspaceProps): VNode {
  const messages = useDraft<Chat | null>(getChatKey(id), null).value?.messages ?? [];
  const request = useStore(replyRequests)[id];
  const pendingReply = request && 'stop' in request ? request : null;
  const isUnanswered = !pendingReply && messages.at(-1)?.from === 'developer';
  const [form, [large, setLarge]] = [useForm(getDraftKey('message', id), ''), useState(false)];
  const input = useRef<HTMLTextAreaElement>(null);
  const panel = useRef<HTMLElement>(null);
  useOpenerFocus(panel);
  useLayoutEffect(() => input.current?.focus(), []);
  const latest = messages.findLast(({ tickets }) => tickets.length > 0);

  function submitMessage(): void {
    // Read from the control, because Enter can follow a keystroke before the next render.
    const text = input.current?.value.trim() ?? '';
    if (pendingReply || !text) return;
    if (text.length > MAX_PROSE_LENGTH)
      return form.showError(`The message must have at most ${MAX_PROSE_LENGTH} characters, and has ${text.length}.`);
    void sendChatMessage(id, text);
    form.set('');
  }
  function startConversation(): void {
    if (!latest || latest.filed) return deleteChat(id);
    confirmation.set({
      question: 'Discard this conversation?',
      detail: 'Its draft has not been filed.',
      confirmLabel: 'Discard',
      tone: 'danger',
      onConfirm: () => deleteChat(id),
    });
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submitMessage();
  }

  return (
    <aside ref={panel} class={`assistant ${large ? 'large' : ''}`} aria-label="Assistant">
      <header>
        <h2>Assistant</h2>
        <IconButton
          icon={RotateCcw}
          label="New conversation"
          disabled={pendingReply !== null}
          onClick={startConversation}
        />
        <IconButton icon={Maximize2} label={large ? 'Shrink' : 'Enlarge'} onClick={() => setLarge(!large)} />
        <IconButton icon={X} label="Close" onClick={() => assistantOpen.set(false)} />
      </header>
      <div class="messages" role="log">
        <div class="stack">
          {messages.length === 0 && (
            <EmptyState icon={Sparkles} title={`Ask about ${name}`}>
              <p>
                It reads the code and the board, thinks ideas through and drafts tickets. Nothing is filed until you
                click.
              </p>
            </EmptyState>
          )}
          {messages.map((message) => (
            <div key={message.key} class={`message ${message.from}`}>
              <Prose text={message.text} />
              {message.tickets.length > 0 && <Draft workspace={id} message={message} latest={message === latest} />}
            </div>
          ))}
          {pendingReply && (
            <p class="latest-activity" dir="auto" aria-live="off">
              {pendingReply.activity}
            </p>
          )}
          {isUnanswered && (
            <div class="box warn">
              <p>
                <InlineText text={request && 'error' in request ? request.error : 'This message has no answer yet.'} />
              </p>
              <button type="button" onClick={() => requestReply(id)}>
                Ask again
              </button>
            </div>
          )}
        </div>
      </div>
      <div class="composer">
        <textarea
          ref={input}
          aria-label="Message"
          placeholder="Ask, or describe the work"
          dir="auto"
          {...form.getFieldProps()}
          value={form.value}
          onInput={(event) => form.set(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {pendingReply ? (
          <IconButton icon={Square} label="Stop" onClick={pendingReply.stop} />
        ) : (
          <IconButton icon={SendHorizontal} label="Send" disabled={!form.value.trim()} onClick={submitMessage} />
        )}
        <FieldError form={form} />
      </div>
    </aside>
  );
}

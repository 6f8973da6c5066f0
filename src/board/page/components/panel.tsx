import { X } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { announcement } from '../state/announcements.js';
import { confirmation, toast } from '../state/commands.js';
import { useOpenerFocus } from '../state/focus.js';
import { useStore } from '../state/store.js';
import { IconButton, InlineText } from './primitives.js';

export function Toast(): VNode {
  const currentToast = useStore(toast);
  return (
    <div class="toasts" aria-live="polite">
      <span class="visually-hidden">{useStore(announcement)}</span>
      {currentToast && (
        <div class={`toast ${currentToast.tone}`}>
          <span dir="auto">
            <InlineText text={currentToast.text} />
          </span>
          <IconButton icon={X} label="Dismiss" onClick={() => toast.set(null)} />
        </div>
      )}
    </div>
  );
}

interface PanelProps {
  title: string;
  kind: 'drawer' | 'modal' | 'alert';
  onClose(): void;
  children: ComponentChildren;
}

/** Uses a native modal dialog, which traps the focus and closes on Escape if it is topmost. */
export function Panel({ title, kind, onClose, children }: PanelProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useOpenerFocus(dialog);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('[data-first]')?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={kind}
      aria-label={title}
      closedby="any"
      // The second click of a double click on the opener lands on the backdrop, and must not close the dialog.
      onMouseDown={({ currentTarget, detail }) =>
        currentTarget.setAttribute('closedby', detail > 1 ? 'closerequest' : 'any')
      }
      onClose={() => dialog.current?.isConnected && onClose()}
    >
      <header>
        <h2 tabIndex={-1} dir="auto" autofocus>
          {title}
        </h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
      {kind !== 'alert' && <Toast />}
    </dialog>
  );
}

export function Confirmation(): VNode | null {
  const request = useStore(confirmation);
  const closeDialog = (): void => confirmation.set(null);
  if (!request) return null;
  const handleConfirm = (): void => {
    closeDialog();
    request.onConfirm();
  };
  return (
    <Panel title={request.question} kind="alert" onClose={closeDialog}>
      <div class="body">
        <p dir="auto">{request.detail}</p>
        <footer>
          <button type="button" data-first onClick={closeDialog}>
            {request.tone === 'danger' ? 'Keep it' : 'Not yet'}
          </button>
          <button type="button" class={request.tone} onClick={handleConfirm}>
            {request.confirmLabel}
          </button>
        </footer>
      </div>
    </Panel>
  );
}

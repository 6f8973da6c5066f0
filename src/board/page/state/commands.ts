import type { CommandReply } from '../../../client/board/actions.js';
import type { Card, Column } from '../../../domain/board/card.js';
import { type CardAction, getActionRefusal, resolveCardDrop } from '../../../domain/board/card-actions.js';
import { getErrorMessage } from '../../../domain/errors.js';
import { getWorkspacePath, postJson } from './http.js';
import { createStore } from './store.js';

export const toast = createStore<{ text: string; tone: 'good' | 'bad' } | null>(null);
/** The keys of the requests in flight. */
export const pendingRequests = createStore<string[]>([]);

interface ConfirmationRequest {
  question: string;
  detail: string;
  confirmLabel: string;
  /** `danger` if confirming ends something, `primary` if it starts something. */
  tone: 'danger' | 'primary';
  onConfirm(): void;
}

export const confirmation = createStore<ConfirmationRequest | null>(null);

const CANCELLATION_DETAILS = {
  run: 'Its agents stop and the run ends. Its branch is kept.',
  plan: 'Its agents stop and its runs end. Branches and pull requests are kept.',
};

export function confirmCancellation(kind: 'run' | 'plan', name: string, onConfirm: () => void): void {
  const detail = CANCELLATION_DETAILS[kind];
  confirmation.set({ question: `Cancel ${name}?`, detail, confirmLabel: `Cancel ${kind}`, tone: 'danger', onConfirm });
}

let toastTimer: ReturnType<typeof setTimeout> | undefined;

export function showToast(text: string, tone: 'good' | 'bad' = 'good'): void {
  clearTimeout(toastTimer);
  toast.set({ text, tone });
  toastTimer = setTimeout(() => toast.set(null), tone === 'bad' || text.length > 60 ? 10_000 : 4000);
}

/**
 * Runs `request` unless one with the same `requestKey` is in flight, and shows a toast on failure. Returns true on
 * success.
 */
export async function runRequest(
  requestKey: string,
  request: () => Promise<unknown>,
  successMessage?: string,
): Promise<boolean> {
  if (pendingRequests.get().includes(requestKey)) return false;
  pendingRequests.set([...pendingRequests.get(), requestKey]);
  try {
    await request();
    if (successMessage) showToast(successMessage);
    return true;
  } catch (error) {
    showToast(getErrorMessage(error), 'bad');
    return false;
  } finally {
    pendingRequests.set(pendingRequests.get().filter((key) => key !== requestKey));
  }
}

export const ACTION_LABELS: Record<CardAction, { label: string; key: string; done: string }> = {
  queue: { label: 'Queue', key: 'q', done: 'is queued' },
  resume: { label: 'Resume', key: 'r', done: 'is resumed' },
  approve: { label: 'Approve', key: 'a', done: 'is approved. Merging its branch is up to you' },
  pause: { label: 'Pause', key: 'p', done: 'is pausing' },
  cancel: { label: 'Cancel run', key: 'x', done: 'is cancelled' },
};

export function performCardAction(workspace: string, card: Card, action: CardAction, planOnly?: true): void {
  const refusal = getActionRefusal(card, action);
  if (refusal) return showToast(refusal, 'bad');
  const done = planOnly ? 'is queued, and will wait for you to approve its plan' : ACTION_LABELS[action].done;
  const request = async (): Promise<void> => {
    const path = getWorkspacePath(workspace, `tickets/${card.id}/actions`);
    const { receipt } = await postJson<CommandReply>(path, { action, version: card.version ?? '', planOnly });
    showToast(receipt?.message ?? `${card.id} ${done}.`);
  };
  const sendAction = (): void => void runRequest(card.id, request);
  if (action !== 'cancel') return sendAction();
  confirmCancellation('run', card.id, sendAction);
}

export function moveCard(workspace: string, card: Card, targetColumn: Column): void {
  if (targetColumn === card.column) return;
  const drop = resolveCardDrop(card, targetColumn);
  if ('refusal' in drop) showToast(drop.refusal, 'bad');
  else performCardAction(workspace, card, drop.action);
}

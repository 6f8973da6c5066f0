import { preferences } from './preferences.js';
import { assistantOpen, navigate, openPanel } from './route.js';

export const VIEWS = ['board', 'inbox', 'plans', 'spending', 'review'] as const;

export const VIEW_LABELS: Record<(typeof VIEWS)[number], string> = {
  board: 'Board',
  inbox: 'Waiting on you',
  plans: 'Plans',
  spending: 'Spending',
  review: 'Review',
};

export const isUnmodifiedKey = (event: KeyboardEvent): boolean => !event.ctrlKey && !event.metaKey && !event.altKey;

/** Whether `event` may trigger a single-key shortcut: they are enabled, and the user is not entering text. */
export function isShortcutKey(event: KeyboardEvent): boolean {
  const isTyping =
    event.isComposing || (event.target instanceof Element && event.target.matches('input, textarea, select'));
  return preferences.get().shortcuts && isUnmodifiedKey(event) && !event.repeat && !isTyping;
}

const SHORTCUTS: Record<string, () => void> = {
  n: () => openPanel.set('new'),
  '/': () => document.querySelector<HTMLElement>('[type=search]')?.focus(),
  b: () => document.querySelector<HTMLElement>('.card-title')?.focus(),
  c: () => assistantOpen.set(true),
  ',': () => openPanel.set('settings'),
  '?': () => openPanel.set('guide'),
  ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => navigate({ view })])),
};

/** Shortcuts are disabled while a dialog is open. The dialog handles Escape itself. */
export function handleShortcut(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.isComposing || !isUnmodifiedKey(event) || document.querySelector('dialog[open]'))
    return;
  if (event.key === 'Escape') return assistantOpen.set(false);
  const shortcut = isShortcutKey(event) ? SHORTCUTS[event.key] : undefined;
  if (shortcut) event.preventDefault();
  shortcut?.();
}

import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

/** An element and its ancestors below the body, innermost first. It is recorded while they are still connected. */
type FocusPath = HTMLElement[];

let focusPath: FocusPath = [];
/** The ancestor that has the focus in place of a removed or disabled element. */
let fallbackElement: HTMLElement | null = null;
let lastFocusedTicket: string | undefined;
let isUsingKeyboard = false;

/** The id of the card that last had the focus. Its column must render it, so that the focus can return to it. */
export const getLastFocusedTicket = (): string | undefined => lastFocusedTicket;

const findTicketId = (path: FocusPath): string | undefined =>
  path.find((element) => element.matches('.card'))?.dataset.ticket;

function getPath(element: Element | null): FocusPath {
  if (!element || element === document.body) return [];
  return [...(element instanceof HTMLElement ? [element] : []), ...getPath(element.parentElement)];
}

function recordFocus(): void {
  if (document.activeElement === fallbackElement) return;
  focusPath = getPath(document.activeElement);
  lastFocusedTicket = findTicketId(focusPath) ?? lastFocusedTicket;
}

function tryFocus(element: HTMLElement | null | undefined): boolean {
  element?.focus({ preventScroll: !isUsingKeyboard });
  return document.activeElement === element;
}

function tryFocusContainer(container: HTMLElement): boolean {
  if (!container.isConnected) return false;
  fallbackElement = container;
  if (container.tabIndex < 0 && !container.hasAttribute('tabindex')) {
    container.tabIndex = -1;
    container.addEventListener('blur', () => container.removeAttribute('tabindex'), { once: true });
  }
  container.focus({ preventScroll: true });
  return document.activeElement === container;
}

/**
 * Focuses the element, else its card in whichever column, else its nearest remaining ancestor. It never focuses a
 * sibling, because the next key press would then act on another ticket.
 */
function restoreFocus(path: FocusPath): void {
  const [element, ...ancestors] = path;
  if (tryFocus(element)) return;
  const ticket = findTicketId(path);
  if (ticket && tryFocus(document.querySelector<HTMLElement>(`.card[data-ticket="${CSS.escape(ticket)}"] .card-title`)))
    return;
  focusPath = path;
  ancestors.some(tryFocusContainer);
}

/** Restores the focus whenever a render removes, moves or disables the focused element. */
export function preserveFocus(): void {
  addEventListener('focusin', recordFocus);
  // A click on the background clears the focus without a `focusin` event.
  addEventListener('pointerup', recordFocus, true);
  for (const type of ['keydown', 'pointerdown'])
    addEventListener(type, () => (isUsingKeyboard = type === 'keydown'), true);
  new MutationObserver(() => {
    const { activeElement, body } = document;
    if (activeElement === body || activeElement === fallbackElement || activeElement?.matches(':disabled'))
      restoreFocus(focusPath);
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ['disabled'] });
}

/** Returns the focus to the opener when `panel` unmounts. Call it before any effect that moves the focus. */
export function useOpenerFocus(panel: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const [element, openerPath] = [panel.current, getPath(document.activeElement)];
    return () => {
      const hasFocus = document.activeElement === document.body || element?.contains(document.activeElement);
      // The rest of the page is inert until a modal dialog closes.
      if (element instanceof HTMLDialogElement) element.close();
      if (hasFocus) restoreFocus(openerPath);
    };
  }, []);
}

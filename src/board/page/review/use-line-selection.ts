import type { RefObject } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { isUnmodifiedKey } from '../state/shortcuts.js';

/** Line indexes. `anchor` is where the selection started, and `cursor` is the table's only tab stop. */
interface Selection {
  anchor: number;
  cursor: number;
  /** `tap` shows a button that comments on the selection. */
  source: 'none' | 'drag' | 'tap' | 'keyboard';
}

export interface LineSelection extends Selection {
  first: number;
  last: number;
  tableProps: {
    ref: RefObject<HTMLTableElement | null>;
    onPointerDown(event: PointerEvent): void;
    onPointerOver(event: PointerEvent): void;
    onClick(event: MouseEvent): void;
    onKeyDown(event: KeyboardEvent): void;
  };
  /** Calls `onSelect` with the selected lines. */
  confirm(): void;
  /** Clears the selection, and moves the focus to the line at `index`. */
  focusLine(index: number): void;
}

const KEY_OFFSETS: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -20,
  PageDown: 20,
  Home: -Infinity,
  End: Infinity,
};

const findAncestor = ({ target }: Event, selector: string): Element | null =>
  target instanceof Element ? target.closest(selector) : null;

function getLineIndex(event: Event): number | null {
  const row = findAncestor(event, '[data-line]');
  return row && Number(row.getAttribute('data-line'));
}

/** Selects a range of the rows that have `data-line`: by dragging over their numbers, by two taps, or with the keys. */
export function useLineSelection(lineCount: number, onSelect: (first: number, last: number) => void): LineSelection {
  const [, setRendered] = useState<Selection>();
  // Several pointer events can arrive before the next render.
  const selection = useRef<Selection>({ anchor: 0, cursor: 0, source: 'none' });
  const [table, isMouseClick] = [useRef<HTMLTableElement>(null), useRef(false)];

  function select(cursor: number, source: Selection['source'], extendsRange: boolean): void {
    selection.current = { anchor: extendsRange ? selection.current.anchor : cursor, cursor, source };
    setRendered(selection.current);
  }

  function getRange(): { first: number; last: number } {
    const { anchor, cursor } = selection.current;
    return { first: Math.min(anchor, cursor), last: Math.max(anchor, cursor) };
  }

  function confirm(): void {
    const { first, last } = getRange();
    select(selection.current.cursor, 'none', true);
    onSelect(first, last);
  }

  const focusRow = (index: number): void =>
    table.current?.querySelector<HTMLElement>(`[data-line="${index}"]`)?.focus();

  function onPointerDown(event: PointerEvent): void {
    const index = getLineIndex(event);
    isMouseClick.current = event.pointerType === 'mouse';
    // A mouse still selects text in the code cell.
    if (index === null || !isMouseClick.current || event.button !== 0 || !findAncestor(event, '.line-number')) return;
    event.preventDefault();
    select(index, 'drag', event.shiftKey);
    addEventListener('pointerup', confirm, { once: true });
  }

  function onPointerOver(event: PointerEvent): void {
    const index = getLineIndex(event);
    if (index !== null && selection.current.source === 'drag') select(index, 'drag', true);
  }

  function onClick(event: MouseEvent): void {
    const index = getLineIndex(event);
    if (index !== null && !isMouseClick.current) select(index, 'tap', selection.current.source === 'tap');
    isMouseClick.current = false;
  }

  function onKeyDown(event: KeyboardEvent): void {
    const [index, offset] = [getLineIndex(event), KEY_OFFSETS[event.key]];
    if (index === null || !isUnmodifiedKey(event) || (offset === undefined && event.key !== 'Enter')) return;
    event.preventDefault();
    if (selection.current.source === 'none' || selection.current.cursor !== index) select(index, 'keyboard', false);
    if (offset === undefined) return confirm();
    const cursor = Math.max(0, Math.min(lineCount - 1, index + offset));
    select(cursor, event.shiftKey ? 'keyboard' : 'none', event.shiftKey);
    focusRow(cursor);
  }

  return {
    ...selection.current,
    ...getRange(),
    tableProps: { ref: table, onPointerDown, onPointerOver, onClick, onKeyDown },
    confirm,
    focusLine(index) {
      select(Math.max(0, index), 'none', false);
      focusRow(index);
    },
  };
}

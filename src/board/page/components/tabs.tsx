import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { isUnmodifiedKey } from '../state/shortcuts.js';

interface TabsProps<T> {
  label: string;
  names: readonly T[];
  selected: T;
  onSelect(name: T): void;
  /** The content of the selected tab. */
  children: ComponentChildren;
}

/** Implements the ARIA tabs pattern: one tab stop, with selection by the arrow keys, Home and End. */
export function Tabs<T extends string>({ label, names, selected, onSelect, children }: TabsProps<T>): VNode {
  const id = useId();
  const getTabId = (name: T): string => `${id}-${names.indexOf(name)}`;

  function handleKeyDown(event: KeyboardEvent, index: number): void {
    const targetIndexes: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
    const targetIndex = targetIndexes[event.key];
    const name = targetIndex === undefined ? undefined : names.at(targetIndex % names.length);
    if (!name || !isUnmodifiedKey(event)) return;
    event.preventDefault();
    onSelect(name);
    document.getElementById(getTabId(name))?.focus();
  }

  return (
    <>
      <div class="tabs" role="tablist" aria-label={label}>
        {names.map((name, index) => (
          <button
            key={name}
            id={getTabId(name)}
            type="button"
            role="tab"
            aria-selected={name === selected}
            aria-controls={id}
            tabIndex={name === selected ? 0 : -1}
            onClick={() => onSelect(name)}
            onKeyDown={(event) => handleKeyDown(event, index)}
          >
            {name}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a panel without controls must be reachable by keyboard. */}
      <div id={id} class="tab-panel" role="tabpanel" aria-labelledby={getTabId(selected)} tabIndex={0}>
        {children}
      </div>
    </>
  );
}

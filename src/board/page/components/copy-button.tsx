import type { VNode } from 'preact';
import { showToast } from '../state/commands.js';

/** `label` is the accessible name, for a page with several such buttons. */
export function CopyButton({ text, label }: { text: string; label?: string }): VNode {
  const copyText = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => showToast('Copied.'),
      () => showToast('The browser refused to copy. Select the text and copy it yourself.', 'bad'),
    );
  return (
    <button type="button" aria-label={label} onClick={copyText}>
      Copy
    </button>
  );
}

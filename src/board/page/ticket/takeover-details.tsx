import type { VNode } from 'preact';
import type { RunView } from '../../../domain/run/view.js';
import { formatTakeoverCommand } from '../../../domain/run/view-text.js';
import { CopyButton } from '../components/copy-button.js';

function CopyableEntry({ term, text, label }: { term: string; text: string; label: string }): VNode {
  return (
    <div class="copyable">
      <dt>{term}</dt>
      <dd>
        <code>{text}</code>
        <CopyButton text={text} label={label} />
      </dd>
    </div>
  );
}

/** A takeover needs a terminal, so the board only shows its command. */
export function TakeoverDetails({ state }: { state: RunView }): VNode {
  const command = formatTakeoverCommand(state);
  return (
    <>
      {state.takeover && <CopyableEntry term="Files" text={state.takeover.path} label="Copy the worktree's path" />}
      {command && <CopyableEntry term="By hand" text={command} label="Copy the takeover command" />}
    </>
  );
}

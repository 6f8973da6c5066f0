import type { VNode } from 'preact';
import type { Column } from '../../../domain/board/card.js';
import { Panel } from '../components/panel.js';
import { toLabel } from '../components/primitives.js';
import { ACTION_LABELS } from '../state/commands.js';
import { openPanel } from '../state/route.js';
import { TYPE_HINTS } from './new-ticket.js';

const COLUMN_DESCRIPTIONS: Record<Column, string> = {
  todo: 'Open in the tracker. Queue it to start.',
  queued: 'Being set up, or next in line while picking is on.',
  planning: 'An agent is splitting it into sub-tasks.',
  running: 'Agents are building, each in a worktree of its own.',
  verifying: 'forman runs your checks, and an agent reviews the diff.',
  blocked: 'Paused, failed or asking. Answer it or resume it.',
  review: 'Read its diff and evidence in the Review view, then approve or send feedback.',
  done: 'Merged or approved. forman never merges for you.',
};

const CONCEPT_DESCRIPTIONS = {
  parallel: 'Work starts once its blockers are done and an agent is free. Two tasks that write one file take turns.',
  'fix rounds': 'A failed check or a serious finding goes back to an agent. After a few rounds, you are asked.',
  plans: 'A plan or a goal is a graph of tickets. Each milestone comes back to you as one pull request.',
  assistant: 'It reads the code and the board, and drafts tickets. Nothing is filed until you click.',
};

const SHORTCUT_DESCRIPTIONS = [
  ['n', 'New ticket'],
  ['/', 'Search'],
  ['c', 'Assistant'],
  ['1–5', 'Switch view'],
  [',', 'Settings'],
  ['Esc', 'Close the top panel'],
  ['b', 'Go to the cards'],
  ['←↑↓→', 'Move among them'],
  ['Enter', 'Open the card'],
  ...Object.values(ACTION_LABELS).map(({ key, label }) => [key, label]),
];

function Terms({ title, terms }: { title: string; terms: Record<string, string> }): VNode {
  return (
    <section>
      <h3>{title}</h3>
      <dl class="terms">
        {Object.entries(terms).map(([name, meaning]) => (
          <div key={name}>
            <dt>
              <span class={`chip status is-${name}`}>{toLabel(name)}</span>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Guide(): VNode {
  return (
    <Panel title="Guide" kind="modal" onClose={() => openPanel.set(null)}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be reachable by keyboard. */}
      <div class="body" tabIndex={0}>
        <p>
          Write a ticket and queue it. Agents work it on a branch, away from your checkout, until it waits for your
          review. Use a card's buttons, or drag it, to queue, pause, resume or approve it. Runs go on when you close
          this page.
        </p>
        <Terms title="Columns" terms={COLUMN_DESCRIPTIONS} />
        <Terms title="Types" terms={TYPE_HINTS} />
        <Terms title="How it works" terms={CONCEPT_DESCRIPTIONS} />
        <section>
          <h3>Keys</h3>
          <p class="muted lead">Settings can turn the single-key shortcuts off.</p>
          <ul class="keys">
            {SHORTCUT_DESCRIPTIONS.map(([key, meaning]) => (
              <li key={key}>
                <kbd>{key}</kbd> {meaning}
              </li>
            ))}
          </ul>
        </section>
      </div>
    </Panel>
  );
}

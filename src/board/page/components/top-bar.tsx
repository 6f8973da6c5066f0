import { BookOpen, CircleQuestionMark, Plus, Settings, Sparkles } from 'lucide-preact';
import type { VNode } from 'preact';
import type { WorkspaceView } from '../../../client/board/feed-registry.js';
import { formatUsd } from '../../../domain/text.js';
import { TOKEN } from '../state/http.js';
import { assistantOpen, buildHref, navigate, openPanel } from '../state/route.js';
import { VIEW_LABELS, VIEWS } from '../state/shortcuts.js';
import { IconButton, Swatch } from './primitives.js';

function getEngineState({ summary }: WorkspaceView): { label: string; tone: string } {
  if (!summary.engine.running) return { label: 'Engine off', tone: 'todo' };
  if (summary.pauseReason) return { label: 'Paused', tone: 'blocked' };
  return { label: summary.picking ? 'Picking' : 'Engine on', tone: 'done' };
}

interface TopBarProps {
  workspaces: WorkspaceView[];
  workspace: WorkspaceView | undefined;
  view: string;
  inboxCount: number;
}

export function TopBar({ workspaces, workspace, view, inboxCount }: TopBarProps): VNode {
  return (
    <header class={`top-bar colour-${(workspace?.colour ?? 0) % 6}`}>
      <button type="button" class="skip-link" onClick={() => document.querySelector('main')?.focus()}>
        Skip to content
      </button>
      <span class="brand">
        <img src={`/icon.svg?token=${TOKEN}`} alt="" />
        <span>forman</span>
      </span>
      {workspace && (
        <label class="switcher">
          <Swatch workspace={workspace} />
          <select
            aria-label="Workspace"
            value={workspace.id}
            onChange={(event) => navigate({ workspace: event.currentTarget.value, ticket: '', plan: '', review: '' })}
          >
            {workspaces.map(({ id, name, root }) => (
              <option key={id} value={id} dir="auto">
                {workspaces.some((other) => other.name === name && other.id !== id) ? root : name}
              </option>
            ))}
          </select>
        </label>
      )}
      <nav class="tabs" aria-label="Views">
        {VIEWS.map((name) => (
          <a key={name} href={buildHref({ view: name, ticket: '', review: '' })} aria-current={name === view}>
            {name === 'inbox' ? (
              <span>
                Waiting<span class="label-suffix"> on you</span>
              </span>
            ) : (
              VIEW_LABELS[name]
            )}
            {name === 'inbox' && inboxCount > 0 && <span class="badge">{inboxCount}</span>}
          </a>
        ))}
      </nav>
      {workspace && (
        <span class="engine muted">
          <span class={`dot is-${getEngineState(workspace).tone}`} />
          {getEngineState(workspace).label} ·{' '}
          {formatUsd(workspace.summary.spentTodayUsd, workspace.summary.spentTodayEstimated)} today
        </span>
      )}
      <span class="tools">
        <IconButton icon={Sparkles} label="Assistant" onClick={() => assistantOpen.set(!assistantOpen.get())} />
        <IconButton icon={BookOpen} label="Memory" onClick={() => openPanel.set('memory')} />
        <IconButton icon={CircleQuestionMark} label="Guide" onClick={() => openPanel.set('guide')} />
        <IconButton icon={Settings} label="Settings" onClick={() => openPanel.set('settings')} />
        <button type="button" class="primary" aria-label="New ticket" onClick={() => openPanel.set('new')}>
          <Plus />
          <span>New ticket</span>
        </button>
      </span>
    </header>
  );
}

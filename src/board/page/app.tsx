import type { VNode } from 'preact';
import { useEffect, useLayoutEffect } from 'preact/hooks';
import type { WorkspaceView } from '../../client/board/feed-registry.js';
import { Banners } from './components/banners.js';
import { Confirmation, Toast } from './components/panel.js';
import { TopBar } from './components/top-bar.js';
import { UnsentInput } from './components/unsent-input.js';
import { Assistant } from './panels/assistant.js';
import { Guide } from './panels/guide.js';
import { MemoryPanel } from './panels/memory.js';
import { NewTicket } from './panels/new-ticket.js';
import { Settings } from './panels/settings.js';
import { boardSnapshot } from './state/live-updates.js';
import { assistantOpen, openPanel, route } from './state/route.js';
import { handleShortcut, VIEW_LABELS, VIEWS } from './state/shortcuts.js';
import { useStore } from './state/store.js';
import { Ticket } from './ticket/ticket.js';
import { Board, Skeleton } from './views/board.js';
import { Inbox } from './views/inbox.js';
import { Plans } from './views/plans.js';
import { Review } from './views/review.js';
import { Spending } from './views/spending.js';

/** Ignores the second click of a double click, because another card's button may have moved under the pointer. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest('button'))) return;
  event.preventDefault();
  event.stopPropagation();
}

function formatPageTitle(inboxCount: number, workspace: WorkspaceView | undefined, openTicket: string): string {
  const card = workspace?.cards.find(({ id }) => id === openTicket);
  const parts = [card?.headline, workspace?.name, 'forman'];
  return `${inboxCount > 0 ? `(${inboxCount}) ` : ''}${parts.filter(Boolean).join(' · ')}`;
}

export function App(): VNode {
  const workspaces = useStore(boardSnapshot)?.workspaces ?? [];
  const [currentRoute, activePanel, isAssistantOpen] = [useStore(route), useStore(openPanel), useStore(assistantOpen)];
  const workspace = workspaces.find(({ id }) => id === currentRoute.workspace) ?? workspaces[0];
  const view = VIEWS.find((name) => name === currentRoute.view) ?? 'board';
  const hasOwnHeading = view === 'plans' && Boolean(workspace?.summary.plans.length);
  const inboxCount = workspaces.reduce(
    (sum, { summary: { inbox } }) => sum + inbox.decisions.length + inbox.fyi.length,
    0,
  );

  useLayoutEffect(() => {
    addEventListener('keydown', handleShortcut);
    addEventListener('click', ignoreSecondClick, true);
    return () => {
      removeEventListener('keydown', handleShortcut);
      removeEventListener('click', ignoreSecondClick, true);
    };
  }, []);
  const title = formatPageTitle(inboxCount, workspace, currentRoute.ticket);
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <>
      <TopBar workspaces={workspaces} workspace={workspace} view={view} inboxCount={inboxCount} />
      <Banners workspace={workspace} />
      {!currentRoute.ticket && <UnsentInput />}
      <main key={workspace?.id} tabIndex={-1}>
        {!hasOwnHeading && <h1 class="visually-hidden">{VIEW_LABELS[view]}</h1>}
        {!workspace && <Skeleton />}
        {workspace && view === 'board' && <Board workspace={workspace} />}
        {workspace && view === 'inbox' && <Inbox workspaces={workspaces} />}
        {workspace && view === 'plans' && <Plans workspace={workspace} />}
        {workspace && view === 'spending' && <Spending workspace={workspace} />}
        {workspace && view === 'review' && <Review workspace={workspace} />}
      </main>
      {workspace && isAssistantOpen && <Assistant workspace={workspace} />}
      {workspace && currentRoute.ticket && <Ticket workspace={workspace} id={currentRoute.ticket} />}
      {workspace && activePanel === 'new' && <NewTicket workspace={workspace} />}
      {workspace && activePanel === 'settings' && <Settings workspace={workspace} workspaces={workspaces} />}
      {workspace && activePanel === 'memory' && <MemoryPanel workspace={workspace} />}
      {activePanel === 'guide' && <Guide />}
      <Confirmation />
      {!activePanel && !currentRoute.ticket && <Toast />}
    </>
  );
}

import type { BoardEvent, BoardSnapshot, WorkspaceView } from '../../../client/board/feed-registry.js';
import { UserError } from '../../../domain/errors.js';
import { getJson, TOKEN } from './http.js';
import { collectAnnouncements, showNotifications } from './notifications.js';
import { createStore, useStore } from './store.js';

export const boardSnapshot = createStore<BoardSnapshot | null>(null);
export const connection = createStore<'live' | 'reconnecting' | 'expired'>('live');
/** The sequence number of the last event per ticket id. Detail views refetch when it changes. */
export const ticketVersions = createStore<Record<string, number>>({});

/** Returns the version of the card `ticket`, which an approval sends to show what the user has seen. */
export function useCardVersion(workspace: string, ticket: string): string | undefined {
  const cards = useStore(boardSnapshot)?.workspaces.find(({ id }) => id === workspace)?.cards;
  return cards?.find(({ id }) => id === ticket)?.version;
}

const RETRY_MS = 1500;

let isLeaderTab = false;
/** Events received while a snapshot request is in flight, otherwise null. */
let bufferedEvents: BoardEvent[] | null = null;

function applySnapshot(next: BoardSnapshot): void {
  const announcements = collectAnnouncements(boardSnapshot.get(), next);
  if (isLeaderTab) showNotifications(announcements);
  boardSnapshot.set(next);
}

function applyChange(
  view: WorkspaceView,
  { cards, removed, summary }: NonNullable<BoardEvent['change']>,
): WorkspaceView {
  const byId = new Map([...view.cards, ...cards].map((card) => [card.id, card]));
  for (const id of removed) byId.delete(id);
  return { ...view, cards: [...byId.values()], summary: summary ?? view.summary };
}

async function reloadSnapshot(): Promise<void> {
  if (bufferedEvents) return;
  const missed: BoardEvent[] = [];
  bufferedEvents = missed;
  try {
    applySnapshot(await getJson<BoardSnapshot>('/board'));
    connection.set('live');
  } catch (error) {
    const expired = error instanceof UserError && error.code === 'unauthorized';
    connection.set(expired ? 'expired' : 'reconnecting');
    if (!expired) setTimeout(reloadSnapshot, RETRY_MS);
    return;
  } finally {
    bufferedEvents = null;
  }
  for (const event of missed) handleEvent(event);
}

function handleEvent(event: BoardEvent | 'lost'): void {
  if (event === 'lost') return void (connection.get() === 'live' && reloadSnapshot());
  if (bufferedEvents) return void bufferedEvents.push(event);
  const [snapshot, { seq, change }] = [boardSnapshot.get(), event];
  if (snapshot && seq <= snapshot.seq) return;
  if (!snapshot || !change || seq > snapshot.seq + 1) return void reloadSnapshot();
  applySnapshot({
    seq,
    workspaces: snapshot.workspaces.map((view) => (view.id === change.workspace ? applyChange(view, change) : view)),
  });
  if (change.updatedIds.length > 0)
    ticketVersions.set({ ...ticketVersions.get(), ...Object.fromEntries(change.updatedIds.map((id) => [id, seq])) });
}

/**
 * Browsers allow six connections per host, so one leader tab holds the event stream and broadcasts to the other tabs.
 */
export function subscribeToUpdates(): void {
  const tabs = new BroadcastChannel(TOKEN);
  tabs.onmessage = ({ data }: MessageEvent<BoardEvent | 'lost'>) => handleEvent(data);
  const broadcastEvent = (event: BoardEvent | 'lost'): void => {
    tabs.postMessage(event);
    handleEvent(event);
  };
  void reloadSnapshot();
  void navigator.locks.request(TOKEN, () => {
    isLeaderTab = true;
    const events = new EventSource(`/api/events?token=${TOKEN}`);
    events.onmessage = ({ data }: MessageEvent<string>) => broadcastEvent(JSON.parse(data));
    events.onerror = () => broadcastEvent('lost');
    // Hold the lock until this tab closes. Another tab then becomes the leader.
    return new Promise<never>(() => {});
  });
}

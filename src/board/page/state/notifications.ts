import type { BoardSnapshot } from '../../../client/board/feed-registry.js';
import { formatNotification, shouldNotify } from '../../../domain/decision/notification.js';
import type { InboxEntry } from '../../../domain/run/view.js';
import { preferences } from './preferences.js';
import { navigate } from './route.js';

/** The last review request that was announced, by tag. It is kept while a recheck removes the entry from the inbox. */
const announcedReviews = new Map<string, InboxEntry>();

/** A ticket's later runs reuse decision ids, so a tag includes `askedAt`. */
function indexEntries({ workspaces }: BoardSnapshot): Map<string, InboxEntry> {
  return new Map(
    workspaces.flatMap(({ id, summary: { inbox } }) =>
      [...inbox.decisions, ...inbox.fyi].map((entry) => {
        const tag = `${id}/${entry.id}${entry.kind === 'gate' ? `/${entry.askedAt}` : ''}`;
        return [tag, entry] as const;
      }),
    ),
  );
}

/** Returns the entries of `after` to announce. Every tab calls it, because any tab can become the leader. */
export function collectAnnouncements(before: BoardSnapshot | null, after: BoardSnapshot): [string, InboxEntry][] {
  const known = before && indexEntries(before);
  const entries = [...indexEntries(after)].filter(([tag, entry]) =>
    shouldNotify(entry, announcedReviews.get(tag) ?? known?.get(tag)),
  );
  for (const [tag, entry] of entries) if (entry.kind === 'gate') announcedReviews.set(tag, entry);
  return before ? entries : [];
}

export function showNotifications(entries: [string, InboxEntry][]): void {
  if (!preferences.get().notify || globalThis.Notification?.permission !== 'granted') return;
  for (const [tag, entry] of entries) {
    const { title, message } = formatNotification(entry);
    // A notification that reuses a tag replaces the earlier one without an alert.
    new Notification(title, { body: message, tag: `${tag}/${entry.verdict?.level ?? ''}` }).onclick = () => {
      window.focus();
      navigate({ view: 'inbox', ticket: '' });
    };
  }
}

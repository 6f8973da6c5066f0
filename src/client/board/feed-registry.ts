import { existsSync } from 'node:fs';
import { isCheckoutInPlace } from '../../adapters/storage/checkout-location.js';
import { resolveLedgerOwner } from '../../adapters/storage/spending.js';
import type { Card } from '../../domain/board/card.js';
import { UserError } from '../../domain/errors.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { followCheckoutMove, updateBackup } from '../refresh-workspace.js';
import { type Feed, type FeedChange, openFeed } from './feed.js';
import { EMPTY_SUMMARY, type WorkspaceSummary } from './summary.js';
import {
  addWorkspace,
  listWorkspaces,
  openWorkspaceContext,
  removeWorkspace,
  type WorkspaceEntry,
} from './workspaces.js';

const REFRESH_INTERVAL_MS = 2000;

export interface WorkspaceView extends WorkspaceEntry {
  /** The checkout was deleted, or moved to an unknown location. */
  missing: boolean;
  cards: Card[];
  summary: WorkspaceSummary;
}

export interface BoardSnapshot {
  seq: number;
  workspaces: WorkspaceView[];
}

/** `seq` is consecutive. A listener must reload the snapshot after a gap in `seq` or a null `change`. */
export interface BoardEvent {
  seq: number;
  change: (FeedChange & { workspace: string }) | null;
}

/** The feeds of all listed repositories, shared by every listener. */
export interface FeedRegistry {
  getSnapshot(): BoardSnapshot;
  getFeed(workspace: string): Feed;
  /** Calls `listener` immediately with the current `seq`. Returns a function that unsubscribes. */
  subscribe(listener: (event: BoardEvent) => void): () => void;
  addWorkspace(path: string): Promise<void>;
  removeWorkspace(workspace: string): Promise<void>;
  close(): void;
}

function describeMissingWorkspace({ root, launched }: WorkspaceEntry): string {
  const remedy = launched ? 'start the board there' : 'add its new path in Settings';
  return `${root} is missing: it was moved or deleted. If it was moved, ${remedy}.`;
}

export async function openFeedRegistry(context: ClientContext): Promise<FeedRegistry> {
  const [feeds, openErrors] = [new Map<string, Feed>(), new Map<string, string>()];
  const abortControllers = new Map<string, AbortController>();
  const listeners = new Set<(event: BoardEvent) => void>();
  let entries: WorkspaceEntry[] = [];
  let missingIds = new Set<string>();
  let seq = 0;

  function broadcast(change: BoardEvent['change']): void {
    seq++;
    for (const listener of listeners) listener({ seq, change });
  }

  /** Aborts `Feed.context.signal`, which ends the workspace's assistant. */
  function closeFeed(id: string): void {
    feeds.get(id)?.close();
    feeds.delete(id);
    abortControllers.get(id)?.abort();
    abortControllers.delete(id);
  }

  function isMissing({ id, root, launched }: WorkspaceEntry): boolean {
    const workspace = launched ? context.workspace : feeds.get(id)?.context.workspace;
    return workspace ? !isCheckoutInPlace(workspace) : !existsSync(root);
  }

  async function openWorkspaceFeed({ id, root }: WorkspaceEntry): Promise<void> {
    const repositoryContext = await openWorkspaceContext(context, root);
    await resolveLedgerOwner(repositoryContext.workspace, context.env);
    if (feeds.has(id) || !entries.some((entry) => entry.id === id)) return;
    const abortController = new AbortController();
    const onChange = (change: FeedChange): void => broadcast({ ...change, workspace: id });
    abortControllers.set(id, abortController);
    feeds.set(
      id,
      openFeed({ ...repositoryContext, signal: abortController.signal }, onChange, () => listeners.size > 0),
    );
  }

  async function syncFeeds(): Promise<void> {
    entries = listWorkspaces(context);
    missingIds = new Set(entries.filter(isMissing).map(({ id }) => id));
    for (const id of feeds.keys()) if (missingIds.has(id) || !entries.some((entry) => entry.id === id)) closeFeed(id);
    for (const entry of entries) {
      if (missingIds.has(entry.id)) openErrors.set(entry.id, describeMissingWorkspace(entry));
      else if (!feeds.has(entry.id))
        await openWorkspaceFeed(entry).catch((error: unknown) => openErrors.set(entry.id, toFailure(error).error));
    }
    broadcast(null);
  }

  function toWorkspaceView(entry: WorkspaceEntry): WorkspaceView {
    const feed = feeds.get(entry.id);
    const summary = feed?.getSummary() ?? {
      ...EMPTY_SUMMARY,
      listed: true,
      problems: [openErrors.get(entry.id) ?? 'Opening…'],
    };
    return { ...entry, missing: missingIds.has(entry.id), cards: [...(feed?.cards.values() ?? [])], summary };
  }

  const throwUnknownWorkspace = (id: string): never => {
    throw new UserError('unknown_workspace', openErrors.get(id) ?? 'workspace: there is no workspace with that id.');
  };

  /** Follows checkouts that have moved, disappeared or been removed by another board, and restores or saves each `.forman/`. */
  async function refreshWorkspaces(): Promise<void> {
    await followCheckoutMove(context).catch(() => {});
    const listed = listWorkspaces(context);
    const isCurrent = (entry: WorkspaceEntry, index: number): boolean =>
      entry.id === entries[index]?.id && isMissing(entry) === missingIds.has(entry.id);
    if (listed.length !== entries.length || !listed.every(isCurrent)) await syncFeeds();
    for (const { context } of feeds.values()) if (isCheckoutInPlace(context.workspace)) updateBackup(context);
  }

  await syncFeeds();
  const refreshTimer = setInterval(() => refreshWorkspaces().catch(() => {}), REFRESH_INTERVAL_MS).unref();
  return {
    getSnapshot: () => ({ seq, workspaces: entries.map(toWorkspaceView) }),
    getFeed: (id) => feeds.get(id) ?? throwUnknownWorkspace(id),
    subscribe(listener) {
      listeners.add(listener);
      listener({ seq, change: null });
      return () => listeners.delete(listener);
    },
    async addWorkspace(path) {
      await addWorkspace(context, path);
      await syncFeeds();
    },
    async removeWorkspace(id) {
      const entry = entries.find((candidate) => candidate.id === id) ?? throwUnknownWorkspace(id);
      // The assistant must stop now, and no request may start the engine while the runs are being paused.
      if (!entry.launched) closeFeed(id);
      await removeWorkspace(context, entry).finally(syncFeeds);
    },
    close() {
      clearInterval(refreshTimer);
      for (const feed of feeds.values()) feed.close();
    },
  };
}

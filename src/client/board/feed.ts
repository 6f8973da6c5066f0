import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { getLogPath } from '../../adapters/storage/activity-log.js';
import { getFilingsDirectory } from '../../adapters/storage/filings.js';
import { getPlanRecordsDirectory } from '../../adapters/storage/plans.js';
import { getRunDirectory } from '../../adapters/storage/runs.js';
import { loadVariables } from '../../config/variables.js';
import { type Card, isCardWorking } from '../../domain/board/card.js';
import type { RunView } from '../../domain/run/view.js';
import type { Ticket } from '../../domain/ticket/ticket.js';
import { getExternalTarget } from '../../engine/target.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { getStatus } from '../runs/status.js';
import { createDirectoryWatcher } from '../watch/directory-watcher.js';
import { createUnstartedCards, EMPTY_BACKLOG, fetchBacklog } from './backlog-cache.js';
import { withParents } from './parents.js';
import { getFileVersion, listRunDirectories, type RunCard, readLastActivity, readRunCard } from './run-cards.js';
import { buildWorkspaceSummary, EMPTY_SUMMARY, type WorkspaceSummary } from './summary.js';

export interface FeedChange {
  cards: Card[];
  removed: string[];
  /** Ids of tickets whose run, log or description changed, even if their cards did not. */
  updatedIds: string[];
  summary: WorkspaceSummary | null;
}

/** One repository's cards, updated from its files. It is read-only and does not start the engine. */
export interface Feed {
  context: ClientContext;
  cards: ReadonlyMap<string, Card>;
  getSummary(): WorkspaceSummary;
  findTicket(id: string): Ticket | undefined;
  /** Rereads the files immediately. */
  refresh(): void;
  /** Reloads the backlog from the tracker. Concurrent calls share a request. */
  reloadBacklog(): Promise<void>;
  close(): void;
}

const DEBOUNCE_MS = 25;
/** Polling detects what file events miss: a crashed engine, and file systems without events. */
const POLL_INTERVAL_MS = 1500;

export function openFeed(
  context: ClientContext,
  onChange: (change: FeedChange) => void,
  hasSubscribers: () => boolean,
): Feed {
  const { workspace } = context;
  const [logsDirectory, stubPath] = [
    dirname(getLogPath(workspace, 'any')),
    join(workspace.records, 'linear-stub.json'),
  ];
  const [cards, runs, updatedIds] = [new Map<string, Card>(), new Map<string, RunCard>(), new Set<string>()];
  let [listing, summary, stubVersion] = [EMPTY_BACKLOG, EMPTY_SUMMARY, ''];
  let [hasOnlyLogChanges, closed] = [true, false];
  let unstarted: { inputs: unknown[]; cards: Card[] } = { inputs: [], cards: [] };
  let timer: NodeJS.Timeout | undefined;
  let currentRequest: Promise<void> | undefined;
  let queuedRequest: Promise<void> | undefined;

  const watcher = createDirectoryWatcher((directory, name) => {
    if (directory === listing.ticketsDirectory || join(directory, name) === stubPath) return void reloadBacklog();
    // A `forman push` in another process has created tickets, or is about to.
    if (directory === getFilingsDirectory(workspace)) void reloadBacklog();
    if (directory === logsDirectory) updatedIds.add(basename(name, '.jsonl'));
    else hasOnlyLogChanges = false;
    timer ??= setTimeout(() => (hasOnlyLogChanges ? publish(getUpdatedCards(), [], null) : refresh()), DEBOUNCE_MS);
  });

  const withLastActivity = (card: Card, { engine }: WorkspaceSummary): Card =>
    engine.running && isCardWorking(card)
      ? { ...card, activity: runs.get(card.id)?.card.activity ?? readLastActivity(workspace, card.id) }
      : card;

  /** Most refreshes change neither a run nor the listing. Reusing the cards also spares `publish` their deep comparison. */
  function getUnstartedCards(states: Map<string, RunView>, picking: boolean): Card[] {
    const inputs = [listing, picking, ...states.values()];
    const isCurrent =
      inputs.length === unstarted.inputs.length && inputs.every((input, index) => input === unstarted.inputs[index]);
    if (!isCurrent) unstarted = { inputs, cards: createUnstartedCards(listing, states, picking) };
    return unstarted.cards;
  }

  const getUpdatedCards = (): Card[] =>
    [...updatedIds].flatMap((id) => cards.get(id) ?? []).map((card) => withLastActivity(card, summary));

  function publish(latestCards: Card[], removed: string[], newSummary: WorkspaceSummary | null): void {
    clearTimeout(timer);
    [timer, hasOnlyLogChanges] = [undefined, true];
    const changed = latestCards.filter(
      (card) => card !== cards.get(card.id) && !isDeepStrictEqual(card, cards.get(card.id)),
    );
    for (const card of latestCards) cards.set(card.id, card);
    for (const id of removed) cards.delete(id);
    summary = newSummary ?? summary;
    if (newSummary || changed.length + removed.length + updatedIds.size > 0)
      onChange({ cards: changed, removed, updatedIds: [...updatedIds], summary: newSummary });
    updatedIds.clear();
  }

  function readRuns(): void {
    const ids = new Set(listRunDirectories(workspace));
    // Watch before reading, so that no change is missed. The first read finds the finished runs, which need no watcher.
    const activeDirectories = [...ids]
      .filter((id) => summary !== EMPTY_SUMMARY && runs.get(id)?.state.status !== 'done')
      .map((id) => getRunDirectory(workspace, id));
    const fixedDirectories = [
      workspace.records,
      logsDirectory,
      getFilingsDirectory(workspace),
      getPlanRecordsDirectory(workspace),
      listing.ticketsDirectory,
    ];
    const newlyWatched = watcher.setDirectories([
      ...fixedDirectories.filter((directory) => directory !== null),
      ...activeDirectories,
    ]);
    if (listing.ticketsDirectory && newlyWatched.includes(listing.ticketsDirectory)) void reloadBacklog();
    for (const id of runs.keys()) if (!ids.has(id)) runs.delete(id);
    for (const id of ids) {
      const run = readRunCard(workspace, id, runs.get(id));
      if (run && run !== runs.get(id) && updatedIds.add(id)) runs.set(id, run);
    }
  }

  function refresh(): void {
    if (closed) return;
    try {
      readRuns();
      const states = new Map([...runs].map(([id, { state }]) => [id, state]));
      const next = buildWorkspaceSummary(context, listing, [...states.values()]);
      const all = [
        ...[...runs.values()].map(({ card }) => withLastActivity(card, next)),
        ...getUnstartedCards(states, next.picking),
      ];
      const latestCards = new Map(withParents(workspace, all).map((card) => [card.id, card]));
      const removed = [...cards.keys()].filter((id) => !latestCards.has(id));
      publish([...latestCards.values()], removed, isDeepStrictEqual(next, summary) ? null : next);
    } catch (error) {
      publish([], [], { ...summary, listed: true, problems: [toFailure(error).error] });
    }
  }

  async function loadBacklog(): Promise<void> {
    stubVersion = getFileVersion(stubPath);
    const previousDescriptions = new Map(listing.backlog.tickets.map(({ id, description }) => [id, description]));
    listing = await fetchBacklog(context, listing);
    for (const { id, description } of listing.backlog.tickets)
      if (previousDescriptions.has(id) && previousDescriptions.get(id) !== description) updatedIds.add(id);
    refresh();
    // On a shared server, this writes the files of other hosts' runs.
    if (getExternalTarget(loadVariables(context.env, null).ambient)) await getStatus(context);
  }

  function reloadBacklog(): Promise<void> {
    if (closed) return Promise.resolve();
    if (!currentRequest) {
      currentRequest = loadBacklog()
        .catch(() => {})
        .finally(() => {
          currentRequest = queuedRequest = undefined;
        });
      return currentRequest;
    }
    // The request in flight may predate the caller's change, so queue another.
    queuedRequest ??= currentRequest.then(reloadBacklog);
    return queuedRequest;
  }

  const pollTimer = setInterval(() => {
    if (!hasSubscribers()) return;
    if (
      !currentRequest &&
      (Date.now() - listing.fetchedAt > listing.pollIntervalMs || getFileVersion(stubPath) !== stubVersion)
    )
      void reloadBacklog();
    else refresh();
  }, POLL_INTERVAL_MS);
  refresh();
  void reloadBacklog();
  return {
    ...{ context, cards, refresh, reloadBacklog },
    getSummary: () => summary,
    findTicket: (id) => listing.backlog.tickets.find((ticket) => ticket.id === id),
    close() {
      closed = true;
      clearInterval(pollTimer);
      clearTimeout(timer);
      watcher.setDirectories([]);
    },
  };
}

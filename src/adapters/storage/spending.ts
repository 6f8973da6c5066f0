import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import type { Environment } from '../../config/paths.js';
import { text } from '../../domain/schemas/common.js';
import { publishedSpendingSchema } from '../../domain/schemas/spending.js';
import { DAY_MS, getDay } from '../../domain/spending/day.js';
import {
  HISTORY_DAYS,
  type HostSpending,
  type PublishedSpending,
  selectLatestReports,
  selectTimeZone,
  toHostSpending,
} from '../../domain/spending/host-spending.js';
import type { LedgerRow } from '../../domain/spending/ledger.js';
import {
  type DayBudget,
  type DaySpending,
  type RepositorySpending,
  type SpendingView,
  toDaySpending,
  toSpendingView,
} from '../../domain/spending/view.js';
import { readRecord, writeRecord } from './files.js';
import { listRepositoryDirectories } from './known-checkouts.js';
import { appendLedgerRow, getLastWriteTime, readLedger } from './ledger-files.js';
import { createIdentity, type Identity, readIdentity, type Workspace } from './workspace.js';

// Each clone writes its own ledger. A repository's spending is the sum of that ledger, the ledgers of its other clones
// in this FORMAN_HOME, and the stored reports of the other hosts of a shared server.

const ownerSchema = z.lazy(() => z.object({ repo: text, host: text }));
const reportsSchema = z.lazy(() => z.array(publishedSpendingSchema));

const getLedgerDirectory = (dir: string): string => join(dir, 'spending');
/** Names the repository of a ledger, which still counts after its clone is deleted. */
const getOwnerPath = (dir: string): string => join(getLedgerDirectory(dir), 'owner.json');
const getReportsPath = (dir: string): string => join(getLedgerDirectory(dir), 'hosts.json');

/** By `Workspace.dir`, for clones that have no identity yet. */
const provisionalOwners = new Map<string, Identity>();

const findOwner = (workspace: Workspace): Identity | null =>
  readIdentity(workspace) ??
  provisionalOwners.get(workspace.dir) ??
  readRecord(getOwnerPath(workspace.dir), ownerSchema);

/** Finds the repository of a clone that has not started the engine yet, for the reads below. It writes nothing. */
export async function resolveLedgerOwner(workspace: Workspace, env: Environment): Promise<void> {
  if (findOwner(workspace)) return;
  const { repo } = await createIdentity(workspace, env);
  provisionalOwners.set(workspace.dir, { repo, host: basename(workspace.dir) });
}

export function recordSpending(workspace: Workspace, row: LedgerRow): void {
  appendLedgerRow(getLedgerDirectory(workspace.dir), row);
  const [owner, path] = [findOwner(workspace), getOwnerPath(workspace.dir)];
  if (owner && !isDeepStrictEqual(owner, readRecord(path, ownerSchema))) writeRecord(path, owner);
}

export function readPublishedSpending({ dir }: Workspace): PublishedSpending[] {
  return selectLatestReports(readRecord(getReportsPath(dir), reportsSchema) ?? [], Date.now());
}

/** Keeps the earlier report of a host that `reports` lacks, because an offline host has still spent that. */
export function storePublishedSpending(workspace: Workspace, reports: PublishedSpending[]): void {
  const stored = readPublishedSpending(workspace);
  const latest = selectLatestReports([...stored, ...reports], Date.now());
  if (!isDeepStrictEqual(latest, stored)) writeRecord(getReportsPath(workspace.dir), latest);
}

/** The last `HISTORY_DAYS` days on which this clone spent anything. */
export function readOwnSpending({ dir }: Workspace, host: string): HostSpending {
  return toHostSpending(
    host,
    readLedger(getLedgerDirectory(dir), (days) => days.slice(-HISTORY_DAYS)),
  );
}

function readRepositorySpending(workspace: Workspace, range: 'today' | 'history', now: number): RepositorySpending {
  const owner = findOwner(workspace);
  const ownHost = owner?.host ?? basename(workspace.dir);
  // Files are named in their writer's time zone, so today can begin in a file of two days ago.
  const firstDay = getDay(now - (range === 'today' ? 2 : HISTORY_DAYS) * DAY_MS, null);
  const reports = readPublishedSpending(workspace);
  const timeZone = selectTimeZone(reports, ownHost);
  const today = getDay(now, timeZone);
  const isInRange = (dir: string, day: string): boolean =>
    day >= firstDay &&
    (range === 'history' || day >= today || getDay(getLastWriteTime(getLedgerDirectory(dir), day), timeZone) >= today);
  const readRecentSpending = (dir: string, host: string): HostSpending =>
    toHostSpending(
      host,
      readLedger(getLedgerDirectory(dir), (days) => days.filter((day) => isInRange(dir, day))),
    );
  const localHosts = [
    range === 'today' ? readRecentSpending(workspace.dir, ownHost) : readOwnSpending(workspace, ownHost),
    ...listRepositoryDirectories(workspace.home).flatMap((dir) => {
      const other = dir === workspace.dir ? null : readRecord(getOwnerPath(dir), ownerSchema);
      return other && other.repo === owner?.repo ? [readRecentSpending(dir, other.host)] : [];
    }),
  ];
  const remoteHosts = reports.filter((report) => !localHosts.some(({ host }) => host === report.host));
  return { ownHost, hosts: [...localHosts, ...remoteHosts], timeZone };
}

/** Cheap enough to call for every cost report: it reads the ledgers that were written today, and each row only once. */
export function readDaySpending(workspace: Workspace, budget: DayBudget, now = Date.now()): DaySpending {
  return toDaySpending(readRepositorySpending(workspace, 'today', now), budget, now);
}

export function readSpendingView(workspace: Workspace, budget: DayBudget, now = Date.now()): SpendingView {
  return toSpendingView(readRepositorySpending(workspace, 'history', now), budget, now);
}

export const readUncappedSpending = (workspace: Workspace): DaySpending =>
  readDaySpending(workspace, { dayUsd: Number.POSITIVE_INFINITY, ticketUsd: 0 });

export const getCostToday = (workspace: Workspace): number => readUncappedSpending(workspace).today_usd;

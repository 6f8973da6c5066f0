import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { readOwnSpending, readPublishedSpending, storePublishedSpending } from '../../adapters/storage/spending.js';
import type { Identity, Workspace } from '../../adapters/storage/workspace.js';
import { getDispatcherWorkflowId, SPENDING_MEMO_PREFIX } from '../../domain/dispatch/state.js';
import { publishedSpendingSchema } from '../../domain/schemas/spending.js';
import {
  compactSpending,
  type HostSpending,
  type PublishedSpending,
  selectTimeZone,
} from '../../domain/spending/host-spending.js';
import { spendingSignal } from '../../workflows/messages.js';
import type { TemporalClient } from '../connection.js';
import { listDispatchers } from './dispatchers.js';

// Hosts exchange their spending through the memos of their dispatchers, which can be read while a host is offline.

const TIMEOUT_MS = 4000;

export interface SpendingExchange {
  temporal: TemporalClient;
  workspace: Workspace;
  identity: Identity;
}

/** Stores the reports that the server has. Returns them, and the ids of the running dispatchers. */
export async function fetchSharedSpending({
  temporal,
  workspace,
  identity,
}: SpendingExchange): Promise<{ reports: PublishedSpending[]; dispatcherIds: string[] }> {
  const dispatchers = await temporal.withTimeout(TIMEOUT_MS, () => listDispatchers(temporal, identity.repo));
  const reports = dispatchers
    .flatMap(({ memo }) => Object.entries(memo ?? {}))
    .filter(([key]) => key.startsWith(SPENDING_MEMO_PREFIX))
    .flatMap(([, value]) => z.safeParse(publishedSpendingSchema, value).data ?? []);
  storePublishedSpending(workspace, reports);
  return { reports, dispatcherIds: dispatchers.map(({ workflowId }) => workflowId) };
}

function readOwnReport({ workspace, identity: { host } }: SpendingExchange): HostSpending {
  const timeZone = selectTimeZone(readPublishedSpending(workspace), host);
  return compactSpending(readOwnSpending(workspace, host), timeZone, Date.now());
}

/**
 * Fetches the reports, and publishes this host's unless the server has it. A dispatcher updates its memo only while its
 * worker runs, so a host without a worker passes `all` and relies on the others.
 */
export async function syncSharedSpending(exchange: SpendingExchange, recipients: 'own' | 'all'): Promise<void> {
  const { temporal, identity } = exchange;
  const { reports, dispatcherIds } = await fetchSharedSpending(exchange);
  const spending = readOwnReport(exchange);
  const isPublished = reports.some(({ host, periods, tickets }) =>
    isDeepStrictEqual({ host, periods, tickets }, spending),
  );
  if (isPublished || spending.periods.length === 0) return;
  const report = {
    ...spending,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
    publishedAt: Date.now(),
  };
  const workflowIds = recipients === 'all' ? dispatcherIds : [getDispatcherWorkflowId(identity.repo, identity.host)];
  await Promise.all(
    workflowIds.map((id) =>
      temporal.withTimeout(TIMEOUT_MS, () => temporal.client.workflow.getHandle(id).signal(spendingSignal, report)),
    ),
  );
}

import type { CommonWorkflowOptions } from '@temporalio/common';
import { getRepositoryKey } from '../domain/clone-scope.js';
import { formatRunSummary, getRunWorkflowId, getTaskQueue } from '../domain/run/identifiers.js';
import { getRunStatus } from '../domain/run/selectors.js';
import type { Run } from '../domain/run/state.js';
import { joinParagraphs, truncate } from '../domain/text.js';
import { SEARCH_ATTRIBUTES } from './messages.js';

interface HostOptions {
  taskQueue: string;
  workflowTaskTimeout: '3s';
}

/** Options for every workflow of a host. A workflow task that was lost with its worker is retried after the timeout. */
export function getHostOptions({ repo, host }: { repo: string; host: string }): HostOptions {
  return { taskQueue: getTaskQueue(repo, host), workflowTaskTimeout: '3s' };
}

type RunStartOptions = HostOptions &
  Pick<CommonWorkflowOptions, 'staticSummary' | 'staticDetails' | 'memo' | 'typedSearchAttributes'> & {
    workflowId: string;
    args: [Run];
  };

/** Options that start a ticket workflow, from a client or as the child of a plan. */
export function getRunStartOptions(run: Run): RunStartOptions {
  const { ticket } = run;
  const attributes = [
    [SEARCH_ATTRIBUTES.repo, getRepositoryKey(run.repo)],
    [SEARCH_ATTRIBUTES.ticket, ticket.id],
    [SEARCH_ATTRIBUTES.status, getRunStatus(run)],
  ] as const;
  return {
    ...getHostOptions(run),
    workflowId: getRunWorkflowId(run.repo, ticket.id),
    args: [run],
    staticSummary: formatRunSummary(run),
    staticDetails: truncate(joinParagraphs(ticket.url, ticket.description) || ticket.title, 4000),
    memo: { host: run.host, branch: run.branch, title: ticket.title },
    typedSearchAttributes: run.policy.searchable
      ? attributes.map(([name, value]) => ({ key: { name, type: 'KEYWORD' as const }, value }))
      : [],
  };
}

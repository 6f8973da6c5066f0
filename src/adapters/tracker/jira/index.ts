import { mkdirSync } from 'node:fs';
import { getOpenBlockers } from '../../../domain/dispatch/selection.js';
import { toSingleLine } from '../../../domain/text.js';
import { type Backlog, hasLabel } from '../../../domain/ticket/ticket.js';
import { writeOwnerTasks, writeSignInFailure } from '../../storage/notices.js';
import type { Tracker } from '../tracker.js';
import { createJiraApi } from './api.js';
import { attachFile, listIssueAttachments } from './attachments.js';
import { fetchFilterBacklog } from './backlog.js';
import { clearBacklogCache, getCachedBacklog, withCacheInvalidation } from './cache.js';
import { fetchOwnerComments, postComment } from './comments.js';
import { createIssue } from './create-issue.js';
import { diagnoseJira } from './diagnose.js';
import { IGNORED_RESPONSE } from './http.js';
import { getTicket, lookupTickets } from './issues.js';
import { linkIssues, unblockIssue } from './links.js';
import type { JiraOptions } from './options.js';
import { moveIssue } from './transitions.js';

export function createJiraTracker(options: JiraOptions): Tracker {
  const { dir, jql, doneWhenField, transitions, ownerLabel } = options;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const api = createJiraApi(options, (errorMessage) => {
    writeSignInFailure(options, errorMessage);
    if (errorMessage) clearBacklogCache(dir);
  });

  async function fetchBacklog(reconcileIssues: number[]): Promise<Backlog> {
    const backlog = await fetchFilterBacklog(api, options, reconcileIssues);
    const tasks = backlog.tickets
      .filter((ticket) => hasLabel(ticket, ownerLabel))
      .map((ticket) => ({
        id: ticket.id,
        title: toSingleLine(ticket.title),
        url: ticket.url,
        after: getOpenBlockers(ticket, new Map()).map(({ id }) => id),
      }));
    writeOwnerTasks(options, tasks);
    return backlog;
  }

  return {
    kind: 'jira',
    listBacklog: () =>
      getCachedBacklog(
        options,
        JSON.stringify([api.getCredentialHash(), jql, doneWhenField, transitions.review, ownerLabel]),
        fetchBacklog,
      ),
    get: (id) => getTicket(api, id, options),
    lookup: (tickets, onUnreadable) => lookupTickets(api, tickets, options, onUnreadable),
    listOwnerComments: (...args) => fetchOwnerComments(api, ...args),
    listAttachments: (ticket) => listIssueAttachments(api, ticket),
    attachFile: (ticket, file) => attachFile(api, ticket, file),
    async write(ticket, write, idempotencyKey) {
      if (write.kind === 'move')
        return withCacheInvalidation(dir, [ticket.key], () =>
          moveIssue(api, ticket, write.event, idempotencyKey, options),
        );
      // The cached backlog contains neither forman's comments nor remote links, so these writes do not invalidate it.
      if (write.kind === 'link') {
        // Idempotent: Jira keeps one remote link per `globalId`.
        const body = { globalId: write.url.slice(-255), object: { url: write.url, title: write.title } };
        await api.call(`/issue/${ticket.key}/remotelink`, { method: 'POST', body, responseSchema: IGNORED_RESPONSE });
      } else if (options.comments) await postComment(api, ticket, write.body, idempotencyKey);
      return null;
    },
    create: (ticket, idempotencyKey) =>
      withCacheInvalidation(dir, [], () => createIssue(api, ticket, idempotencyKey, options)),
    relate: (blocker, blocked) =>
      withCacheInvalidation(dir, [blocker.key, blocked.key], () => linkIssues(api, 'Blocks', blocker, blocked)),
    unrelate: (blocker, blocked) =>
      withCacheInvalidation(dir, [blocker.key, blocked.key], () => unblockIssue(api, blocker, blocked)),
    diagnose: () => diagnoseJira(api, options),
  };
}

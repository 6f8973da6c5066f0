import { isFinished } from '../../../domain/ticket/ticket.js';
import type { Tracker } from '../tracker.js';
import { createLinearApi, type LinearConnection } from './api.js';
import { linkUrl } from './attachments.js';
import { fetchUserComments, postComment } from './comments.js';
import { createIssue } from './create-issue.js';
import { diagnoseLinear } from './diagnose.js';
import { fetchAssignedTickets, getTicket, lookupTickets } from './issues.js';
import { moveTicket } from './move.js';
import { createProject, editTicket } from './project.js';
import { relateTickets, unrelateTickets } from './relations.js';
import { restoreReviewState } from './restore-review-state.js';
import { findTargetState, type StateNames } from './states.js';
import { fetchDefaultTeam, listTeams } from './teams.js';
import { fetchApiKeyOwner, fetchUserByName, type User } from './users.js';

export interface LinearOptions extends LinearConnection, StateNames {
  /** The team in which tickets are created. The backlog spans all teams. */
  teamKey?: string;
  /** The assignee whose tickets are run. Defaults to the owner of the API key. */
  user?: string;
  label: string;
}

export interface LinearAccount {
  name: string;
  email: string;
  teams: { key: string; name: string; reviewState: string | null }[];
}

export function createLinearTracker(options: LinearOptions): Tracker {
  const api = createLinearApi(options);
  let cachedUser: User | undefined;

  async function getActingUser(): Promise<User> {
    cachedUser ??= await (options.user ? fetchUserByName(api, options.user) : fetchApiKeyOwner(api));
    return cachedUser;
  }

  async function getUserFilter(): Promise<object> {
    return options.user ? { id: { eq: (await getActingUser()).id } } : { isMe: { eq: true } };
  }

  return {
    kind: 'linear',
    async listBacklog() {
      const tickets = await fetchAssignedTickets(api, await getUserFilter(), options);
      return { tickets: tickets.filter(({ state }) => !isFinished(state)), problems: [] };
    },
    get: (id) => getTicket(api, id, options),
    lookup: (tickets) => lookupTickets(api, tickets, options),
    listOwnerComments: async (tickets, since) => fetchUserComments(api, await getUserFilter(), tickets, since),
    // Imported lazily, because it loads the Markdown parser.
    listAttachments: async (ticket) => (await import('./files.js')).listIssueFiles(api, ticket, options),
    uploadFile: async (file) => (await import('./files.js')).uploadFile(api, file),
    async write(ticket, write, idempotencyKey) {
      if (write.kind === 'move') return moveTicket(api, ticket, write.event, options);
      if (write.kind === 'comment') await postComment(api, ticket, write.body, idempotencyKey);
      else await linkUrl(api, ticket, write.url, write.title);
      return null;
    },
    async create(ticket, idempotencyKey) {
      const [team, user] = await Promise.all([fetchDefaultTeam(api, options.teamKey), getActingUser()]);
      return createIssue(api, ticket, idempotencyKey, { team, assigneeId: user.id, label: options.label.trim() });
    },
    relate: (blocker, blocked, idempotencyKey) => relateTickets(api, blocker, blocked, idempotencyKey),
    unrelate: (blocker, blocked) => unrelateTickets(api, blocker, blocked),
    createProject: async (...project) => createProject(api, await fetchDefaultTeam(api, options.teamKey), ...project),
    edit: (ticket, text) => editTicket(api, ticket, text),
    restoreReviewState: (ticket) => restoreReviewState(api, ticket, options),
    diagnose: () => diagnoseLinear(api, options),
  };
}

/** Fetches the account and its teams, to validate an API key before it is saved. */
export async function describeLinearAccount(connection: LinearConnection): Promise<LinearAccount> {
  const api = createLinearApi(connection);
  const [{ name, email }, teams] = await Promise.all([fetchApiKeyOwner(api), listTeams(api)]);
  return {
    name,
    email,
    teams: teams.map((team) => ({
      key: team.key,
      name: team.name,
      reviewState: findTargetState('review', team.states, {})?.name ?? null,
    })),
  };
}

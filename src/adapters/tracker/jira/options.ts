import type { TicketEvent } from '../../../domain/ticket/tracker-write.js';
import type { OAuthApp } from './oauth.js';

/** Uses `email` and `apiToken` if both are set, otherwise the saved OAuth sign-in. */
export interface JiraConnection extends OAuthApp {
  email?: string;
  apiToken?: string;
  cloudId?: string;
}

export interface JiraOptions extends JiraConnection {
  jql: string;
  project?: string;
  newIssueType: string;
  doneWhenField?: string;
  transitions: Partial<Record<TicketEvent, string>>;
  comments: boolean;
  moves: boolean;
  pollSeconds: number;
  label: string;
  ownerLabel: string;
  /** This clone's private state directory, shared by its commands and its worker. */
  dir: string;
  /** The maximum delay before a new issue appears in search results. */
  searchLagMs?: number;
}

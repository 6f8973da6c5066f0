import type { Role } from '../task/role.js';

/** What an adapter reports about the conversation of its session. */
export interface ConversationState {
  /** The agent program's id for the conversation. */
  id: string;
  /** True if it is a fork of an earlier session's conversation. */
  isContinued: boolean;
  /** True if the program replaced part of it with a summary during this session. */
  isCompacted: boolean;
  /** The size of its latest model request and response, or 0 if that is unknown. */
  contextTokens: number;
}

export interface SessionReference {
  ticket: string;
  /** The key of the ticket's run. */
  key: string;
  session: string;
}

/** The conversation of one session. A later session forks it, so only a takeover changes it afterwards. */
export interface Conversation extends ConversationState, SessionReference {
  /** The journal's id, which changes at a failover. */
  sessionId: string;
  role: Role;
  /** The role of the session that started the conversation cold. */
  firstRole: Role;
  task: string | null;
  /** The agent's name, such as `claude` or `fallback codex`. */
  agent: string;
  /** The agent's account and model. */
  service: string;
  cwd: string;
  /** The worktree in which the user has continued it during a takeover. */
  takeoverPath?: string | undefined;
  scratchDirectory: string;
  parent: SessionReference | null;
  /** `failed` if the agent failed or gave up, so that its conversation would mislead the next attempt. */
  status: 'open' | 'answered' | 'failed';
  /** The commit whose files the agent last saw. */
  commit: string;
  /** True if `commit` contains the session's own changes. */
  isCommitted: boolean;
  /** The files of this session's task and of the tasks before it in the conversation. */
  files: string[];
  /** The digests of the prompt sections that are in effect in the conversation. */
  sectionDigests: string[];
  /** The digest of the house rules that it was sent. */
  rulesDigest: string;
  /** The time of the latest report, in epoch milliseconds. */
  updatedAt: number;
}

import { isReadOnly, type Role } from '../task/role.js';
import type { Task } from '../task/task.js';
import type { Conversation } from './conversation.js';

/** Model services keep a prompt cache for at least this long after a request. */
export const PROMPT_CACHE_TTL_MS = 5 * 60_000;
/** Every request pays for the whole conversation, so above this size a cold start costs less even with a cache. */
export const MAX_CACHED_TOKENS = 100_000;
/** The limit once the cache has expired: about what a cold session pays for before it starts a small change. */
export const MAX_UNCACHED_TOKENS = 30_000;
/** The limit for another ticket's conversation, which must leave room for a whole ticket. */
export const MAX_BLOCKER_TOKENS = 50_000;

export interface ConversationQuery {
  role: Role;
  task?: Pick<Task, 'id' | 'dependsOn' | 'files' | 'goal' | 'notes'> | undefined;
  /** The account and model of the session's agent. */
  service: string;
  now: number;
}

const isBuilder = ({ role }: Conversation): boolean => !isReadOnly(role);

function countRelevantFiles({ files }: Conversation, task: ConversationQuery['task']): number {
  return files.filter((file) => task?.files.includes(file) || task?.goal.includes(file) || task?.notes.includes(file))
    .length;
}

/** Returns the conversations that suit the role, best first. `conversations` is ordered newest first. */
function rankConversations(conversations: Conversation[], { role, task }: ConversationQuery): Conversation[] {
  const selectLatest = (predicate: (conversation: Conversation) => boolean): Conversation[] =>
    conversations.filter(predicate).slice(0, 1);
  // A reviewer must not inherit the builder's view of the code.
  if (isReadOnly(role)) return role === 'plan' || role === 'review' ? selectLatest((each) => each.role === role) : [];

  const builders = conversations.filter(isBuilder);
  const latestByTask = builders.filter((each) => builders.find((other) => other.task === each.task) === each);
  const ownConversation = latestByTask.find((each) => each.task === task?.id);
  if (ownConversation) return [ownConversation];
  if (role !== 'build') return latestByTask.sort((a, b) => countRelevantFiles(b, task) - countRelevantFiles(a, task));
  const planners = selectLatest((each) => each.role === 'plan');
  // A `quick` ticket has no planner, and gets another task when it is edited.
  if (planners.length === 0) return latestByTask;
  return [...latestByTask.filter((each) => each.task && task?.dependsOn.includes(each.task)), ...planners];
}

function canContinue(conversation: Conversation, { service, task, now }: ConversationQuery): boolean {
  const maxTokens = now - conversation.updatedAt < PROMPT_CACHE_TTL_MS ? MAX_CACHED_TOKENS : MAX_UNCACHED_TOKENS;
  // Only its own task gets a builder's uncommitted edits back. A skipped task's are in no worktree.
  const hasMissingEdits = isBuilder(conversation) && !conversation.isCommitted && conversation.task !== task?.id;
  return (
    !hasMissingEdits &&
    conversation.status === 'answered' &&
    conversation.service === service &&
    conversation.contextTokens <= maxTokens
  );
}

/** Returns the latest conversation of each blocker that suits `role`, if it is small enough to carry another ticket. */
function rankBlockerConversations(conversations: Conversation[], role: Role): Conversation[] {
  if (role !== 'plan' && role !== 'build' && role !== 'review') return [];
  const suitable = conversations.filter((each) => (role === 'review' ? each.role === role : isBuilder(each)));
  return suitable.filter(
    (each) =>
      suitable.find((other) => other.ticket === each.ticket) === each && each.contextTokens <= MAX_BLOCKER_TOKENS,
  );
}

const sortEnded = (conversations: Conversation[]): Conversation[] =>
  conversations.filter(({ status }) => status !== 'open').sort((a, b) => b.updatedAt - a.updatedAt);

/**
 * Returns the conversations that a session can continue, best first. If there is none, it starts cold. Those of the
 * `blockers` that the ticket builds on in its plan serve only a session that has no predecessor in its own `run`.
 */
export function listContinuableConversations(
  { run, blockers }: { run: Conversation[]; blockers: Conversation[] },
  query: ConversationQuery,
): Conversation[] {
  const ranked = rankConversations(sortEnded(run), query);
  const candidates = ranked.length > 0 ? ranked : rankBlockerConversations(sortEnded(blockers), query.role);
  return candidates.filter((conversation) => canContinue(conversation, query));
}

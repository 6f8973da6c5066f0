import type { AgentRequest, Continuation } from '../../adapters/agent/agent.js';
import type { ConfiguredAgent } from '../../adapters/agent/agent-factory.js';
import { applyPromptOverrides, readHouseRules } from '../../adapters/agent/prompt-overrides.js';
import { formatSandboxNote } from '../../adapters/agent/run-in-sandbox.js';
import { listTreeChanges } from '../../adapters/git/diff.js';
import {
  findRunsWithSessions,
  listConversations,
  readConversation,
  writeConversation,
} from '../../adapters/storage/conversations.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { computeDigest, type Workspace } from '../../adapters/storage/workspace.js';
import type { Conversation } from '../../domain/conversation/conversation.js';
import { listContinuableConversations } from '../../domain/conversation/select-conversation.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { getRunIdentity } from '../../domain/run/identifiers.js';
import { isMilestone } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import type { Role } from '../../domain/task/role.js';
import type { Task } from '../../domain/task/task.js';
import { joinParagraphs } from '../../domain/text.js';
import { renderContinuationPreface } from '../../prompts/continuation.js';
import { PLAN_AND_WORK_SCHEMA } from '../../prompts/plan-and-work-schema.js';
import { type Prompt, renderPrompt } from '../../prompts/prompt.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';
import type { WorktreeLease } from '../runtime/worktree-lease.js';
import type { Journal } from './journal.js';
import type { SessionRecorder } from './session-recorder.js';

export interface ConversationSession {
  context: ActivityContext;
  input: SessionInput;
  role: Role;
  /** Set for the roles that write. */
  task?: Task | undefined;
  agent: ConfiguredAgent;
  journal: Journal<unknown>;
  /** A directory for the agent's session files. */
  scratchDirectory: string;
  recorder: SessionRecorder;
}

const MAX_RECORDED_FILES = 300;

const computeSectionDigest = (section: string): string => computeDigest(section, 16);

const computeRulesDigest = ({ context }: ConversationSession): string =>
  computeSectionDigest(readHouseRules(context.worker.workspace.root));

/** Returns null if the session's current agent has reported no conversation. */
function readOwnConversation({ context, input, journal }: ConversationSession): Conversation | null {
  const { workspace } = context.worker;
  const conversation = readConversation(workspace, { ...input.run, session: input.session });
  return conversation?.sessionId === journal.entry.sessionId ? conversation : null;
}

/** A failed write must not fail the session. It only makes a later one start cold. */
function saveConversation({ context: { worker } }: ConversationSession, conversation: Conversation): void {
  try {
    writeConversation(worker.workspace, conversation);
  } catch (error) {
    worker.warn(error);
  }
}

export function updateConversation(session: ConversationSession, change: Partial<Conversation>): void {
  const conversation = readOwnConversation(session);
  if (conversation) saveConversation(session, { ...conversation, ...change });
}

/** Marks the conversation of an ended session as failed, unless its agent answered. */
export function closeConversation(session: ConversationSession): void {
  if (readOwnConversation(session)?.status === 'open') updateConversation(session, { status: 'failed' });
}

/** Returns the runs of the same plan that `ticket` builds on: its blockers, or the tickets of a milestone. */
function listPrecedingRuns(workspace: Workspace, { ticket }: SessionInput, run: Run | undefined): Run[] {
  if (!run?.membership) return [];
  if (!isMilestone(run)) return (ticket.blockedBy ?? []).flatMap(({ id }) => readSnapshot(workspace, id) ?? []);
  return findRunsWithSessions(workspace).filter(({ membership }) => membership?.targetMilestone?.ticket === ticket.id);
}

/** Returns the conversations that `session` can continue, best first. */
export function listParentCandidates({ context, input, agent, role, task }: ConversationSession): Conversation[] {
  if (!agent.continuationScope) return [];
  const query = { role, task, service: agent.service, now: Date.now() };
  const { workspace } = context.worker;
  const openRun = findOpenRun(context.worker, input.run);
  const blockers = listPrecedingRuns(workspace, input, openRun).flatMap((each) =>
    listConversations(workspace, getRunIdentity(each)),
  );
  return listContinuableConversations({ run: listConversations(workspace, input.run), blockers }, query);
}

function selectParent(session: ConversationSession, lease: WorktreeLease, isResumed: boolean): Conversation | null {
  const own = isResumed ? readOwnConversation(session) : null;
  if (own) return own.parent && readConversation(session.context.worker.workspace, own.parent);
  // Only the sandbox keeps an agent's commands out of its earlier directory, which other work may now use.
  const canChangeDirectory = session.agent.continuationScope === 'anyDirectory' && lease.sandbox.isConfined;
  // A conversation cannot forget a house rule that the user has since removed.
  const rulesDigest = computeRulesDigest(session);
  const canContinue = (candidate: Conversation): boolean =>
    candidate.rulesDigest === rulesDigest && (canChangeDirectory || candidate.cwd === lease.worktree.path);
  return listParentCandidates(session).find(canContinue) ?? null;
}

/** Returns null if `from` no longer exists. */
async function listChangedPaths({ context }: ConversationSession, from: string, to: string): Promise<string[] | null> {
  const changes = from === to ? [] : await listTreeChanges(context.git, from, to).catch(() => null);
  return (
    changes && [...new Set(changes.flatMap(({ before, after }) => [before, after].flatMap((side) => side?.path ?? [])))]
  );
}

/** Returns the sections that a conversation needs only once, and those of them that `parent` has. */
function listPromptSections(
  { context, input, role, task }: ConversationSession,
  prompt: Prompt,
  parent: Conversation | null,
): { sections: string[]; knownSections: string[] } {
  const { root } = context.worker.workspace;
  const isKnown = (section: string): boolean =>
    parent?.isCompacted === false && parent.sectionDigests.includes(computeSectionDigest(section));
  // The user's template can leave out the default prompt.
  const overrideContext = { role, ticket: input.ticket, subtask: task ?? null, prompt: renderPrompt(prompt) };
  const sentText = applyPromptOverrides(root, overrideContext);
  const rules = readHouseRules(root);
  const sections = [...prompt.instructions, ...prompt.context, rules].flatMap((section) =>
    section && sentText.includes(section) ? [section] : [],
  );
  // House rules override only the instructions that precede them.
  const hasNewInstructions = prompt.instructions.some((section) => section && !isKnown(section));
  const resentSections = [hasNewInstructions && rules, ...(parent?.ticket === input.run.ticket ? [] : prompt.context)];
  const allSections = [...sections, formatSandboxNote(role)];
  const ownAnswers = (prompt.earlierAnswers ?? [])
    .filter(({ source }) => source === (parent?.task ?? parent?.commit))
    .map(({ text }) => text);
  const hasRunHistory = parent?.isCompacted === false && parent.ticket === input.run.ticket;
  return {
    sections: allSections,
    knownSections: [
      ...allSections.filter((section) => isKnown(section) && !resentSections.includes(section)),
      ...(hasRunHistory ? [...(prompt.handover ?? []), ...ownAnswers].flatMap((section) => section || []) : []),
    ],
  };
}

/** Selects the conversation that `session` continues, and returns the request fields that use and record it. */
export async function prepareConversation(
  session: ConversationSession,
  lease: WorktreeLease,
  prompt: Prompt,
  isResumed: boolean,
): Promise<Pick<AgentRequest, 'continuation' | 'conversationSchema' | 'onConversation'>> {
  const { input, agent, role, task, journal, recorder, scratchDirectory } = session;
  const cwd = lease.worktree.path;
  const parent = selectParent(session, lease, isResumed);
  const { sections, knownSections } = listPromptSections(session, prompt, parent);
  const isNewTicket = parent?.ticket !== input.run.ticket;
  const changedPaths = parent && (await listChangedPaths(session, parent.commit, lease.commit));
  // A repeat review's prompt has the diff of the files that it names.
  const diffText = role === 'review' && !isNewTicket ? joinParagraphs(...prompt.request) : '';
  const changedFiles = changedPaths?.filter((path) => !diffText.includes(`\n+++ b/${path}\n`));
  const continuation: Continuation | undefined =
    parent && changedFiles
      ? {
          scratchDirectory: parent.scratchDirectory,
          firstRole: parent.firstRole,
          preface: renderContinuationPreface({ parent, role, isNewTicket, cwd, changedFiles }),
          knownSections,
        }
      : undefined;
  // Only this prompt's sections count: an older one may have been superseded since, and must then be sent again.
  const sectionDigests = sections.map(computeSectionDigest);
  const rulesDigest = computeRulesDigest(session);
  let reportedParent: Conversation | null | undefined;
  return {
    continuation,
    conversationSchema: (continuation?.firstRole ?? role) === 'plan' ? PLAN_AND_WORK_SCHEMA : undefined,
    onConversation(state) {
      const source = state.isContinued ? parent : null;
      if (source !== reportedParent)
        recorder.setContinuedSession(source && `${isNewTicket ? `${source.ticket}/` : ''}${source.session}`);
      reportedParent = source;
      saveConversation(session, {
        ...state,
        ticket: input.run.ticket,
        key: input.run.key,
        session: input.session,
        sessionId: journal.entry.sessionId,
        role,
        firstRole: source?.firstRole ?? role,
        task: task?.id ?? null,
        agent: agent.name,
        service: agent.service,
        cwd,
        scratchDirectory,
        parent: source && { ticket: source.ticket, key: source.key, session: source.session },
        status: 'open',
        commit: lease.commit,
        isCommitted: false,
        files: [...new Set([...(task?.files ?? []), ...(source?.files ?? [])])].slice(0, MAX_RECORDED_FILES),
        sectionDigests,
        rulesDigest,
        updatedAt: Date.now(),
      });
    },
  };
}

import { closeSync } from 'node:fs';
import { join } from 'node:path';
import type { InteractiveCommand } from '../../adapters/agent/agent.js';
import { type ConfiguredAgent, createAgentCandidates } from '../../adapters/agent/agent-factory.js';
import { exposeAttachments } from '../../adapters/agent/run-with-attachments.js';
import { readAttachmentStore } from '../../adapters/attachments/store.js';
import { restorePrivateGitLinks } from '../../adapters/git/private-git-directory.js';
import { openWorktreeSandbox } from '../../adapters/git/worktree-sandbox.js';
import { stopMarkedProcesses } from '../../adapters/process/process-marker.js';
import { buildConfinedEnv } from '../../adapters/sandbox/policy/confined-env.js';
import type { Sandbox } from '../../adapters/sandbox/sandbox.js';
import { listConversations, writeConversation } from '../../adapters/storage/conversations.js';
import { tryAcquireLock } from '../../adapters/storage/file-lock.js';
import { getAttachmentStore } from '../../adapters/storage/sessions.js';
import { getAgentLockPath, getTakeoverDirectory } from '../../adapters/storage/takeovers.js';
import type { Conversation } from '../../domain/conversation/conversation.js';
import { getErrorMessage } from '../../domain/errors.js';
import { isReadOnly } from '../../domain/task/role.js';
import { buildTakeoverInstructions } from '../../prompts/takeover.js';
import type { ClientSession } from '../session.js';
import { type ActiveTakeover, createTakeoverMarker, createTakeoverVariables } from './start-takeover.js';

export interface OpenConversation extends Omit<InteractiveCommand, 'release'> {
  agentName: string;
  isConfined: boolean;
  /** Stops the processes that the program has left. */
  close(): Promise<void>;
}

/** Returns the latest conversation of the task, or without a task that of the run's latest builder. */
function findConversation({ workspace }: ClientSession, { record, task }: ActiveTakeover): Conversation | undefined {
  return listConversations(workspace, record.run)
    .filter((conversation) => (task ? conversation.task === task.id : !isReadOnly(conversation.role)))
    .sort((a, b) => b.updatedAt - a.updatedAt)[0];
}

/** Prefers the model that the conversation used, which may be the one for retries. */
async function findAgent(
  { config, workspace }: ClientSession,
  { run }: ActiveTakeover,
  { role, service, agent: name }: Conversation,
): Promise<ConfiguredAgent | undefined> {
  const candidates = await Promise.all(
    [1, 2].map((attempt) => createAgentCandidates({ role, ticket: run.ticket }, attempt, config, workspace.root)),
  );
  const agents = candidates.flatMap(({ primary, fallback }) => (fallback ? [primary, fallback] : [primary]));
  return agents.find((agent) => agent.service === service) ?? agents.find((agent) => agent.name === name);
}

/** Prepares the agent's interactive program on the task's conversation. Returns the reason if that is not possible. */
export async function openConversation(
  session: ClientSession,
  takeover: ActiveTakeover,
): Promise<OpenConversation | string> {
  const { workspace, config, git } = session;
  const { run, worktree } = takeover.record;
  const conversation = findConversation(session, takeover);
  if (!conversation) return 'There is no agent conversation to open.';
  const agent = await findAgent(session, takeover, conversation);
  if (!agent) return `The conversation is with ${conversation.agent}, which the settings no longer name.`;
  if (!agent.openInteractive) return `forman cannot open a conversation of ${agent.name} in a terminal.`;
  const directory = getTakeoverDirectory(workspace, run);
  const lock = tryAcquireLock(getAgentLockPath(directory));
  if (lock === null) return 'The conversation is open in another terminal.';

  const marker = createTakeoverMarker();
  const variables = createTakeoverVariables(session, takeover.run, marker);
  const worktreeSandbox = await openWorktreeSandbox(git, worktree, { config, workspace, isGitDirectoryReadOnly: true });
  const attachments = readAttachmentStore(getAttachmentStore(workspace, run));
  const sandbox: Sandbox = attachments ? exposeAttachments(worktreeSandbox, attachments) : worktreeSandbox;
  const closeSandbox = async (command?: InteractiveCommand): Promise<void> => {
    await stopMarkedProcesses(marker);
    // The user's git follows a submodule's `.git` file, which a confined command can rewrite.
    restorePrivateGitLinks(worktree);
    command?.release();
    await sandbox.close().finally(() => closeSync(lock));
  };
  try {
    // The next session must be told that it has left this worktree. The user may also compact the conversation.
    writeConversation(workspace, { ...conversation, takeoverPath: worktree.path, isCompacted: true });
    const command = await agent.openInteractive({
      role: conversation.role,
      cwd: worktree.path,
      env: { ...buildConfinedEnv(config, agent), ...variables, PWD: worktree.path },
      hostEnv: config.ambient,
      sandbox,
      attachments,
      scratchDirectory: join(directory, 'agent'),
      conversation,
      instructions: buildTakeoverInstructions(conversation.cwd, worktree.path),
    });
    return { ...command, agentName: agent.name, isConfined: sandbox.isConfined, close: () => closeSandbox(command) };
  } catch (error) {
    await closeSandbox();
    return `The conversation cannot be opened: ${session.redact(getErrorMessage(error))}`;
  }
}

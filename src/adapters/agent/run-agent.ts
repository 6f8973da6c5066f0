import { isReadOnly } from '../../domain/task/role.js';
import { joinParagraphs } from '../../domain/text.js';
import type { Agent, AgentOutcome, AgentRequest } from './agent.js';
import { applyPromptOverrides } from './prompt-overrides.js';
import { formatSandboxNote } from './run-in-sandbox.js';
import { runWithAttachments } from './run-with-attachments.js';
import { type WorktreeBaseline, watchForChanges } from './worktree-changes.js';

const MAX_LISTED_PATHS = 5;

export interface AgentWorktree extends WorktreeBaseline {
  /** The user's checkout. */
  root: string;
  /** Called with the `paths` that a read-only role changed, so that the caller can discard the changes. */
  onReadOnlyViolation?(paths: string[]): void;
}

/**
 * Runs `agent` with the prompt overrides applied. Without a sandbox, fails the session if a read-only role changed the worktree. Every
 * agent session must go through this function.
 */
export async function runAgent(agent: Agent, request: AgentRequest, worktree: AgentWorktree): Promise<AgentOutcome> {
  const { isConfined } = request.sandbox;
  const canRunCommands = !(isReadOnly(request.role) && agent.enforcesReadOnly);
  const needsChangeCheck = isReadOnly(request.role) && canRunCommands && !isConfined;
  const listChanges = needsChangeCheck ? await watchForChanges(request, worktree) : null;
  const prompt = joinParagraphs(request.prompt, isConfined && canRunCommands && formatSandboxNote(request.role));
  const overriddenPrompt = applyPromptOverrides(worktree.root, { ...request, prompt });
  const { feedbackSection = '' } = request;
  const outcome = await runWithAttachments(agent, {
    ...request,
    prompt: overriddenPrompt.includes(feedbackSection)
      ? overriddenPrompt
      : joinParagraphs(overriddenPrompt, feedbackSection),
  });
  const changedPaths = (await listChanges?.()) ?? [];
  if (changedPaths.length === 0) return outcome;
  worktree.onReadOnlyViolation?.(changedPaths);
  if (outcome.kind !== 'answered') return outcome;
  const overflowSuffix =
    changedPaths.length > MAX_LISTED_PATHS ? ` and ${changedPaths.length - MAX_LISTED_PATHS} more` : '';
  const reason = `The ${request.role} role may only read, but the agent changed ${changedPaths.slice(0, MAX_LISTED_PATHS).join(', ')}${overflowSuffix}. Its answer and its changes were discarded.`;
  return { kind: 'failed', reason };
}

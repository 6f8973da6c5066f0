import type { Options, Settings } from '@anthropic-ai/claude-agent-sdk';
import { isReadOnly } from '../../../domain/task/role.js';
import type { AgentRequest } from '../agent.js';
import { createAnswerHooks } from './answer-hook.js';
import { readRepositoryInstructions } from './instructions.js';
import { buildPermissionSettings, type PermissionRequest } from './permissions.js';
import type { ClaudeSignIn } from './sign-in.js';

const READ_ONLY_TOOLS = ['Read', 'Grep', 'Glob'];
export const READ_WRITE_TOOLS = [...READ_ONLY_TOOLS, 'Edit', 'Write', 'NotebookEdit', 'Bash'];

export const WORKTREE_VARIABLES = {
  // A worktree's path is reused by the next task, which must not inherit notes kept under it.
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  // Claude's own processes must not run in a directory that a command chose.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
};

export function buildClaudeSettings(request: PermissionRequest, signInSettings: ClaudeSignIn['settings']): Settings {
  return {
    ...signInSettings,
    disableAllHooks: true,
    includeGitInstructions: false,
    permissions: buildPermissionSettings(request),
    sandbox: { enabled: false },
  };
}

/** Every request pays for each tool's definition, so a repository without notebooks gets no tool for them. */
export async function selectTools({ role, listTrackedPaths }: AgentRequest): Promise<string[]> {
  if (isReadOnly(role)) return READ_ONLY_TOOLS;
  const hasNotebooks = (await listTrackedPaths?.())?.some((path) => path.endsWith('.ipynb')) ?? true;
  return READ_WRITE_TOOLS.filter((tool) => hasNotebooks || tool !== 'NotebookEdit');
}

/** Builds the SDK options, except for the tools, the model, the conversation id and the process spawner. */
export function buildSessionOptions(request: AgentRequest, { env, settings }: ClaudeSignIn): Options {
  const { cwd, maxTurns, budgetUsd } = request;
  const readOnly = isReadOnly(request.role);
  // Claude rejects a schema whose `$schema` is not draft 7.
  const { $schema: _draft, ...schema } = request.conversationSchema ?? request.schema;

  return {
    cwd,
    env: { ...env, ...WORKTREE_VARIABLES, CLAUDE_CODE_STARTUP_FAILURE_RESULTS: '1' },
    systemPrompt: {
      type: 'preset',
      preset: 'claude_code',
      append: readRepositoryInstructions(cwd),
    },
    // Ticket text is untrusted: do not expand `@file` or run `/command`.
    verbatimPrompts: true,
    // Project settings could run commands, redirect the API key and override the restrictions below.
    settingSources: [],
    // Otherwise Claude treats the user's checkout as the project.
    projectConfigRoot: cwd,
    strictMcpConfig: true,
    settingsDelivery: 'initialize',
    settings: buildClaudeSettings(request, settings),
    allowedTools: readOnly ? [] : ['Bash'],
    permissionMode: readOnly ? 'dontAsk' : 'acceptEdits',
    permissionPrompts: 'none',
    hooks: createAnswerHooks(request),
    outputFormat: { type: 'json_schema', schema },
    // Partial messages reset the idle timeout, and `message_stop` triggers a cost update.
    includePartialMessages: true,
    maxTurns: Number.isFinite(maxTurns) ? maxTurns : undefined,
    maxBudgetUsd: Number.isFinite(budgetUsd) ? budgetUsd : undefined,
  };
}

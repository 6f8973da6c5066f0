import { join } from 'node:path';
import type { Settings } from '@anthropic-ai/claude-agent-sdk';
import { resolveRealPath } from '../../sandbox/paths.js';
import type { AgentRequest } from '../agent.js';
import { getClaudeConfigDirectory } from './sign-in.js';

export type PermissionRequest = Pick<AgentRequest, 'cwd' | 'env' | 'attachments'>;

/** Entries of Claude's own directory that hold credentials or the data of other sessions. */
const PRIVATE_ENTRIES = ['.credentials.json', 'settings.json', 'agent-memory', 'plans', 'tasks', 'teams'];

/**
 * Restricts the file tools, which run outside the sandbox. A path that resolves outside the worktree needs a prompt,
 * which is denied. These rules cover the worktree's `.git` and the paths that Claude exempts from the prompt.
 */
export function buildPermissionSettings({ cwd, env, attachments }: PermissionRequest): Settings['permissions'] {
  const directory = getClaudeConfigDirectory(env);
  const ownRules = directory
    ? [
        ...buildPathRules('Edit', directory),
        // Claude may read the project directory of its cwd, which has the transcripts of the worktree's other tickets.
        `Read(${escapePath(join(directory, 'projects'))}/**/*.jsonl)`,
        ...PRIVATE_ENTRIES.flatMap((name) => buildPathRules('Read', join(directory, name))),
      ]
    : [];
  const deny = [...buildPathRules('Edit', join(cwd, '.git')), ...ownRules];
  return { deny, ...(attachments && { allow: buildPathRules('Read', attachments.directory) }) };
}

/** Rules use gitignore patterns, in which `//` starts an absolute path. */
const escapePath = (path: string): string => `/${resolveRealPath(path).replace(/[\\*?[\]]/g, '\\$&')}`;

function buildPathRules(tool: 'Read' | 'Edit', path: string): string[] {
  const pattern = escapePath(path);
  return [`${tool}(${pattern})`, `${tool}(${pattern}/**)`];
}

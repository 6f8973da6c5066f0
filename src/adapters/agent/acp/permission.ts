import { resolve } from 'node:path';
import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { isReadOnly } from '../../../domain/task/role.js';
import { isWithinDirectory } from '../../sandbox/paths.js';
import type { AgentRequest } from '../agent.js';

const READ_TOOL_KINDS = ['read', 'search', 'think'];
const EDIT_TOOL_KINDS = ['edit', 'delete', 'move'];

/** In the sandbox, a role that may write needs no check here. Without it, edits are limited to the worktree. */
export function isToolCallAllowed({ kind, locations, content }: ToolCallUpdate, request: AgentRequest): boolean {
  const { cwd, sandbox, role } = request;
  if (isReadOnly(role)) return READ_TOOL_KINDS.includes(kind ?? 'other');
  if (sandbox.isConfined || !EDIT_TOOL_KINDS.includes(kind ?? 'other')) return true;
  return [...(locations ?? []), ...(content ?? []).filter((item) => item.type === 'diff')]
    .map(({ path }) => resolve(cwd, path))
    .every((path) => isWithinDirectory(cwd, path) && !isWithinDirectory(resolve(cwd, '.git'), path));
}

/** Never selects an "always" option, which the program would save in the user's own settings. */
export function buildPermissionResponse(
  { options }: RequestPermissionRequest,
  isGranted: boolean,
): RequestPermissionResponse {
  const option = options.find(({ kind }) => kind === (isGranted ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

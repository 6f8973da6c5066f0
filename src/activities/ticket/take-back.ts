import type { AgentOutcome } from '../../adapters/agent/agent.js';
import { collectHandBack } from '../../adapters/takeover/hand-back.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { HandBack, HandBackRequest } from '../../domain/run/takeover.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** Takes the place of an agent's answer for a task that only commits the user's changes. */
export const USER_CHANGES_OUTCOME: AgentOutcome = {
  kind: 'answered',
  answer: { status: 'done', summary: 'The developer made these changes in a takeover.' },
};

/** Stores what the user left in the takeover worktree under the run's refs. */
export async function takeBackUserWork(
  { git, worker, config, secrets, redact }: ActivityContext,
  run: RunIdentity,
  request: HandBackRequest,
): Promise<HandBack> {
  const rules = { maxBytes: config.settings.limits.fileMegabytes * 2 ** 20, secrets: secrets.reload() };
  const handBack = await collectHandBack(git, worker.workspace, run, request, rules);
  return { ...handBack, paths: handBack.paths.map(redact) };
}

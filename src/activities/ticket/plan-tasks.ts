import { getRunHead, readRunRefs } from '../../adapters/git/refs.js';
import type { PlanResult, SessionReport } from '../../domain/task/session-outcome.js';
import { buildPlanPrompt, planAnswerFormat, replanAnswerFormat } from '../../prompts/plan.js';
import { queryAgent } from '../agent-session/query-agent.js';
import type { AttemptInput } from '../agent-session/retry.js';
import { createLeaseRequest, withAgentSession } from '../agent-session/session.js';
import { loadTicketKnowledge } from '../memory/session-knowledge.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { withWorktreeLease } from '../runtime/worktree-lease.js';
import type { PlanInput } from '../types.js';
import { resolveRunChecks } from './resolve-run-checks.js';

export function planTasks(
  context: ActivityContext,
  input: AttemptInput<PlanInput>,
): Promise<SessionReport<PlanResult>> {
  return withAgentSession<PlanResult>(context, input, { role: 'plan', source: 'plan' }, async (session) => {
    const refs = await readRunRefs(context.git, input.run);
    const prompt = buildPlanPrompt({
      ...input,
      ...(await loadTicketKnowledge(context, input)),
      checks: await resolveRunChecks(context, refs),
    });
    const format = input.finishedWork.length > 0 ? replanAnswerFormat : planAnswerFormat;
    const answer = await withWorktreeLease(context, createLeaseRequest(session, getRunHead(refs)), (lease) =>
      queryAgent(session, lease, { prompt, format, subtask: null }),
    );
    return answer.kind === 'answered' ? answer.value : answer;
  });
}

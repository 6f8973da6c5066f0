import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getRunHead, readRunRefs } from '../../adapters/git/refs.js';
import { toRelativePath } from '../../adapters/storage/backup/paths.js';
import { assertNoUnsafeSymlink } from '../../adapters/storage/backup/symlinks.js';
import { syncBackup } from '../../adapters/storage/backup/sync-backup.js';
import { writePlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { getGoalsDirectory } from '../../adapters/storage/plan-files/plan-location.js';
import { computeDigest } from '../../adapters/storage/workspace.js';
import { describeValidationError, PLAN_FILE, type PlanTicket, toSlug } from '../../domain/plan/plan.js';
import { validatePlan } from '../../domain/plan/validate.js';
import type { GoalSplit, ProposedSplit } from '../../domain/run/step-results.js';
import type { SessionOutcome, SessionReport } from '../../domain/task/session-outcome.js';
import { joinParagraphs } from '../../domain/text.js';
import { TICKET_TYPES } from '../../domain/ticket/ticket.js';
import { buildGoalPrompt, GOAL_MILESTONE, goalAnswerFormat } from '../../prompts/architect.js';
import { queryAgent } from '../agent-session/query-agent.js';
import type { AttemptInput } from '../agent-session/retry.js';
import { type AgentSession, createLeaseRequest, withAgentSession } from '../agent-session/session.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { withWorktreeLease } from '../runtime/worktree-lease.js';
import type { SplitInput } from '../types.js';

type SplitResult = GoalSplit | ProposedSplit;

async function obtainTickets(
  session: AgentSession,
  input: AttemptInput<SplitInput>,
): Promise<SessionOutcome<{ kind: 'answered'; value: PlanTicket[] }>> {
  if (input.approvedTickets) return { kind: 'answered', value: input.approvedTickets };
  const { context } = session;
  const { maxPoints } = context.config.settings;
  const head = getRunHead(await readRunRefs(context.git, input.run));
  const query = { prompt: buildGoalPrompt({ ...input, maxPoints }), format: goalAnswerFormat, subtask: null };
  return withWorktreeLease(context, createLeaseRequest(session, head), (lease) => queryAgent(session, lease, query));
}

/**
 * Runs an architect session and writes the goal's plan files, or with `input.needsApproval` returns its tickets. Skips
 * the agent if the files already exist.
 */
export function splitGoal(
  context: ActivityContext,
  input: AttemptInput<SplitInput>,
): Promise<SessionReport<SplitResult>> {
  const { ticket, run } = input;
  const { maxPoints } = context.config.settings;
  const slug = `${toSlug(ticket.id).slice(0, 30)}-${computeDigest(run.key, 4)}`;
  const dir = join(getGoalsDirectory(context.worker), slug);
  const result: GoalSplit = { kind: 'split', slug, milestone: GOAL_MILESTONE };
  return withAgentSession<SplitResult>(context, input, { role: 'architect', source: 'architect' }, async (session) => {
    if (existsSync(join(dir, PLAN_FILE))) return result;
    const answer = await obtainTickets(session, input);
    if (answer.kind !== 'answered') return answer;
    // Child tickets inherit the labels, so that agent routes that match the goal also match them.
    const labels = ticket.labels.filter((label) => !TICKET_TYPES.some((type) => type === label.toLowerCase()));
    const tickets = answer.value.map((child) => ({
      ...child,
      labels,
      description: joinParagraphs(`Part of ${ticket.id}.`, child.description),
    }));
    const doneWhen = [`All that ${ticket.id} asks is done.`];
    const milestones = [{ id: GOAL_MILESTONE, title: ticket.title, adds: '', doneWhen, explore: false }];
    const plan = {
      slug,
      title: ticket.title,
      prd: ticket.description,
      budgetUsd: null,
      milestones,
      tickets,
    };
    const validationErrors = validatePlan(plan, maxPoints);
    if (validationErrors.length > 0)
      return { kind: 'failed', reason: validationErrors.map(describeValidationError).join('\n') };
    if (input.needsApproval) return { kind: 'splitProposed', tickets: answer.value };
    assertNoUnsafeSymlink(context.worker.workspace, toRelativePath(context.worker.workspace, dir));
    writePlanFiles(dir, plan);
    syncBackup(context.worker.workspace);
    return result;
  });
}

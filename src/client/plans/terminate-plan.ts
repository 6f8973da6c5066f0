import { projectPlan } from '../../adapters/storage/project-plan.js';
import { UserError } from '../../domain/errors.js';
import type { PlanEvent } from '../../domain/plan/events.js';
import { reducePlan } from '../../domain/plan/reducer.js';
import { getPlanWorkflowId, type PlanState } from '../../domain/plan/state.js';
import { ignoreWorkflowNotFound } from '../../engine/workflows/lookup.js';
import { sendRunCommand } from '../runs/send-command.js';
import { connectWithoutWorker } from '../runs/terminate-run.js';
import type { ClientSession } from '../session.js';

const applyEvents = (plan: PlanState, ...events: PlanEvent[]): PlanState =>
  events.reduce((current, event) => reducePlan(current, event, new Date().toISOString()), plan);

function ignoreClosedRun(error: unknown): void {
  if (!(error instanceof UserError && error.code === 'no_run')) throw error;
}

/** Terminates a plan's workflow that cannot process a cancellation, and cancels the plan's runs from this process. */
export async function terminatePlan(session: ClientSession, plan: PlanState): Promise<void> {
  const { client, withTimeout } = await connectWithoutWorker(session);
  const handle = client.workflow.getHandle(getPlanWorkflowId(plan.repo, plan.slug));
  await withTimeout(15_000, () => handle.terminate('Cancelled')).catch(ignoreWorkflowNotFound);
  const cancelled = applyEvents(
    plan,
    { kind: 'command', command: { kind: 'cancel' } },
    { kind: 'iterationEnded', error: null },
  );
  const tickets = cancelled.pendingCommands.filter(({ kind }) => kind === 'cancel').map(({ run }) => run);
  await Promise.all(
    tickets.map((ticket) =>
      sendRunCommand(session, { ticket, command: { kind: 'cancel' }, requestId: plan.key }).catch(ignoreClosedRun),
    ),
  );
  projectPlan(session.workspace, applyEvents(cancelled, { kind: 'memberCommandsSent' }), plan);
}

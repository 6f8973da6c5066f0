import { condition, getExternalWorkflowHandle } from '@temporalio/workflow';
import { toMemberReport } from '../../domain/plan/member-report.js';
import { getPlanWorkflowId } from '../../domain/plan/state.js';
import { getRunStatus } from '../../domain/run/selectors.js';
import { memberReportSignal } from '../messages.js';
import type { WorkflowContext } from './context.js';

/** Signals the run's plan whenever its report changes. One signal is in flight at a time, so they arrive in order. */
export async function reportToPlan(context: WorkflowContext, isStopping: () => boolean): Promise<void> {
  const serializeReport = (): string =>
    context.run.membership ? JSON.stringify({ ...toMemberReport(context.run), revision: 0 }) : '';
  // The plan already knows the initial state of a run that it has just started.
  let lastReport = getRunStatus(context.run) === 'pulled' ? serializeReport() : '';
  for (;;) {
    await condition(() => isStopping() || serializeReport() !== lastReport);
    if (serializeReport() === lastReport && isStopping()) return;
    lastReport = serializeReport();
    const { run } = context;
    if (!run.membership) continue;
    // If the signal fails, the plan reads the same report at its next poll.
    await getExternalWorkflowHandle(getPlanWorkflowId(run.repo, run.membership.slug))
      .signal(memberReportSignal, toMemberReport(run))
      .catch(() => {});
  }
}

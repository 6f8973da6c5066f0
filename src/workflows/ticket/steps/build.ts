import { CancellationScope, condition, isCancellation, workflowInfo } from '@temporalio/workflow';
import { getSiblingTasks } from '../../../domain/run/activity-inputs.js';
import { selectTasksToStart } from '../../../domain/run/next-step.js';
import type { TaskResult } from '../../../domain/task/session-outcome.js';
import type { Task } from '../../../domain/task/task.js';
import { callActivity, describeActivityFailure } from '../../call-activity.js';
import type { WorkflowContext } from '../context.js';
import { runAgentSession } from './agent-session.js';

/** Temporal terminates a workflow at 50 MB of history, so the step ends early and the workflow continues as new. */
const MAX_HISTORY_BYTES = 20_000_000;

function isHistoryFull(): boolean {
  const { historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested && historySize > MAX_HISTORY_BYTES;
}

async function runTask(context: WorkflowContext, task: Task): Promise<void> {
  const summary = `${task.id}${task.conflicts > 0 ? ' (resolve)' : ''}: ${task.goal}`;
  try {
    await runAgentSession<TaskResult>(
      context,
      task.id,
      (input) => callActivity('runTask', summary, { ...input, task, siblings: getSiblingTasks(context.run, task) }),
      (result) => context.dispatch({ kind: 'taskFinished', taskId: task.id, result }),
    );
  } catch (failure) {
    const error = isCancellation(failure) ? null : describeActivityFailure(failure);
    context.dispatch({ kind: 'taskInterrupted', taskId: task.id, error });
  }
}

/** Starts each task as soon as it can start. Returns when no task is running and none can start. */
export async function buildTasks(context: WorkflowContext): Promise<void> {
  const scope = CancellationScope.current();
  const taskScopes = new Map<string, CancellationScope>();
  let runningCount = 0;
  for (;;) {
    for (const { id, isSkipped } of context.run.tasks) if (isSkipped) taskScopes.get(id)?.cancel();
    const tasks = scope.consideredCancelled || isHistoryFull() ? [] : selectTasksToStart(context.run);
    context.dispatch({ kind: 'tasksStarted', taskIds: tasks.map(({ id }) => id) });
    for (const task of tasks) {
      runningCount++;
      const taskScope = new CancellationScope();
      taskScopes.set(task.id, taskScope);
      void taskScope.run(() => runTask(context, task)).then(() => runningCount--);
    }
    if (runningCount === 0) return;
    const [revision, previousCount] = [context.run.revision, runningCount];
    // After a cancellation, the running sessions still have to save their work and report their cost.
    await CancellationScope.nonCancellable(() =>
      condition(() => context.run.revision !== revision || runningCount !== previousCount),
    );
  }
}

import { condition } from '@temporalio/workflow';
import { getNextDeadline } from '../../domain/run/selectors.js';
import { sleepUntil } from '../timers.js';
import type { WorkflowContext } from './context.js';

/** Answers each question with its recommended option when its deadline passes. */
export async function answerAtDeadlines(context: WorkflowContext, isStopping: () => boolean): Promise<void> {
  for (;;) {
    await condition(() => isStopping() || getNextDeadline(context.run) !== undefined);
    if (isStopping()) return;
    const decision = getNextDeadline(context.run);
    if (!decision?.deadline) continue;
    const isObsolete = (): boolean => isStopping() || getNextDeadline(context.run)?.id !== decision.id;
    if (!(await sleepUntil(decision.deadline, isObsolete)))
      context.dispatch({ kind: 'deadlinePassed', decisionId: decision.id });
  }
}

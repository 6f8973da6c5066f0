import { findRunView } from '../../adapters/storage/find-run-view.js';
import type { Receipt } from '../../domain/decision/receipt.js';
import { UserError } from '../../domain/errors.js';
import { describeRevokedSkip } from '../../domain/run/skip.js';
import type { TaskView } from '../../domain/run/task-view.js';
import type { RunView } from '../../domain/run/view.js';
import { toSingleLine } from '../../domain/text.js';
import type { ClientContext } from '../context.js';
import { callOperation } from '../rpc/client.js';
import { createRequestId } from '../rpc/request-id.js';
import { followRun } from '../watch/follow-run.js';

/** The command has taken effect in the run by then, even if the agent has not stopped. */
const STOP_TIMEOUT_MS = 20_000;

/** Skips the sub-task `id`, and waits for its session to stop. Throws if its commit reached the branch first. */
export async function skipTask(context: ClientContext, id: string): Promise<RunView & { receipt?: Receipt }> {
  const task = id.trim();
  const ticket = task.slice(0, Math.max(0, task.lastIndexOf('.')));
  if (!ticket || findRunView(context.workspace, task))
    throw new UserError(
      'bad_input',
      `“${toSingleLine(task, 80)}” is not the id of a sub-task, such as T-1.02. \`forman status ID\` lists a ticket's sub-tasks, and \`forman cancel ID\` ends its run.`,
    );
  const command = { kind: 'skip', task } as const;
  const run = await callOperation(context, 'sendRunCommand', { ticket, command, requestId: createRequestId() });
  const findTask = ({ subtasks, fixes }: RunView): TaskView | undefined =>
    [...subtasks, ...fixes].find((candidate) => candidate.id.toLowerCase() === task.toLowerCase());
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  const view = await followRun(
    context,
    run,
    () => {},
    (state) => findTask(state)?.status !== 'in_progress' || Date.now() >= deadline,
  );
  const result = findTask(view);
  if (result?.commit) throw new UserError('refused', describeRevokedSkip(result.id));
  return { ...view, receipt: run.cursor?.receipt };
}

import { callOperation } from '../../client/rpc/client.js';
import { createCommandContext, type GlobalFlags } from '../invocation.js';
import { followRunUntilSettled, waitForAcknowledgement } from '../views/follow-run.js';

export async function runMoveCommand(flags: GlobalFlags & { detach?: boolean }, id: string): Promise<void> {
  const context = await createCommandContext(flags);
  const run = await callOperation(context, 'moveRun', { ticket: id });
  await (flags.detach ? waitForAcknowledgement : followRunUntilSettled)(flags, context, run);
}

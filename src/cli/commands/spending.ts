import { getSpending } from '../../client/spending/spending.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { formatSpending } from '../views/spending.js';

export async function showSpending(flags: GlobalFlags): Promise<void> {
  const view = await getSpending(await createCommandContext(flags));
  printResult(flags, view, () => formatSpending(view));
}

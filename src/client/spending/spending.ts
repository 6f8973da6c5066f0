import { readDaySpending, readSpendingView, resolveLedgerOwner } from '../../adapters/storage/spending.js';
import type { DaySpending, SpendingView } from '../../domain/spending/view.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { loadStatusSettings } from '../status-settings.js';
import { refreshSpending } from './shared-spending.js';

export async function getSpending(context: ClientContext): Promise<SpendingView> {
  const [{ budget }] = await Promise.all([loadStatusSettings(context), refreshSpending(context)]);
  return readSpendingView(context.workspace, budget);
}

/** Uses the stored reports of other hosts. Returns null if the settings are invalid, since runs must still be shown. */
export async function findDaySpending(context: ClientContext): Promise<DaySpending | null> {
  try {
    const [{ budget }] = await Promise.all([
      loadStatusSettings(context),
      resolveLedgerOwner(context.workspace, context.env),
    ]);
    return readDaySpending(context.workspace, budget);
  } catch (error) {
    if (toFailure(error).code !== 'unexpected') return null;
    throw error;
  }
}

import { loadReviewQueue } from '../../client/review/queue.js';
import { loadTicketReview } from '../../client/review/ticket-review.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { printJson, printLines } from '../output.js';
import { formatReviewQueue, formatTicketReview } from '../views/review.js';

export async function showReview(flags: GlobalFlags, id: string | undefined): Promise<void> {
  const context = await createCommandContext(flags);
  if (id === undefined) return printResult(flags, await loadReviewQueue(context), formatReviewQueue);
  const review = await loadTicketReview(context, id);
  // `printResult` would wrap the lines of code.
  if (flags.json) printJson(review);
  else printLines(formatTicketReview(review).join('\n'));
}

import { loadReviewQueue } from '../client/review/queue.js';
import { loadTicketReview } from '../client/review/ticket-review.js';
import { type RegisterTool, ticketIdSchema } from './tool.js';

export function registerReviewTool(registerTool: RegisterTool): void {
  registerTool('review', {
    description:
      'The runs in review in merge order, each with its verdict and the reason for its position, and the runs that have stopped. Only a `mergeable` entry can be merged now. With a ticket, its diff and review findings.',
    input: { ticket: ticketIdSchema.optional() },
    readOnly: true,
    run: ({ ticket }, context) => (ticket ? loadTicketReview(context, ticket) : loadReviewQueue(context)),
  });
}

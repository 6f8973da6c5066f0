import * as z from 'zod/mini';
import { DISPATCHER_VERSION, type DispatcherState, PAUSE_CAUSES } from '../dispatch/state.js';
import { flag, number, type Schema, text, textList, trackerKindSchema } from './common.js';

/** The fields that have not changed since version 1. */
export function createStableDispatcherShape() {
  const picking = z.nullable(
    z.object({ tracker: trackerKindSchema, any: flag, stack: flag, planOnly: z.optional(flag) }),
  );
  return {
    watch: picking,
    drain: picking,
    waiting: z.array(z.object({ ticket: text, reason: text })),
    pause: z.nullable(z.object({ since: text, reason: text, cause: z.optional(z.enum(PAUSE_CAUSES)) })),
  };
}

export const dispatcherStateSchema: Schema<DispatcherState> = z.lazy(() =>
  z.object({
    ...createStableDispatcherShape(),
    version: z.literal(DISPATCHER_VERSION),
    key: text,
    revision: number,
    drainedTickets: textList,
    pollErrors: textList,
  }),
);

import { addNote } from '../../versioned-state.js';
import type { RunEvent } from '../events.js';
import { SIZE_LIMIT_REMEDY } from '../input-size.js';
import type { RunDraft } from '../state.js';
import { blockOnStepFailure } from './blockers.js';

/** An event that is not applied, because the run would exceed `limit`. */
export interface Refusal {
  event: RunEvent;
  limit: string;
}

/** Halts the run, so that it cannot be taken as ready without the refused message or result. */
export function applyRefusal(run: RunDraft, { event, limit }: Refusal, now: string): void {
  const subject =
    event.kind === 'command'
      ? `The ${event.command.kind} command`
      : event.kind === 'external'
        ? `A change in the tracker or the pull request (${event.event.kind})`
        : `The result of the step "${run.activeStep?.kind}"`;
  const reason = `${subject} was not applied, because the run has reached its limit of ${limit}. ${SIZE_LIMIT_REMEDY}`;
  if (event.kind === 'command') run.counters.commands++;
  addNote(run, reason);
  if (run.blocker.kind === 'none') blockOnStepFailure(run, 'failed', reason, now);
}

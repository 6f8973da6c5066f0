import type { VNode } from 'preact';
import type { TicketDetail } from '../../../client/board/ticket-detail.js';
import { selectQuestions } from '../../../domain/decision/decision.js';
import type { Wait } from '../../../domain/run/regions.js';
import { WAIT_SUBJECTS } from '../../../domain/run/view-text.js';
import { LocalTime } from '../components/local-time.js';
import { InlineText } from '../components/primitives.js';
import { TakeoverDetails } from './takeover-details.js';

function WaitDetails({ wait: { on, since, until, reason }, isStalled }: { wait: Wait; isStalled: boolean }): VNode {
  return (
    <div>
      <dt>Waiting</dt>
      <dd>
        <p>
          For {WAIT_SUBJECTS[on]}, since <LocalTime time={since} />.
          {on !== 'settings' && !isStalled && (
            <>
              {' Next try at '}
              <LocalTime time={until} />.
            </>
          )}
        </p>
        <p class="muted" dir="auto">
          <InlineText text={reason} />
        </p>
      </dd>
    </div>
  );
}

/** Why the run stopped, what it waits for, and what happens next. */
export function RunStatus({ run: { state, stalledReason } }: { run: NonNullable<TicketDetail['run']> }): VNode {
  const { status_reason: reason, waiting } = state;
  // A question has its own form, and a wait its own entry.
  const isShownElsewhere = selectQuestions(state).length > 0 || waiting.some((wait) => wait.reason === reason);
  return (
    <dl class="box run-status">
      {reason && !isShownElsewhere && (
        <div>
          <dt>Why</dt>
          <dd dir="auto">
            <InlineText text={reason} />
          </dd>
        </div>
      )}
      {waiting.map((wait) => (
        <WaitDetails key={wait.on} wait={wait} isStalled={stalledReason !== null} />
      ))}
      <div>
        <dt>Next</dt>
        <dd>{state.next_step}</dd>
      </div>
      <TakeoverDetails state={state} />
      {stalledReason && (
        <div class="stalled">
          <dt>Engine</dt>
          <dd>{stalledReason}</dd>
        </div>
      )}
    </dl>
  );
}

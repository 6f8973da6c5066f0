import type { PlanEvent } from '../../domain/plan/events.js';
import { reducePlan } from '../../domain/plan/reducer.js';
import type { PlanState } from '../../domain/plan/state.js';
import { getCurrentTime } from '../timers.js';

export interface PlanContext {
  /** The current state. Read it again after every `await`. */
  readonly plan: PlanState;
  dispatch(event: PlanEvent): void;
  /** A message has arrived since the current iteration began. */
  isIterationDue: boolean;
  /** When the files must next be read, in epoch milliseconds. */
  nextPollAt: number;
}

export function createPlanContext(initialPlan: PlanState): PlanContext {
  let plan = initialPlan;
  return {
    get plan() {
      return plan;
    },
    dispatch(event) {
      plan = reducePlan(plan, event, getCurrentTime());
    },
    isIterationDue: true,
    nextPollAt: 0,
  };
}

export function requestPoll(context: PlanContext): void {
  context.nextPollAt = 0;
  context.isIterationDue = true;
}

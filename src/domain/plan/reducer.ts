import { getRepositoryKey } from '../clone-scope.js';
import { createReducer } from '../create-reducer.js';
import type { PlanEvent } from './events.js';
import type { PlanDraft, PlanState } from './state.js';
import { applyPlanCommand, updateDecisions } from './transitions/decisions.js';
import { queueMemberCommands } from './transitions/member-commands.js';
import {
  applyMemberReports,
  dropUnreachableMembers,
  endPlanIfFinished,
  markMemberStarted,
  updateDeferral,
} from './transitions/members.js';
import { applyPollResult } from './transitions/outline.js';

function applyEvent(plan: PlanDraft, event: PlanEvent, now: string): void {
  switch (event.kind) {
    case 'command':
      return applyPlanCommand(plan, event.command);
    case 'memberReported':
      plan.pendingReports.push(event.report);
      return;
    case 'polled':
      return applyPollResult(plan, event.result);
    case 'iterationStarted':
      applyMemberReports(plan, plan.pendingReports.splice(0));
      return dropUnreachableMembers(plan);
    case 'memberStarted':
      return markMemberStarted(plan, event.start);
    case 'memberIdTaken': {
      const error = `${event.run} has a run of its own. \`forman cancel ${event.run}\` lets the plan start it.`;
      if (!plan.errors.includes(error)) plan.errors.push(error);
      return;
    }
    case 'iterationEnded':
      if (event.error !== null)
        plan.errors = [`${event.error} It is tried again at the next poll, or by \`forman plan run ${plan.slug}\`.`];
      endPlanIfFinished(plan);
      updateDeferral(plan);
      queueMemberCommands(plan);
      return updateDecisions(plan, now);
    case 'memberCommandsSent':
      plan.pendingCommands = [];
      return;
    case 'reopened':
      if (getRepositoryKey(plan.repo) !== event.repo) plan.repo = event.repo;
      plan.host = event.host;
      plan.lifecycle = { kind: 'open' };
      plan.filesDigest = null;
      return;
    default:
      event satisfies never;
  }
}

/** The only function that changes a plan's state. */
export const reducePlan: (plan: PlanState, event: PlanEvent, now: string) => PlanState = createReducer(applyEvent);

import {
  defaultPayloadConverter,
  proxySinks,
  type Sinks,
  type WorkflowInterceptorsFactory,
} from '@temporalio/workflow';
import type { Decision } from '../../domain/decision/decision.js';
import type { FinalReportV1, LastActivity, ReplayState, UnconfirmedMessage } from './replay-state.js';
import type { FilingV1, RunV1 } from './schemas.js';

// Interceptors that are bundled with the frozen version 1 workflows. Those mutate their input, also after their last
// sink call, so the input object is exported at the end of every activation.

export interface CaptureSinks extends Sinks {
  migration: { capture(state: ReplayState): void };
}

const { migration } = proxySinks<CaptureSinks>();

export const interceptors: WorkflowInterceptorsFactory = () => {
  let state: Partial<Pick<RunV1, 'wait' | 'sessions'> & Pick<FilingV1, 'decision'>> | undefined;
  let lastActivity: LastActivity | null = null;
  let lastDecision: Decision | null = null;
  const limitedSessions = new Set<string>();
  const finalReports: FinalReportV1[] = [];
  /** By kind and sequence number, since signals and cancellations are numbered separately. */
  const unconfirmed = new Map<string, UnconfirmedMessage>();

  return {
    inbound: [
      {
        execute(input, next) {
          state = input.args[0] as typeof state;
          return next(input);
        },
        handleSignal(input, next) {
          const report = input.signalName === 'report' ? (input.args[0] as FinalReportV1 | undefined) : undefined;
          if (report?.stage === 'done' || report?.stage === 'dropped') finalReports.push(report);
          return next(input);
        },
      },
    ],
    outbound: [
      {
        scheduleActivity(input, next) {
          if (input.activityType !== 'deliver') {
            const { session, attempt, ticket, starts } = input.args[0] as LastActivity['input'];
            lastActivity = { type: input.activityType, input: { session, attempt, ticket, starts } };
          }
          return next(input);
        },
      },
    ],
    internals: [
      {
        activate(input, next) {
          for (const job of input.activation.jobs ?? []) {
            unconfirmed.delete(`signal ${job.resolveSignalExternalWorkflow?.seq}`);
            unconfirmed.delete(`cancel ${job.resolveRequestCancelExternalWorkflow?.seq}`);
          }
          return next(input);
        },
        concludeActivation(input, next) {
          for (const command of input.commands) {
            const { signalExternalWorkflowExecution: signal, requestCancelExternalWorkflowExecution: cancel } = command;
            const workflowId = (signal ?? cancel)?.workflowExecution?.workflowId ?? '';
            const [argument] = signal?.args ?? [];
            const payload = argument && defaultPayloadConverter.fromPayload<UnconfirmedMessage['payload']>(argument);
            if (signal) unconfirmed.set(`signal ${signal.seq}`, { workflowId, name: signal.signalName ?? '', payload });
            if (cancel) unconfirmed.set(`cancel ${cancel.seq}`, { workflowId, name: 'cancel' });
          }
          if (state?.wait?.on === 'usage limit')
            for (const { name } of Object.values(state.sessions ?? {})) limitedSessions.add(name);
          lastDecision = state?.decision ?? lastDecision;
          migration.capture({
            state,
            lastActivity,
            lastDecision,
            finalReports,
            limitedSessions: [...limitedSessions],
            unconfirmedMessages: [...unconfirmed.values()],
          });
          return next(input);
        },
      },
    ],
  };
};

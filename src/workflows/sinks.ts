import { proxySinks, type Sinks } from '@temporalio/workflow';
import type { DispatcherState } from '../domain/dispatch/state.js';
import type { Filing } from '../domain/filing/state.js';
import type { PlanState } from '../domain/plan/state.js';
import type { Run } from '../domain/run/state.js';

/** Passes state to the worker, which writes the files. A sink adds nothing to the history and cannot fail a workflow. */
export interface Projections extends Sinks {
  projection: {
    updateRun(run: Run): void;
    updateDispatcher(state: DispatcherState): void;
    updateFiling(filing: Filing): void;
    updatePlan(plan: PlanState): void;
  };
}

export interface AuthenticationSinks extends Sinks {
  authentication: {
    /** Terminates the workflow if the message `startId` has already started another, or is for another `taskQueue`. */
    claimStart(startId: string, taskQueue: string): void;
  };
}

export const { projection, authentication } = proxySinks<Projections & AuthenticationSinks>();

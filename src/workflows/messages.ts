import type { QueryDefinition, SignalDefinition, UpdateDefinition } from '@temporalio/common';
import type { AnswerInput } from '../domain/decision/resolve-answer.js';
import type { PickingCommand } from '../domain/dispatch/state.js';
import type { Filing } from '../domain/filing/state.js';
import type { PlanCommand } from '../domain/plan/commands.js';
import type { MemberReport, MilestoneUpdate } from '../domain/plan/state.js';
import type { ResumeOptions, RunCommand } from '../domain/run/commands.js';
import type { ExternalEvent } from '../domain/run/external-events.js';
import type { Run } from '../domain/run/state.js';
import type { PublishedSpending } from '../domain/spending/host-spending.js';
import type { FailedAttempt } from '../domain/task/session-outcome.js';
import type { StateCursor } from '../domain/versioned-state.js';

// These avoid the SDK's own define functions, so that a client can name a message without loading the workflow runtime.
const defineSignal = <Args extends unknown[]>(name: string): SignalDefinition<Args> =>
  ({ type: 'signal', name }) as SignalDefinition<Args>;
const defineQuery = <Result>(name: string): QueryDefinition<Result> =>
  ({ type: 'query', name }) as QueryDefinition<Result>;
const defineUpdate = <Input>(name: string): UpdateDefinition<StateCursor, [Input]> =>
  ({ type: 'update', name }) as UpdateDefinition<StateCursor, [Input]>;

// Updates. A validator rejects with an ApplicationFailure whose `type` is the code of a `CommandRejection`.
export const runCommandUpdate = defineUpdate<RunCommand>('command');
export const planCommandUpdate = defineUpdate<PlanCommand>('command');
export const setPickingUpdate = defineUpdate<PickingCommand>('setPicking');
export const retryFilingUpdate = defineUpdate<null>('retryFiling');
export const answerFilingUpdate = defineUpdate<AnswerInput>('answerFiling');

// The documented signals, for the Temporal UI and CLI.
export const resumeSignal = defineSignal<[(ResumeOptions & { ifHalted?: boolean })?]>('resume');
export const answerSignal = defineSignal<[{ decision?: string } & Partial<AnswerInput>]>('answer');
export const feedbackSignal = defineSignal<[{ text: string }]>('feedback');
export const pauseSignal = defineSignal<[] | [{ isByPlan: true }]>('pause');
export const approveSignal = defineSignal<[]>('approve');

// Internal signals, which need no reply and no running worker.
export const externalEventsSignal = defineSignal<[{ key: string; events: ExternalEvent[] }]>('externalEvents');
export const attemptFailedSignal =
  defineSignal<[{ key: string; sessionName: string; attempt: FailedAttempt }]>('attemptFailed');
export const milestoneUpdateSignal = defineSignal<[MilestoneUpdate]>('milestoneUpdate');
export const memberReportSignal = defineSignal<[MemberReport]>('memberReport');
export const reloadSignal = defineSignal<[{ budgetUsd?: number }?]>('reload');
export const pickSignal = defineSignal<[PickingCommand]>('pick');
export const spendingSignal = defineSignal<[PublishedSpending]>('spending');
/** Makes the dispatcher run an iteration now. With `poll`, it also reads the tracker and the code host. */
export const wakeSignal = defineSignal<[{ poll: boolean }?]>('wake');

/** Accepted without the engine key if they have no data. `approve` is not, because it asserts a person's review. */
export const UNAUTHENTICATED_SIGNALS = [resumeSignal, pauseSignal, reloadSignal, wakeSignal].map(({ name }) => name);

export const runQuery = defineQuery<Run>('run');
export const filingQuery = defineQuery<Filing>('filing');

export const SEARCH_ATTRIBUTES = { repo: 'FormanRepo', ticket: 'FormanTicket', status: 'FormanStatus' } as const;

/** The `type` of the ApplicationFailure that an activity throws when it has run past its group's timeout. */
export const ACTIVITY_TIMEOUT = 'ActivityTimeout';

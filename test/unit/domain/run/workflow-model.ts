import type { RunEvent } from '../../../../src/domain/run/events.js';
import { getFeedbackMessages } from '../../../../src/domain/run/feedback.js';
import { selectNextStep, selectTasksToStart } from '../../../../src/domain/run/next-step.js';
import { getRunBudget, shouldCancelStep } from '../../../../src/domain/run/selectors.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { PROOF_STATUSES } from '../../../../src/domain/verification/evidence.js';

// A model of the ticket workflow: it produces the events that the real one can dispatch next, with a chosen result.

export type Dispatch = (event: RunEvent) => Run;

/** Selects an element of `options`. Choice 0 is always the successful result, so that a run can be driven to its end. */
const selectOption = <T>(choice: number, options: readonly T[]): T => options[choice % options.length] as T;

const BASE = { branch: 'main', commit: 'base' };
const FAILURE = { kind: 'failed', reason: 'It crashed.' } as const;
const SUMMARY = { summary: 'Summary.', assumptions: [] };

export function createWorkflowModel(getRun: () => Run, dispatch: Dispatch) {
  let runAtStepStart = getRun();
  let isCancelled = false;
  let commitCount = 0;
  let totalCostUsd = 0;

  const endStep = (error: string | null = null) => dispatch({ kind: 'stepEnded', isCancelled, error });

  /** Returns false if the session has no result: it failed, was suspended, or waits for a usage limit. */
  function runSession(owner: string, choice: number): boolean {
    const run = dispatch({ kind: 'sessionStarted', owner });
    const session = run.sessions[owner];
    // A skipped task's session may finish before its cancellation arrives.
    const isSkipped = run.tasks.some((task) => task.id === owner && task.isSkipped) && choice % 2 === 0;
    const outcome =
      isCancelled || isSkipped
        ? { kind: 'interrupted' }
        : selectOption(choice, [
            ...Array(6).fill({ kind: 'result' }),
            FAILURE,
            { kind: 'limited', agent: 'claude', until: '2030-01-01T00:00:00.000Z' },
            { kind: 'overBudget', limitUsd: getRunBudget(run) },
            { kind: 'unavailable', reason: 'Not signed in.' },
          ]);
    const cost = { costUsd: session.costUsd + 0.25, sessionId: 'id' };
    totalCostUsd += 0.25;
    const failedAttempt = session.canRetry && choice % 3 === 1 ? { ...cost, failure: FAILURE } : undefined;
    if (failedAttempt && choice % 2 === 0)
      dispatch({ kind: 'sessionAttemptFailed', sessionName: session.name, attempt: failedAttempt });
    dispatch({ kind: 'sessionReturned', owner, report: { ...cost, outcome, failedAttempt } });
    if (outcome.kind === 'limited') dispatch({ kind: 'waitChanged', wait: null });
    return outcome.kind === 'result';
  }

  const runningTasks = new Set<string>();

  function advanceBuild(choice: number) {
    const taskIds = isCancelled ? [] : selectTasksToStart(getRun()).map(({ id }) => id);
    dispatch({ kind: 'tasksStarted', taskIds });
    for (const id of taskIds) runningTasks.add(id);
    if (runningTasks.size === 0) return endStep();
    // Returning here lets commands and external events arrive while the tasks run.
    if (taskIds.length > 0) return;
    const taskId = selectOption(choice, [...runningTasks]);
    if (runSession(taskId, choice)) {
      const question = { question: 'Which?', options: ['a', 'b'], recommended: 'a' };
      const result = selectOption(choice >> 2, [
        ...Array(5).fill({ kind: 'done', commit: `commit${commitCount + 1}` }),
        { kind: 'done', commit: null },
        { kind: 'conflict', files: ['a'] },
        { kind: 'blocked', reason: 'Unclear.', question },
        { kind: 'blocked', reason: 'No access.', question: null },
      ]);
      if (result.commit) commitCount++;
      // The agent may answer before the latest messages reach it.
      const messageIds = getFeedbackMessages(getRun(), taskId).map(({ id }) => id);
      const seenFeedbackIds = messageIds.slice(0, selectOption(choice, [Infinity, Infinity, Infinity, -1, 0]));
      dispatch({ kind: 'taskFinished', taskId, result: { ...result, ...SUMMARY, seenFeedbackIds } });
    }
    if (getRun().tasks.find(({ id }) => id === taskId)?.status !== 'in_progress') runningTasks.delete(taskId);
  }

  function getStepResult(step: string, choice: number): RunEvent | null {
    const commit = `commit${commitCount}`;
    const { ticketRevision, ticket, policy } = runAtStepStart;
    switch (step) {
      case 'prepare':
        return { kind: 'prepared', branch: runAtStepStart.branch, base: BASE, parents: [], inheritedCommits: [] };
      case 'refresh': {
        const conflict = selectOption(choice, [null, null, null, { commit: `theirs${choice}`, source: 'main' }]);
        return {
          kind: 'refreshed',
          policy,
          head: commit,
          pushed: runAtStepStart.publishedCommit,
          base: BASE,
          parents: [],
          conflict,
        };
      }
      case 'plan': {
        const tasks = selectOption(choice, [[[]], [[], [], [1, 2]], [[], [1]]]).map((dependsOn: number[], index) => ({
          ...{ goal: `Task ${index}`, files: [`${index}`], definitionOfDone: [], testPlan: [], notes: '' },
          dependsOn,
        }));
        const sessionName = dispatch({ kind: 'sessionStarted', owner: 'plan' }).sessions.plan.name;
        const result = selectOption(choice >> 4, [
          ...Array(5).fill({ kind: 'tasksPlanned', tasks, ticketText: ticket, isReplan: false }),
          { kind: 'asked', question: { question: 'Which?', options: ['a', 'b'], recommended: 'a' } },
          { kind: 'declined', reason: 'It is done.' },
        ]);
        return runSession('plan', choice) ? { ...result, ticketRevision, sessionName } : null;
      }
      case 'runChecks': {
        if (choice % 11 === 10) return { kind: 'branchMoved' };
        if (choice % 19 === 18) return { kind: 'baseConflicts', commit: 'base' };
        const check = {
          command: 'test',
          passed: choice % 3 !== 2,
          commit,
          ms: 1,
          output: '',
          failsOnBase: choice % 2 === 1,
        };
        const inspection = {
          commit,
          base: 'base',
          files: [],
          fileCount: choice % 13 === 12 ? 0 : 1,
          checks: [check],
          weakened: [],
          regressionProof: { status: selectOption(choice, PROOF_STATUSES), tests: [], cases: [], explanation: '' },
        };
        return { kind: 'inspected', inspection, ticket: null };
      }
      case 'review': {
        const findings =
          choice % 4 === 3 ? [{ severity: 'major' as const, summary: 'Wrong.', file: null, line: null }] : [];
        const freeStep = { step: 'Run it', cost: 'free' as const, estimateUsd: null, command: 'true', result: null };
        const testPlan = choice % 4 === 2 ? [freeStep] : [];
        const review = { commit, verdict: 'approve' as const, summary: '', findings, criteria: [], testPlan };
        return runSession('review', choice)
          ? { kind: 'reviewFinished', review, sessionName: 'name', ticketRevision }
          : null;
      }
      case 'runTestPlan':
        return { kind: 'testPlanFinished', testPlan: [] };
      case 'publish': {
        if (choice % 7 === 6) return { kind: 'branchMoved' };
        if (choice % 7 === 5 && !runAtStepStart.recheck?.hasDelayedPublishing)
          return { kind: 'baseMoved', commit: 'new' };
        const pullRequest = { number: 1, url: 'https://example.invalid/1' };
        return { kind: 'published', commit, pullRequest, unavailableReason: null, mergeOrder: [], warnings: [] };
      }
      default:
        return { kind: selectOption(choice, ['mergedIntoMilestone', 'milestoneConflict', 'milestoneEnded'] as const) };
    }
  }

  return {
    getTotalCost: () => totalCostUsd,
    /** Must be called after each message, as the workflow's `dispatch` does. */
    cancelIfRequired() {
      isCancelled ||= getRun().activeStep !== null && shouldCancelStep(getRun());
    },
    /** Starts the next step, or finishes part of the active one. Returns false if the workflow is idle. */
    advanceStep(choice: number): boolean {
      const run = getRun();
      const step = run.activeStep?.kind;
      if (step === 'build') advanceBuild(choice);
      else if (step && choice % 17 === 16) endStep('The activity failed.');
      else if (step) {
        // An activity may finish before its cancellation arrives.
        const result = isCancelled && choice % 2 === 0 ? null : getStepResult(step, choice);
        if (result) dispatch(result);
        endStep();
      } else if (run.lifecycle.kind === 'closing') dispatch({ kind: 'cleanedUp', branchWarning: null, error: null });
      else {
        const nextStep = selectNextStep(run);
        if (!nextStep) return false;
        isCancelled = false;
        runAtStepStart = dispatch({ kind: 'stepStarted', step: nextStep });
      }
      return true;
    },
    advanceOutbox(choice: number) {
      const { outbox, pendingWrites } = getRun();
      if (pendingWrites.length === 0) return;
      if (outbox.kind !== 'sending') return void dispatch({ kind: 'outboxSendStarted' });
      const failure = choice % 3 === 2 ? { errorKind: 'outage' as const, reason: 'Down.', retryAt: null } : null;
      const settledCount = failure ? choice % Math.min(2, pendingWrites.length) : 1;
      dispatch({ kind: 'outboxSendEnded', result: { settledCount, warnings: [], failure } });
    },
  };
}

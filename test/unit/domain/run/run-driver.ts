import { expect } from '@jest/globals';
import type { RunCommand } from '../../../../src/domain/run/commands.js';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import type { ExternalEvent } from '../../../../src/domain/run/external-events.js';
import { selectNextStep, selectTasksToStart } from '../../../../src/domain/run/next-step.js';
import { reduceRun } from '../../../../src/domain/run/reducer.js';
import type { StepKind } from '../../../../src/domain/run/regions.js';
import type { Run, RunPolicy } from '../../../../src/domain/run/state.js';
import { toRunView } from '../../../../src/domain/run/view.js';
import type { TaskResult } from '../../../../src/domain/task/session-outcome.js';
import type { CheckResult, Finding } from '../../../../src/domain/verification/evidence.js';
import { createInitialRun } from '../../../support/initial-run.js';
import {
  createDoneResult,
  createInspectedBranch,
  createPlannedTask,
  createPreparedBranch,
  createPublishedBranch,
  createRefreshedBranch,
  createReview,
  createSessionReport,
} from '../../../support/step-results.js';

export const NOW = '2026-01-01T00:00:00.000Z';

/** Drives the reducer as the ticket workflow does. Each step method asserts that its step is the next one. */
export class RunDriver {
  run: Run;
  private commitCount = 0;

  /** Creates a run of T-1 whose branch is prepared. */
  constructor(policy: Partial<RunPolicy> = {}) {
    const run = createInitialRun('T-1');
    this.run = { ...run, policy: { ...run.policy, notes: 'off', ...policy } };
    this.runStep('prepare', createPreparedBranch(run.branch));
  }

  get view() {
    return toRunView(this.run);
  }

  get head() {
    return `commit-${this.commitCount}`;
  }

  /** Returns the queued comments for the ticket, or for `pullRequest` if it is given. */
  getComments(pullRequest?: number) {
    return this.run.pendingWrites.flatMap((pending) =>
      pending.write.kind === 'comment' && pending.pullRequest === pullRequest ? pending.write.body : [],
    );
  }

  dispatch(...events: RunEvent[]) {
    for (const event of events) this.run = reduceRun(this.run, event, NOW);
    return this;
  }

  sendCommand(command: RunCommand) {
    return this.dispatch({ kind: 'command', command });
  }

  sendAnswer(decision: string, text: string) {
    return this.sendCommand({ kind: 'answer', decision, text });
  }

  sendExternalEvent(event: ExternalEvent) {
    return this.dispatch({ kind: 'external', event });
  }

  sendPullRequestComment(body: string) {
    const id = `comment:${body}`;
    return this.sendExternalEvent({ kind: 'feedback', id, feedback: { id, author: 'maintainer', body, inline: [] } });
  }

  sendCiFailure() {
    const failures = [{ id: 'run:1', name: 'build', url: null, log: 'TypeError' }];
    return this.sendExternalEvent({ kind: 'ci', id: `ci:${this.head}`, failures });
  }

  /** Runs any pending refresh, and then starts `step`. */
  startStep(step: StepKind) {
    if (selectNextStep(this.run) === 'refresh')
      this.dispatch(
        { kind: 'stepStarted', step: 'refresh' },
        createRefreshedBranch(this.run.policy, this.head),
      ).endStep();
    expect(selectNextStep(this.run)).toBe(step);
    return this.dispatch({ kind: 'stepStarted', step });
  }

  endStep(error: string | null = null) {
    return this.dispatch({ kind: 'stepEnded', isCancelled: false, error });
  }

  runStep(step: StepKind, ...events: RunEvent[]) {
    return this.startStep(step)
      .dispatch(...events)
      .endStep();
  }

  finishSession(owner: string, costUsd: number) {
    const report = createSessionReport({ kind: 'done' }, costUsd);
    return this.dispatch({ kind: 'sessionStarted', owner }, { kind: 'sessionReturned', owner, report });
  }

  planTasks(tasks = [createPlannedTask('a')], costUsd = 0) {
    const { ticketRevision, ticket: ticketText } = this.run;
    return this.startStep('plan')
      .finishSession('plan', costUsd)
      .dispatch({ kind: 'tasksPlanned', tasks, ticketRevision, ticketText, isReplan: ticketRevision > 0 })
      .endStep();
  }

  /** Starts the build step and a session for each task that can start. */
  startTasks() {
    const taskIds = selectTasksToStart(this.startStep('build').run).map(({ id }) => id);
    this.dispatch({ kind: 'tasksStarted', taskIds });
    for (const owner of taskIds) this.dispatch({ kind: 'sessionStarted', owner });
    return this;
  }

  /** Ends each running task with `result`, by default a new commit, and ends the build step. */
  finishTasks(result?: TaskResult, costUsd = 0) {
    for (const { id } of this.run.tasks.filter(({ status }) => status === 'in_progress')) {
      if (!result) this.commitCount++;
      this.finishSession(id, costUsd).dispatch({
        kind: 'taskFinished',
        taskId: id,
        result: result ?? createDoneResult(this.head),
      });
    }
    return this.endStep();
  }

  buildTasks(result?: TaskResult, costUsd = 0) {
    return this.startTasks().finishTasks(result, costUsd);
  }

  runChecks(checks: CheckResult[] = []) {
    return this.runStep('runChecks', createInspectedBranch(this.head, checks));
  }

  reviewBranch(findings: Finding[] = [], costUsd = 0) {
    const { ticketRevision } = this.run;
    return this.startStep('review')
      .finishSession('review', costUsd)
      .dispatch({
        kind: 'reviewFinished',
        review: createReview(this.head, findings),
        sessionName: 'review',
        ticketRevision,
      })
      .endStep();
  }

  publishBranch() {
    return this.runStep('publish', createPublishedBranch(this.head));
  }

  /** Takes the pending tasks through build, verification and publication. */
  completeRound() {
    return this.buildTasks().runChecks().reviewBranch().publishBranch();
  }

  cleanUp() {
    return this.dispatch({ kind: 'cleanedUp', branchWarning: null, error: null });
  }
}

/** Returns a run whose pull request is open. Its review decision is T-1:1. */
export function createRunInReview(policy: Partial<RunPolicy> = {}) {
  return new RunDriver(policy).planTasks().completeRound();
}

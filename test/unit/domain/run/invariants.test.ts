import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { validateCommand } from '../../../../src/domain/run/commands.js';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import { selectNextStep, selectTasksToStart } from '../../../../src/domain/run/next-step.js';
import { reduceRun } from '../../../../src/domain/run/reducer.js';
import { isMilestone, isRunOpen, isRunPaused } from '../../../../src/domain/run/selectors.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { toRunView } from '../../../../src/domain/run/view.js';
import { createInitialRun } from '../../../support/initial-run.js';
import { createWorkflowModel } from './workflow-model.js';

const NOW = '2030-01-01T00:00:00.000Z';
const ANSWERS = [
  '1',
  'approve',
  '2',
  'retry',
  'try again',
  'open as a draft',
  'Use the other one',
  '900',
  '0',
  '',
  '7',
];

const createCommandEvent = (command: object) => ({ kind: 'command', command }) as RunEvent;
const createExternalEvent = (event: object) => ({ kind: 'external', event }) as RunEvent;

function createMessage(run: Run, choice: number): RunEvent {
  const id = `event${choice % 50}`;
  const decision = run.decisions[choice % run.decisions.length]?.id ?? 'T-1:99';
  const text = ANSWERS[(choice >> 5) % ANSWERS.length];
  const feedback = { id, author: 'reviewer', body: text || 'Rename it', inline: [] };
  const task = run.tasks.at(-1 - ((choice >> 7) % 3))?.id ?? 'T-1.99';
  const awaiting = choice % 3 === 0;
  const messages = [
    createCommandEvent({ kind: 'resume' }),
    createCommandEvent({ kind: 'resume', failedOnly: true, note: text }),
    createCommandEvent({ kind: 'resume', ifHalted: true, budgetUsd: Number(text) }),
    createCommandEvent({ kind: 'pause' }),
    createCommandEvent({ kind: 'pause' }),
    ...Array(4).fill(createCommandEvent({ kind: 'answer', decision, text })),
    createCommandEvent({ kind: 'feedback', text }),
    createCommandEvent({ kind: 'feedback', text, task }),
    ...Array(2).fill(createCommandEvent({ kind: 'skip', task })),
    { kind: 'deadlinePassed', decisionId: decision },
    createExternalEvent({ kind: 'edited', text: { title: 'Edited', description: id } }),
    createExternalEvent({ kind: 'command', id, text }),
    createExternalEvent({ kind: 'feedback', id, feedback }),
    createExternalEvent({ kind: 'ci', id, failures: [{ id, name: 'test', url: null, log: '' }] }),
    createExternalEvent({ kind: 'conflict', id }),
    createExternalEvent({ kind: 'pushed', id }),
    createExternalEvent({ kind: 'baseTip', commit: id, canSpend: choice % 5 > 0 }),
    createExternalEvent({ kind: 'mergeOrder', tickets: [id] }),
    {
      kind: 'milestoneUpdated',
      update: { awaiting, blockedReason: awaiting && choice % 2 ? 'Stuck.' : null, catchingUp: false, newParent: null },
    },
  ];
  const terminalEvents = [
    createCommandEvent({ kind: 'cancel' }),
    createCommandEvent({ kind: 'approve' }),
    createExternalEvent({ kind: 'merged', into: 'main' }),
  ];
  return choice % 97 === 96 ? terminalEvents[choice % terminalEvents.length] : messages[choice % messages.length];
}

/** A resume can also be a comment: `/forman`, `/forman retry`, or `retry` on the pull request. */
function isResume(event: RunEvent): boolean {
  if (event.kind === 'command') return event.command.kind === 'resume';
  if (event.kind !== 'external') return false;
  const { event: external } = event;
  return /^(retry)?$/.test(
    external.kind === 'command' ? external.text : external.kind === 'feedback' ? external.feedback.body : '-',
  );
}

function checkSteeringInvariants(before: Run, event: RunEvent, after: Run) {
  for (const { id, isApplied, isSeen, unawareTaskIds } of after.feedback ?? []) {
    if (isApplied) ok(isSeen && unawareTaskIds.length === 0, 'applied feedback has reached all work');
    else ok(after.phase.kind !== 'awaitingReview' || !isRunOpen(after), `feedback ${id} is applied before the review`);
  }
  for (const { id, text, taskId, isSeen, unawareTaskIds } of before.feedback ?? []) {
    if (after.feedback.some((other) => other.id === id)) continue;
    if (after.tasks.some((task) => task.id === taskId && task.isSkipped)) continue;
    const fixes = after.tasks.filter((task) => task.requested && task.status === 'pending');
    ok(
      fixes.some(({ notes }) => notes.includes(text)),
      'feedback is removed only for a fix task',
    );
    ok(!isSeen || unawareTaskIds.length > 0 || event.kind === 'taskFinished', 'applied feedback adds no task');
  }
  for (const { id, status, commit } of after.tasks.filter(({ isSkipped }) => isSkipped)) {
    const { verdict } = toRunView(after);
    const wasRunning = before.tasks.find((task) => task.id === id).status === 'in_progress';
    ok(
      commit === null && (status === 'done' || (status === 'in_progress' && wasRunning)),
      'a skipped task never starts',
    );
    ok(!verdict || verdict.reasons.some(({ code }) => code === 'skipped_subtask'), 'the verdict names a skipped task');
  }
}

function checkInvariants(before: Run, event: RunEvent, after: Run, writeKeys: Set<string>) {
  const waitsForPlan = after.membership?.ticketProgress.awaiting;
  if (isRunOpen(after) && !after.activeStep && !isRunPaused(after) && !waitsForPlan)
    ok(selectNextStep(after) !== null || after.decisions.length > 0, 'an open run has a next step or an open decision');
  if (isRunPaused(before) && !isRunPaused(after))
    ok(isResume(event) || !isRunOpen(after), 'only a resume or the end of the run ends a pause');
  if (isRunPaused(after))
    ok(
      selectNextStep(after) === null && toRunView(after).halt?.paused,
      'a paused run is shown as paused and starts no step',
    );
  const { stage, verdict } = toRunView(after);
  if (stage === 'in_review' && verdict?.level === 'ready') {
    const { commit, checks, regressionProof } = after.inspection;
    ok(commit === after.publishedCommit && commit === after.approvedCommit, 'a ready commit is published and approved');
    ok(
      checks.every(({ passed }) => passed) && regressionProof.status !== 'passes_on_base',
      'a ready commit is verified',
    );
  }
  ok(after.costUsd >= before.costUsd, 'cost never decreases');
  ok(after === before || after.revision > before.revision, 'every change increases the revision');
  if (!isRunOpen(before)) strictEqual(after.lifecycle.outcome.status, before.lifecycle.outcome.status);

  const previousKeys = new Set(before.pendingWrites.map(({ once }) => once));
  for (const { once } of after.pendingWrites.filter((write) => !previousKeys.has(write.once))) {
    ok(!writeKeys.has(once), 'no write is queued twice');
    writeKeys.add(once);
  }
  strictEqual(new Set(after.pendingWrites.map(({ once }) => once)).size, after.pendingWrites.length);
  if (event.kind === 'external' && 'id' in event.event && before.handledEventIds.includes(event.event.id))
    ok(after === before, 'a repeated external event changes nothing');
  if (event.kind === 'command' && validateCommand(before, event.command)) {
    const { notes, counters, revision } = after;
    strictEqual(JSON.stringify(after), JSON.stringify({ ...before, notes, counters, revision }));
  }

  const stoppedIds = after.tasks
    .filter(({ status }) => status === 'blocked' || status === 'failed')
    .map(({ id }) => id);
  if (isRunOpen(after))
    strictEqual(String(after.decisions.flatMap(({ task }) => task ?? []).sort()), String(stoppedIds.sort()));
}

/** Returns a check that no task starts while the latest plan lacks an explicit approval. */
function createApprovalCheck() {
  let isApproved = false;
  return (before: Run, event: RunEvent, after: Run) => {
    const hasApproval = (run: Run) => run.decisions.some(({ kind }) => kind === 'plan');
    if (event.kind === 'tasksPlanned') isApproved = false;
    // Option 1 of a plan is `approve`.
    if (hasApproval(before) && !hasApproval(after) && /"(text|kind)":"(approve|1)"/.test(JSON.stringify(event)))
      isApproved = true;
    // A milestone has fix tasks without ever having a plan.
    const needsApproval = !isApproved && (!isMilestone(after) || after.counters.tasks > 0);
    if (needsApproval) deepStrictEqual(selectTasksToStart(after), [], 'no task starts before its plan is approved');
    if (hasApproval(after) && isRunOpen(after)) strictEqual(selectNextStep(after), null);
  };
}

const MEMBERSHIP = {
  slug: 'shop',
  id: '1',
  chainLength: 0,
  ticketProgress: { awaiting: false, blockedReason: null, catchingUp: false },
};
const MEMBERSHIPS = [
  null,
  null,
  { ...MEMBERSHIP, targetMilestone: null },
  { ...MEMBERSHIP, targetMilestone: { ticket: 'shop-m1', key: 'key', branch: 'm1' } },
];

test('the invariants of a run hold for any commands, events and results, and it can always be completed', () => {
  const visitedStates = new Set<string>();
  const actions = fc.array(fc.tuple(fc.noBias(fc.nat(9)), fc.noBias(fc.nat(100_000))), {
    minLength: 20,
    maxLength: 90,
    size: 'max',
  });
  const property = fc.property(
    fc.constantFrom(...MEMBERSHIPS),
    fc.boolean(),
    actions,
    (membership, planApproval, steps) => {
      const initial = createInitialRun('T-1');
      let run: Run = {
        ...initial,
        membership,
        policy: { ...initial.policy, rounds: 1, questionSeconds: 60, planApproval },
      };
      const writeKeys = new Set<string>();
      const checkApproval = createApprovalCheck();
      const dispatch = (event: RunEvent) => {
        const before = run;
        run = reduceRun(run, event, NOW);
        checkInvariants(before, event, run, writeKeys);
        if (planApproval) checkApproval(before, event, run);
        checkSteeringInvariants(before, event, run);
        for (const region of ['lifecycle', 'phase', 'pause', 'blocker', 'sync', 'outbox'] as const)
          visitedStates.add(`${region}.${run[region].kind}`);
        return run;
      };
      const model = createWorkflowModel(() => run, dispatch);
      for (const [action, choice] of steps) {
        if (action === 9) model.advanceOutbox(choice);
        else if (action >= 7 || !model.advanceStep(choice)) dispatch(createMessage(run, choice));
        model.cancelIfRequired();
      }

      // From any state, resumes and successful results lead to review or to the end.
      dispatch({ kind: 'milestoneUpdated', update: { ...MEMBERSHIP.ticketProgress, newParent: null } });
      for (let count = 0; count < 500; count++) {
        if (model.advanceStep(0)) continue;
        if (!toRunView(run).halt) break;
        dispatch(createCommandEvent({ kind: 'resume' }));
        if (run.decisions.some(({ kind }) => kind === 'plan')) dispatch(createCommandEvent({ kind: 'approve' }));
      }
      ok(['in_review', 'done', 'cancelled'].includes(toRunView(run).status), `ended as ${toRunView(run).status}`);
      strictEqual(run.costUsd, model.getTotalCost());
      while (run.pendingWrites.length > 0) model.advanceOutbox(0);
      ok(isRunOpen(run) || run.lifecycle.kind === 'closed');
    },
  );
  fc.assert(property, { seed: 14, numRuns: 200 });
  // Every state of these regions: 4 of lifecycle, 8 of phase, 3 of pause, 7 of blocker, 4 of sync and 3 of outbox.
  expect([...visitedStates]).toHaveLength(29);
});

test('the reducer does not change its input, and its result cannot be changed', () => {
  const run = createInitialRun('T-1');
  const copy = JSON.stringify(run);
  const paused = reduceRun(run, createCommandEvent({ kind: 'pause' }), NOW);
  expect(JSON.stringify(run)).toBe(copy);
  expect(() => Object.assign(paused, { pause: { kind: 'none' } })).toThrow(TypeError);
  expect(() => paused.notes.push('note')).toThrow(TypeError);
});

test('a command is applied once for each request id', () => {
  const event = { kind: 'command', command: { kind: 'feedback', text: 'Rename it' }, requestId: 'request' } as const;
  const run = reduceRun(createInitialRun('T-1'), event, NOW);
  expect(run.feedback).toHaveLength(1);
  expect(reduceRun(run, event, NOW)).toBe(run);
  expect(reduceRun(run, { ...event, requestId: 'other' }, NOW).feedback).toHaveLength(2);
});

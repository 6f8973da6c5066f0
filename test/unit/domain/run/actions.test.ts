import { deepStrictEqual, match, ok } from 'node:assert';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type RunCommand, validateCommand } from '../../../../src/domain/run/commands.js';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import { reduceRun } from '../../../../src/domain/run/reducer.js';
import type { Run } from '../../../../src/domain/run/state.js';
import {
  getReviewVerdict,
  isSettled,
  type RunView,
  selectInboxDecisions,
  toRunView,
} from '../../../../src/domain/run/view.js';
import { describeStoppedEngine, getStatusLabel } from '../../../../src/domain/run/view-text.js';
import { createInitialRun } from '../../../support/initial-run.js';
import { createBlockedResult } from '../../../support/step-results.js';
import { createRunInReview, NOW, RunDriver } from './run-driver.js';
import { createWorkflowModel } from './workflow-model.js';

const COMMANDS: RunCommand[] = [
  { kind: 'resume' },
  { kind: 'pause' },
  { kind: 'approve' },
  { kind: 'feedback', text: 'Rename it' },
  { kind: 'cancel' },
];
const TICKET_PROGRESS = { awaiting: false, blockedReason: null, catchingUp: false };
const MILESTONE = { slug: 'shop', id: '1', chainLength: 0, ticketProgress: TICKET_PROGRESS, targetMilestone: null };

function createEvent(run: Run, choice: number): RunEvent {
  const commands =
    choice % 61 === 0 ? COMMANDS : COMMANDS.filter(({ kind }) => kind !== 'approve' && kind !== 'cancel');
  const isAwaiting = choice % 3 === 0;
  const wait = { on: choice % 4 ? 'remote' : 'settings', reason: 'Down.', since: NOW, until: NOW } as const;
  const events: RunEvent[] = [
    ...commands.map((command): RunEvent => ({ kind: 'command', command })),
    { kind: 'command', command: { kind: 'resume', note: 'Use Redis', budgetUsd: 1000 } },
    { kind: 'external', event: { kind: 'baseTip', commit: `tip${choice}`, canSpend: choice % 2 === 0 } },
    { kind: 'waitChanged', wait: run.activeStep ? wait : null },
    {
      kind: 'milestoneUpdated',
      update: {
        ...TICKET_PROGRESS,
        awaiting: isAwaiting,
        blockedReason: isAwaiting ? 'Stuck.' : null,
        newParent: null,
      },
    },
  ];
  return events[(choice >> 4) % events.length];
}

function getVisibleState({ stage, ending, rechecking, decisions, fixes }: RunView) {
  return JSON.stringify({ stage, ending, rechecking, decisions, fixCount: fixes.length });
}

function hasEffect(run: Run, view: RunView, command: RunCommand) {
  if (validateCommand(run, command)) return false;
  const next = reduceRun(run, { kind: 'command', command }, NOW);
  // The same decision would open again before the next session.
  const questionKinds = view.decisions.map(({ kind }) => kind).filter((kind) => kind !== 'gate');
  if (command.kind === 'resume' && view.stage !== 'paused' && questionKinds.join() === 'budget') return false;
  // The workflow's timers end when `counters.resumes` changes.
  const hasTimer = view.waiting.some(({ on }) => on !== 'settings');
  return (
    next.feedback?.length !== run.feedback?.length ||
    getVisibleState(toRunView(next)) !== getVisibleState(view) ||
    (hasTimer && next.counters.resumes > run.counters.resumes)
  );
}

test('in any state, the actions are exactly the commands that are accepted and have an effect', () => {
  const seen = new Set<string | null>();
  const steps = fc.array(fc.tuple(fc.noBias(fc.nat(9)), fc.noBias(fc.nat(100_000))), { minLength: 30, maxLength: 70 });
  const property = fc.property(fc.constantFrom(null, null, MILESTONE), steps, (membership, choices) => {
    const initial = createInitialRun('T-1');
    let run: Run = { ...initial, membership, policy: { ...initial.policy, rounds: 1 } };
    const dispatch = (event: RunEvent) => {
      run = reduceRun(run, event, NOW);
      return run;
    };
    const model = createWorkflowModel(() => run, dispatch);
    for (const [action, choice] of choices) {
      if (action === 9) model.advanceOutbox(choice);
      else if (action === 8 || !model.advanceStep(action < 4 ? 0 : choice)) dispatch(createEvent(run, choice));
      model.cancelIfRequired();
      const view = toRunView(run);
      const { actions, stage, resume_effect, next_step, ending } = view;
      const effectiveKinds = COMMANDS.filter((command) => hasEffect(run, view, command)).map(({ kind }) => kind);
      deepStrictEqual(
        actions.map((name) => (name === 'done' ? 'approve' : name)),
        effectiveKinds,
      );
      match(next_step, /^(forman|It|Nothing) [^`]+\.$/);
      ok(!/answer to \./.test(next_step), next_step);
      const openSpanCount = run.timeline?.filter(({ to }) => to === null).length ?? 0;
      ok(!ending || run.activeStep || openSpanCount === 0, 'an ended run has no open span');
      seen.add(stage).add(resume_effect);
    }
  });
  fc.assert(property, { seed: 18, numRuns: 40 });
  const expected = ['paused', 'blocked', 'failed', 'waiting', 'in_review', 'continue', 'recheck', 'retry'];
  expect([...seen]).toEqual(expect.arrayContaining(expected));
});

test('a run that is paused in review is paused, offers resume, and is not ready until it has been refreshed', () => {
  const driver = createRunInReview();
  expect(driver.view.actions).toEqual(['pause', 'approve', 'feedback', 'cancel']);
  expect(driver.sendCommand({ kind: 'pause' }).view).toMatchObject({
    stage: 'paused',
    next_step: 'It waits for you to resume it.',
    actions: ['resume', 'approve', 'feedback', 'cancel'],
  });
  expect(driver.sendCommand({ kind: 'resume' }).view).toMatchObject({ stage: 'in_review', refreshing: true });
});

test('a run that is cancelled in review shows no verdict and no review request while it ends', () => {
  const { view } = createRunInReview().sendCommand({ kind: 'cancel' });
  expect([getReviewVerdict(view), selectInboxDecisions(view), getStatusLabel(view)]).toEqual([null, [], 'ending']);
  expect(isSettled({ ...view, unsent_writes: 0 })).toBe(false);
});

test('a run that its plan has paused offers no resume, and says what it waits for', () => {
  const driver = new RunDriver().sendCommand({ kind: 'pause', isByPlan: true });
  expect(driver.view.actions).not.toContain('resume');
  expect(driver.view.next_step).toContain('when its plan does');
});

test('a stopped engine is reported for the runs that would advance without a command', () => {
  const describeRun = (driver: RunDriver) =>
    describeStoppedEngine({ ...driver.view, unsent_writes: driver.view.ending ? driver.view.unsent_writes : 0 });
  expect(describeRun(new RunDriver())).toContain('does not advance');
  expect(describeRun(createRunInReview())).toContain('a merge');
  expect(describeRun(createRunInReview().sendCommand({ kind: 'cancel' }).cleanUp())).toContain('has not been told');
  expect(describeRun(new RunDriver().sendCommand({ kind: 'pause' }))).toBeNull();
  expect(describeRun(new RunDriver().planTasks().buildTasks(createBlockedResult('No Redis.')))).toBeNull();
});

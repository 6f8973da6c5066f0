import { ok, strictEqual } from 'node:assert';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { resolveOrdering } from '../../../../src/domain/filing/draft.js';
import { MAX_PAYLOAD_BYTES, measureJsonBytes, truncateToBytes } from '../../../../src/domain/payload-size.js';
import { createPlanTicket } from '../../../../src/domain/plan/plan.js';
import { findSizeErrors } from '../../../../src/domain/plan/size-limits.js';
import * as inputs from '../../../../src/domain/run/activity-inputs.js';
import { validateCommand } from '../../../../src/domain/run/commands.js';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import { reduceRun } from '../../../../src/domain/run/reducer.js';
import { MAX_RUN_TASKS } from '../../../../src/domain/run/size-limits.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { limitPlanSize } from '../../../../src/domain/task/shorten-brief.js';
import { getBlockingFindings } from '../../../../src/domain/verification/evidence.js';
import { reviewAnswerFormat } from '../../../../src/prompts/review.js';
import { createInitialRun } from '../../../support/initial-run.js';
import { createPlannedTask } from '../../../support/step-results.js';
import { createRunInReview, NOW, RunDriver } from './run-driver.js';
import { createWorkflowModel } from './workflow-model.js';

/** Characters that take 1, 2, 3 and 6 bytes in JSON. */
const CHARACTERS = ['a', '"', '語', '\ud800'];
const getActualBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
const createList = <T>(length: number, item: T) => Array<T>(length).fill(item);

/** Replaces the text and the lists of `event` with very large ones. */
function inflateEvent(event: RunEvent, character: string): RunEvent {
  const text = character.repeat(4000);
  switch (event.kind) {
    case 'tasksPlanned': {
      const task = { ...event.tasks[0], goal: text, notes: text, files: createList(5, text), dependsOn: [] };
      return { ...event, tasks: createList(30, task) };
    }
    case 'taskFinished': {
      const question = { question: text, options: createList(6, text), recommended: text };
      const result = { ...event.result, summary: text, assumptions: [text, `${text}.`] };
      return { ...event, result: result.kind === 'blocked' ? { ...result, reason: text, question } : result };
    }
    case 'inspected': {
      const checks = createList(20, { ...event.inspection.checks[0], output: text });
      const files = createList(50, { path: text, added: 1, removed: 1 });
      return { ...event, inspection: { ...event.inspection, checks, files } };
    }
    case 'reviewFinished': {
      const findings = createList(25, { severity: 'minor' as const, summary: text, file: text, line: 1 });
      return { ...event, review: { ...event.review, findings: [...event.review.findings, ...findings] } };
    }
    case 'published':
      return { ...event, warnings: [text.repeat(100)] };
    case 'stepEnded':
      return { ...event, error: event.error && text.repeat(200) };
    default:
      return event;
  }
}

function createMessage(run: Run, choice: number, character: string): RunEvent {
  const [id, text] = [`event${choice}`, `${choice}`.padEnd(20_000, character)];
  const inline = createList(5, { path: 'a', line: 1, body: text });
  const messages: RunEvent[] = [
    { kind: 'command', command: { kind: 'resume' } },
    { kind: 'command', command: { kind: 'resume', note: text } },
    { kind: 'command', command: { kind: 'feedback', text } },
    { kind: 'command', command: { kind: 'answer', decision: run.decisions[0]?.id ?? '', text } },
    { kind: 'external', event: { kind: 'command', id, text } },
    { kind: 'external', event: { kind: 'feedback', id, feedback: { id, author: 'a', body: text, inline } } },
    { kind: 'external', event: { kind: 'ci', id, failures: createList(4, { id, name: id, url: null, log: text }) } },
    { kind: 'external', event: { kind: 'edited', text: { title: id, description: text.repeat(5) } } },
  ];
  return messages[choice % messages.length];
}

function listActivityInputs(run: Run) {
  const sessionInputs = Object.keys(run.sessions).map((owner) => {
    const task = run.tasks.find(({ id }) => id === owner);
    const details = task
      ? [task, inputs.getSiblingTasks(run, task)]
      : owner === 'review'
        ? [inputs.getReviewContext(run), run.inspection]
        : [inputs.describeFinishedWork(run), run.phase];
    return [inputs.createSessionInput(run, owner), details];
  });
  return [...sessionInputs, inputs.toPublishInput(run)];
}

test('the state and every activity input fit in a payload after any events, and a cancel always closes the run', () => {
  const actions = fc.array(fc.tuple(fc.noBias(fc.nat(9)), fc.noBias(fc.nat(100_000))), {
    minLength: 60,
    maxLength: 150,
    size: 'max',
  });
  let refusalCount = 0;
  const property = fc.property(fc.noBias(fc.constantFrom(...CHARACTERS)), actions, (character, steps) => {
    const initial = createInitialRun('T-1');
    let run: Run = { ...initial, policy: { ...initial.policy, notes: 'full', concurrency: 16, ticketUsd: 1000 } };
    const dispatch = (event: RunEvent) => {
      run = reduceRun(run, inflateEvent(event, character), NOW);
      ok(measureJsonBytes(run) <= MAX_PAYLOAD_BYTES, `the state fits after ${event.kind}`);
      return run;
    };
    const model = createWorkflowModel(() => run, dispatch);
    for (const [index, [action, choice]] of steps.entries()) {
      if (action >= 7 || !model.advanceStep(choice)) dispatch(createMessage(run, choice, character));
      model.cancelIfRequired();
      if (index % 10 === 0) for (const input of listActivityInputs(run)) ok(getActualBytes(input) <= MAX_PAYLOAD_BYTES);
    }
    strictEqual(measureJsonBytes(run), getActualBytes(run));
    if (run.notes.some((note) => note.includes('was not applied'))) refusalCount++;

    dispatch({ kind: 'command', command: { kind: 'cancel' } });
    model.cancelIfRequired();
    while (model.advanceStep(0));
    while (run.pendingWrites.length > 0) model.advanceOutbox(0);
    strictEqual(run.lifecycle.kind, 'closed');
  });
  fc.assert(property, { seed: 2, numRuns: 8, endOnFailure: true });
  expect(refusalCount).toBeGreaterThan(0);
});

test('truncated text fits in the limit', () => {
  const text = fc.string({ unit: fc.constantFrom(...CHARACTERS, '😀', '\n'), maxLength: 600, size: 'max' });
  const property = fc.property(text, fc.integer({ min: 120, max: 500 }), (value, maxBytes) => {
    ok(getActualBytes(truncateToBytes(value, maxBytes)) <= maxBytes);
  });
  fc.assert(property, { seed: 2 });
});

test('the largest plan keeps all of its sub-tasks, and an ordinary one is unchanged', () => {
  const [text, files] = ['語'.repeat(600), createList(100, '語'.repeat(300))];
  const fields = { notes: text.repeat(10), files, definitionOfDone: createList(12, text), dependsOn: [] };
  const { run } = new RunDriver().planTasks(limitPlanSize(createList(100, createPlannedTask(text, fields))));
  expect([run.tasks.length, run.blocker.kind]).toEqual([100, 'none']);
  const ordinaryPlan = createList(40, createPlannedTask('a', { notes: 'a'.repeat(6000) }));
  expect(limitPlanSize(ordinaryPlan)).toBe(ordinaryPlan);
});

test('feedback is never shortened, and is rejected when there is no room for it', () => {
  const driver = createRunInReview();
  const command = { kind: 'feedback', text: 'a'.repeat(20_000) } as const;
  while (!validateCommand(driver.run, command)) driver.sendCommand(command).completeRound();
  expect(validateCommand(driver.run, command)?.message).toContain('the limit is 700 kB');
  expect(driver.run.tasks.filter(({ notes }) => notes.includes(command.text))).toHaveLength(34);
});

test('a run halts with the reason when it has too many tasks', () => {
  const driver = createRunInReview();
  for (let count = 0; count < MAX_RUN_TASKS; count++)
    driver.sendCommand({ kind: 'feedback', text: 'Again', task: 'T-1.01' });
  expect(driver.run.tasks).toHaveLength(MAX_RUN_TASKS);
  expect(driver.view.halt?.reason).toContain('limit of 400 sub-tasks');
});

test('a cancel shrinks an oversized state of an earlier version', () => {
  const { run } = createRunInReview();
  const tasks = createList(100, { ...run.tasks[0], requested: true, notes: 'a'.repeat(60_000) });
  const cancelled = reduceRun({ ...run, tasks }, { kind: 'command', command: { kind: 'cancel' } }, NOW);
  expect(getActualBytes(cancelled)).toBeLessThan(MAX_PAYLOAD_BYTES);
});

test('a blocking finding survives any number of minor ones', () => {
  const findings = [...createList(500, { severity: 'minor', summary: 'a' }), { severity: 'Blocker', summary: 'b' }];
  const { value } = reviewAnswerFormat.parse({ verdict: 'approve', findings });
  expect(getBlockingFindings(value)).toMatchObject([{ summary: 'b' }]);
});

test('a plan or a push that would not fit in a payload is refused, and a plan of 1000 ordinary tickets is not', () => {
  const createPlan = (fileCount: number) => {
    const files = createList(fileCount, 'src/components/checkout/payment-form.tsx');
    const tickets = createList(1000, createPlanTicket({ id: '1', title: 'a', milestone: 'm1', files }));
    return { slug: 'shop', title: 'Shop', prd: '', budgetUsd: null, milestones: [], tickets };
  };
  expect(findSizeErrors(createPlan(10))).toEqual([]);
  expect(findSizeErrors(createPlan(100))).toMatchObject([{ message: expect.stringContaining('the limit is 1100 kB') }]);
  const draft = createList(30, { title: 'a', description: '語'.repeat(30_000), blockedBy: [], blocks: [] });
  expect(resolveOrdering(draft, [])).toEqual({ error: expect.stringContaining('at most 1100 kB') });
});

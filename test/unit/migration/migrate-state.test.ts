import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import * as z from 'zod/mini';
import type { Decision } from '../../../src/domain/decision/decision.js';
import { selectNextStep } from '../../../src/domain/run/next-step.js';
import { reduceRun } from '../../../src/domain/run/reducer.js';
import { toRunView } from '../../../src/domain/run/view.js';
import { planStateSchema } from '../../../src/domain/schemas/plan.js';
import { runSchema } from '../../../src/domain/schemas/run.js';
import { migrateDispatcher } from '../../../src/migration/migrate-dispatcher.js';
import { migrateFiling } from '../../../src/migration/migrate-filing.js';
import { migratePlan } from '../../../src/migration/migrate-plan.js';
import { convertRun, migrateRun } from '../../../src/migration/migrate-run.js';
import type { FilingV1, PlanV1, RunV1 } from '../../../src/migration/version-1/schemas.js';

const NOW = '2027-01-01T00:00:00.000Z';
const recordedRun: RunV1 = JSON.parse(readFileSync(new URL('../../replay/snapshot-1.json', import.meta.url), 'utf8'));
const runningTask = { ...recordedRun.tasks[0], status: 'in_progress', attempts: 0, failures: 0 } as const;
const createRunV1 = (overrides: Partial<RunV1> = {}): RunV1 => ({
  ...recordedRun,
  halt: null,
  decisions: [],
  stepping: true,
  tasks: [runningTask],
  ...overrides,
});
const createDecision = (overrides: Partial<Decision>): Decision => ({
  ...recordedRun.decisions[0],
  task: null,
  ...overrides,
});
const createHalt = (reason: string, paused = false) => ({ status: 'blocked', reason, paused, since: NOW }) as const;
const AWAITING = { awaiting: true, stuck: null, catchingUp: false };
const MILESTONE = { slug: 'shop', id: 'm1', into: null, chain: 0, ...AWAITING };

test('a running task becomes pending, and continues its session with the attempts that it has left', () => {
  const sessions = { [runningTask.id]: { name: '3-task', costUsd: 0.5 } };
  const runV1 = createRunV1({ sessions, tasks: [{ ...runningTask, attempts: 1, failures: 1 }] });
  expect(convertRun(runV1).tasks[0].status).toBe('in_progress');
  const run = reduceRun(migrateRun(runV1, {}), { kind: 'sessionStarted', owner: runningTask.id }, NOW);
  expect(run).toMatchObject({ activeStep: null, tasks: [{ status: 'pending' }] });
  expect(run.sessions[runningTask.id]).toMatchObject({ name: '3-task', costUsd: 0.5, attempt: 2, canRetry: false });
});

test('a planner continues its session only if it has read the current text of the ticket', () => {
  const runV1 = createRunV1({ phase: 'plan', sessions: { plan: { name: '1-plan', costUsd: 0 } } });
  const getSessionName = (title: string) => {
    const run = migrateRun(runV1, {
      lastActivity: { type: 'plan', input: { session: '1-plan', ticket: { ...runV1.ticket, title } } },
    });
    return reduceRun(run, { kind: 'sessionStarted', owner: 'plan' }, NOW).sessions.plan.name;
  };
  expect(getSessionName(runV1.ticket.title)).toBe('1-plan');
  expect(getSessionName('An earlier title')).not.toBe('1-plan');
});

test.each([
  ['gate', 'refresh', 'refresh'],
  ['verify', 'inspect', 'runChecks'],
  ['verify', 'review', 'review'],
  ['verify', 'tryOut', 'runTestPlan'],
  ['publish', 'publish', 'publish'],
  ['publish', 'land', 'mergeIntoMilestone'],
] as const)('in phase %s, an interrupted %s activity is repeated as the step %s', (phase, type, step) => {
  const run = migrateRun(createRunV1({ phase, stale: false, published: 'abc' }), {
    lastActivity: { type, input: { session: '4-review' } },
  });
  expect(selectNextStep(run)).toBe(step);
});

test('a goal whose plan has not started repeats the split from its journal, and its cost is not counted again', () => {
  const ticket = { ...recordedRun.ticket, type: 'goal' } as const;
  const counters = { ...recordedRun.counters, sessions: 2 };
  const run = migrateRun(createRunV1({ ticket, counters, phase: 'plan', plan: MILESTONE, costUsd: 1, tasks: [] }), {});
  expect(run).toMatchObject({ membership: null, sessions: { plan: { name: '2-plan' } } });
  expect(selectNextStep(run)).toBe('splitGoal');
  const report = { outcome: { kind: 'split' }, costUsd: 1, sessionId: null };
  expect(reduceRun(run, { kind: 'sessionReturned', owner: 'plan', report }, NOW).costUsd).toBe(1);
});

test.each(['plan', 'build', 'verify'] as const)('a milestone in phase %s keeps waiting for its tickets', (phase) => {
  expect(migrateRun(createRunV1({ phase, plan: MILESTONE }), {}).phase.kind).toBe('awaitingTickets');
});

test.each([
  ['none', 'paused', { halt: createHalt('Paused.', true) }],
  ['tasks', 'none', { halt: createHalt('Blocked.'), decisions: [createDecision({ task: 'T-2.01' })] }],
  ['stepFailed', 'paused', { halt: createHalt('Failed.', true), decisions: [createDecision({ kind: 'blocker' })] }],
  ['budget', 'none', { halt: createHalt('Spent.'), decisions: [createDecision({ kind: 'budget' })] }],
  ['roundLimit', 'none', { halt: createHalt('Rounds.'), decisions: [createDecision({ kind: 'rounds' })] }],
  ['planDependency', 'none', { halt: createHalt('Waiting.'), plan: { ...MILESTONE, stuck: 'Waiting.' } }],
])('a halt becomes the blocker %s and the pause %s', (blocker, pause, overrides) => {
  expect(migrateRun(createRunV1(overrides), {})).toMatchObject({ blocker: { kind: blocker }, pause: { kind: pause } });
});

test('a usage limit that still applies is not reported a second time', () => {
  const sessions = { [runningTask.id]: { name: '3-task', costUsd: 0 } };
  const runV1 = createRunV1({ sessions, policy: { ...recordedRun.policy, notes: 'full' } });
  const report = { outcome: { kind: 'limited', agent: 'command', until: NOW }, costUsd: 0, sessionId: null };
  const countComments = (limitedSessions: string[]) =>
    reduceRun(migrateRun(runV1, { limitedSessions }), { kind: 'sessionReturned', owner: runningTask.id, report }, NOW)
      .pendingWrites.length;
  expect([countComments([]), countComments(['3-task'])]).toEqual([1, 0]);
});

test('any run migrates to a valid one with the same halt, cost and pending writes', () => {
  const write = { once: 'key.7', write: { kind: 'comment', body: 'Text.' } } as const;
  const overrides = fc.record({
    phase: fc.constantFrom('prepare', 'plan', 'build', 'verify', 'publish', 'gate', 'closed'),
    halt: fc.constantFrom(null, createHalt('Paused.', true), createHalt('Failed.'), createHalt('Failed.', true)),
    plan: fc.constantFrom(undefined, MILESTONE, { ...MILESTONE, awaiting: false, onto: { ticket: 'a', branch: 'b' } }),
    supersededText: fc.constantFrom(null, { title: 'Earlier', description: '' }),
    ending: fc.constantFrom(null, { status: 'done', reason: 'Merged.', merged: true }),
    outbox: fc.constantFrom([], [write]),
    outboxWait: fc.constantFrom(null, { reason: 'Down.', since: NOW, until: NOW, upTo: 1 }),
    stale: fc.boolean(),
    behind: fc.boolean(),
    stepping: fc.boolean(),
    costUsd: fc.nat(50),
  });
  const activityType = fc.constantFrom('refresh', 'work', 'review', 'tryOut', 'land');
  fc.assert(
    fc.property(overrides, activityType, (fields, type) => {
      const runV1 = createRunV1(fields);
      const run = migrateRun(runV1, { lastActivity: { type, input: { session: '1-review' } } });
      expect(z.validate(runSchema, JSON.parse(JSON.stringify(run)))).toBe(true);
      expect(run).toMatchObject({ pendingWrites: runV1.outbox, counters: runV1.counters, costUsd: runV1.costUsd });
      expect(toRunView(run)).toMatchObject({ halt: runV1.halt, stopping: false });
      if (runV1.stale) expect(run.sync).toMatchObject({ kind: 'refreshRequired', mergeBase: runV1.behind });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a plan keeps its members, and queues the messages and final reports that were not confirmed', () => {
  const progress = { branch: 'b', paused: false, merged: false, published: 'abc', follows: null };
  const milestone = {
    id: 'm1',
    run: 'shop-m1',
    key: 'k0-m1',
    costUsd: 1,
    explore: false,
    parent: null,
    removed: false,
  };
  const planV1: PlanV1 = {
    ...{ version: 1, key: 'k', repo: 'app', host: 'host', slug: 'shop', title: 'Shop', goal: null, stamp: 'digest' },
    ...{ budgetUsd: null, chosenBudget: null, sunkUsd: 0, dayCap: null, deferred: false, ending: null },
    ...{ tickets: [], unconfirmed: [], decisions: [], faults: ['Invalid.'], remarks: [] },
    rules: { concurrency: 3, budgetUsd: 10, waitAtGate: false, pollMs: 1000 },
    counters: { runs: 0, decisions: 0 },
    milestones: [{ ...milestone, ...progress, stage: 'gate', told: AWAITING }],
  };
  const plan = migratePlan(planV1, {
    finalReports: [{ ...progress, id: '1', key: 'k0-1', stage: 'done', costUsd: 2 }],
    unconfirmedMessages: [
      { workflowId: 'shop-2@app', name: 'cancel' },
      { workflowId: 'shop-m1@app', name: 'gather', payload: { ...AWAITING, awaiting: false } },
    ],
  });
  expect(z.validate(planStateSchema, plan)).toBe(true);
  expect(plan).toMatchObject({
    filesDigest: 'digest',
    errors: ['Invalid.'],
    milestones: [{ stage: 'inReview', publishedCommit: 'abc' }],
    pendingReports: [{ id: '1', stage: 'done', costUsd: 2 }],
    pendingCommands: [
      { run: 'shop-2', kind: 'cancel' },
      { run: 'shop-m1', kind: 'updateMilestone', update: { awaiting: false, newParent: null } },
    ],
  });
});

const PROPOSAL = createDecision({ kind: 'proposal', options: ['create', 'ignore'] });
const UNDO_OFFER = createDecision({ kind: 'proposal', options: ['keep', 'undo'] });

test.each([
  ['is filing', 'filing', null, null, 'filing', null],
  ['awaits an answer', 'proposed', PROPOSAL, PROPOSAL, 'proposed', null],
  ['can still be undone', 'filed', UNDO_OFFER, UNDO_OFFER, 'filed', null],
  ['was accepted', 'filing', null, PROPOSAL, 'proposed', 'create'],
  ['is being undone', 'filing', null, UNDO_OFFER, 'filed', 'undo'],
  ['was kept', 'filed', null, UNDO_OFFER, 'filed', 'keep'],
  ['was declined', 'declined', null, PROPOSAL, 'declined', null],
] as const)('a filing that %s resumes there', (_, status, decision, lastDecision, expectedStatus, answer) => {
  const filingV1: FilingV1 = {
    ...{ version: 1, key: 'k', tracker: 'stub', tickets: [], ordering: [], created: [], warnings: [] },
    ...{ failure: null, wait: null, origin: { id: 'T-1', key: 'T-1' }, status, decision },
  };
  expect(migrateFiling(filingV1, lastDecision)).toMatchObject({
    filing: { version: 2, status: expectedStatus },
    answer,
  });
});

test('a dispatcher keeps watching and draining', () => {
  const picking = { tracker: 'stub', any: false, stack: true } as const;
  const unchangedFields = { watch: picking, drain: picking, waiting: [], pause: null };
  expect(migrateDispatcher({ version: 1, ...unchangedFields, drained: ['T-1'], faults: ['Down.'] })).toMatchObject({
    ...unchangedFields,
    drainedTickets: ['T-1'],
    pollErrors: ['Down.'],
  });
});

import { expect, test } from '@jest/globals';
import { formatRunOutcome } from '../../../../src/cli/views/run.js';
import { formatTicketRows } from '../../../../src/cli/views/tickets.js';
import type { Decision } from '../../../../src/domain/decision/decision.js';
import { renderManifest } from '../../../../src/domain/run/manifest.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { isSettled, selectInboxDecisions, toRunView } from '../../../../src/domain/run/view.js';
import { stripControlCharacters } from '../../../../src/domain/text.js';
import {
  createCheckResult,
  createDoneTask,
  createInspection,
  createPassingRun,
  createReview,
  NOW,
  PREVIOUS_COMMIT,
} from '../review-report/fixtures.js';

const createDecision = (kind: Decision['kind'], question: string): Decision => ({
  id: 'SHOP-42:1',
  ticket: 'SHOP-42',
  task: null,
  kind,
  question,
  options: [],
  recommended: null,
  deadline: null,
  askedAt: NOW,
});
const createView = (fields: Partial<Run>) => toRunView(createPassingRun({ phase: { kind: 'building' }, ...fields }));

const pause = { kind: 'paused', since: NOW } as const;
const blocker = { kind: 'tasks', status: 'failed', reason: 'No Redis.', since: NOW } as const;
const wait = { on: 'remote', reason: 'Timed out.', since: NOW, until: NOW } as const;
const outcome = { status: 'cancelled', reason: 'Cancelled.', merged: false } as const;
const inReview: Partial<Run> = { phase: { kind: 'awaitingReview' }, decisions: [createDecision('gate', 'Review it.')] };

test.each<[string, Partial<Run>, string, string, string | null]>([
  ['preparing', { phase: { kind: 'preparing' } }, 'pulled', 'preparing', null],
  ['waiting for the remote', { wait }, 'in_progress', 'waiting', 'Timed out.'],
  ['waiting for the tracker', { wait: { ...wait, on: 'tracker' } }, 'in_progress', 'building', 'Timed out.'],
  ['failed', { blocker }, 'failed', 'failed', 'No Redis.'],
  [
    'failed with a question',
    { blocker, decisions: [createDecision('blocker', 'Retry?')] },
    'failed',
    'failed',
    'Retry?',
  ],
  ['failed and paused', { blocker, pause }, 'failed', 'paused', 'No Redis.'],
  ['in review', inReview, 'in_review', 'in_review', null],
  ['paused in review', { ...inReview, pause }, 'blocked', 'paused', null],
  ['cancelled while paused', { pause, lifecycle: { kind: 'closed', outcome } }, 'cancelled', 'cancelled', 'Cancelled.'],
])('the status, stage and reason of a run that is %s', (_, fields, status, stage, status_reason) => {
  expect(createView(fields)).toMatchObject({ status, stage, status_reason });
});

test('a run that is paused in review is shown as paused, without its review request', () => {
  expect(selectInboxDecisions(createView(inReview))).toHaveLength(1);
  const view = createView({ ...inReview, pause });
  expect(selectInboxDecisions(view)).toEqual([]);
  expect(view.actions).toEqual(['resume', 'approve', 'feedback', 'cancel']);
  for (const text of [renderManifest(view), formatRunOutcome(view).join('\n'), ...formatTicketRows([view], 200)]) {
    expect(text).toContain('paused');
    expect(text).not.toMatch(/review/i);
  }
});

test('the verdict is null before the first verification, and has no reasons when ready', () => {
  expect(createView({ inspection: null, reviews: [] }).verdict).toBeNull();
  expect(createView({}).verdict).toEqual({ level: 'ready', reasons: [] });
});

const createCheckFields = (fields: object) => ({
  inspection: createInspection({ checks: [createCheckResult('npm test', fields)] }),
});
const createReviewFields = (fields: Parameters<typeof createReview>[0]) => ({ reviews: [createReview(fields)] });
const createFindingFields = (severity: 'blocker' | 'major') =>
  createReviewFields({ findings: [{ severity, summary: 'x', file: null, line: null }] });
const failedStep = {
  step: 'Export',
  cost: 'free',
  estimateUsd: null,
  command: 'npm run export',
  result: { passed: false, output: '' },
} as const;

test.each<[string, string, Partial<Run>]>([
  ['check_failed', 'draft', createCheckFields({ passed: false })],
  ['blocker_finding', 'draft', createFindingFields('blocker')],
  ['published_as_draft', 'draft', { isDraft: true }],
  ['base_failing', 'needs_attention', createCheckFields({ passed: false, failsOnBase: true })],
  ['major_finding', 'needs_attention', createFindingFields('major')],
  ['test_plan_failed', 'needs_attention', createReviewFields({ testPlan: [failedStep] })],
  ['unfinished_subtask', 'needs_attention', { tasks: [createDoneTask('a', 'a', { status: 'blocked' })] }],
  ['no_checks', 'needs_attention', { inspection: createInspection({ checks: [] }) }],
  ['review_skipped', 'needs_attention', { reviews: [] }],
  ['review_outdated', 'needs_attention', { approvedCommit: null }],
  ['unverified_commits', 'needs_attention', createCheckFields({ commit: PREVIOUS_COMMIT })],
  [
    'unverified_commits',
    'needs_attention',
    { ...createReviewFields({ commit: PREVIOUS_COMMIT }), approvedCommit: PREVIOUS_COMMIT },
  ],
  ['tests_weakened', 'needs_attention', { inspection: createInspection({ weakened: ['a', 'b'] }) }],
  [
    'criteria_unconfirmed',
    'needs_attention',
    createReviewFields({ criteria: [{ criterion: 'a', met: null, evidence: '' }] }),
  ],
  ['empty_subtask', 'needs_attention', { tasks: [createDoneTask('a', 'a', { commit: null })] }],
  ['unanswered_question', 'needs_attention', { answers: [{ question: 'a', answer: 'b', byDeadline: true }] }],
])('the reason %s gives the verdict %s', (code, level, fields) => {
  expect(createView(fields).verdict).toEqual({ level, reasons: [{ code, message: expect.stringMatching(/\w\.$/) }] });
});

function renderScreens(fields: Partial<Run>): string[] {
  const view = createView(fields);
  const screens = [formatRunOutcome(view), formatTicketRows([view], 200), formatTicketRows([view], 40)];
  return [...screens.map((lines) => stripControlCharacters(lines.join('\n'))), renderManifest(view)];
}

test('the CLI and the manifest give the verdict and its reasons', () => {
  for (const screen of renderScreens({ ...inReview, reviews: [] })) {
    expect(screen).toMatch(/needs attention.*No review ran\./is);
    expect(screen).not.toMatch(/ready/i);
  }
});

test.each<[string, Partial<Run>]>([
  ['paused', { pause }],
  ['halted', { blocker }],
  ['being reworked', { phase: { kind: 'building' } }],
  ['being verified after a fix', { phase: { kind: 'verifying', stage: 'checks' } }],
])('a run that is %s does not show its earlier verdict', (_, fields) => {
  for (const screen of renderScreens({ ...inReview, ...fields })) expect(screen).not.toMatch(/ready/i);
});

test('a recheck is followed to its end, and a postponed one offers a resume', () => {
  const postponed = { ...inReview, baseChange: { commit: PREVIOUS_COMMIT, isConflicting: false } };
  const rechecking = { ...postponed, recheck: { times: [NOW], isDue: true } };
  const states = [inReview, postponed, rechecking, { ...rechecking, pause }].map(createView);
  expect(states.map(isSettled)).toEqual([true, true, false, true]);
  expect(states.map(({ actions }) => actions.includes('resume'))).toEqual([false, true, false, true]);
  expect(renderScreens(rechecking)[1]).toMatch(/checking again.*Needs attention/);
});

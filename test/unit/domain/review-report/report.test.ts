import { expect, test } from '@jest/globals';
import { buildReviewReport } from '../../../../src/domain/review-report/report.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { toRunView } from '../../../../src/domain/run/view.js';
import {
  createCheckResult,
  createDoneTask,
  createFailingRun,
  createInspection,
  createPassingRun,
  createReview,
  NOW,
  PREVIOUS_COMMIT,
} from './fixtures.js';

const createReviewWithFinding = (severity: 'major' | 'minor') =>
  createReview({ findings: [{ severity, summary: 'x', file: null, line: null }] });
const REVIEWED_EARLIER = { reviews: [createReview({ commit: PREVIOUS_COMMIT })], approvedCommit: PREVIOUS_COMMIT };
const getSectionLabels = (run: Run, sectionTopic: string) =>
  buildReviewReport(run, NOW)
    .sections.find(({ topic }) => topic === sectionTopic)
    ?.entries.map(({ label }) => label);

test.each<[string, Partial<Run>, string, string]>([
  ['clean', {}, 'Ready for review', '1 check passed'],
  [
    'reviewed with a minor finding',
    { reviews: [createReviewWithFinding('minor')] },
    'Ready for review',
    'nothing blocking',
  ],
  ['a draft', { isDraft: true }, 'Draft', 'with unresolved problems'],
  ['unreviewed', { reviews: [] }, 'Needs attention', 'No review ran'],
  ['unchecked', { inspection: createInspection({ checks: [] }) }, 'Needs attention', 'No checks ran'],
  ['never inspected', { inspection: null, reviews: [] }, 'Needs attention', 'No checks ran'],
  ['reviewed at another commit', REVIEWED_EARLIER, 'Needs attention', 'of another commit'],
  [
    'reviewed before a person pushed',
    { reviews: REVIEWED_EARLIER.reviews },
    'Ready for review',
    'only the checks ran on them',
  ],
  ['reviewed before the ticket changed', { approvedCommit: null }, 'Needs attention', 'edited after'],
  [
    'checked at another commit',
    {
      inspection: createInspection({
        checks: [createCheckResult('a'), createCheckResult('b', { commit: PREVIOUS_COMMIT })],
      }),
    },
    'Needs attention',
    '1 check ran on another commit',
  ],
  [
    'failing a check',
    { inspection: createInspection({ checks: [createCheckResult('a', { passed: false })] }) },
    'Draft',
    '1 of 1 check failed',
  ],
  [
    'failing a check that fails on the base too',
    { inspection: createInspection({ checks: [createCheckResult('a', { passed: false, failsOnBase: true })] }) },
    'Needs attention',
    '1 of 1 check failed',
  ],
  [
    'reviewed with a major finding',
    { reviews: [createReviewWithFinding('major')] },
    'Needs attention',
    '1 open objection',
  ],
  [
    'rejected without a finding',
    { reviews: [createReview({ verdict: 'changes' })] },
    'Needs attention',
    '1 open objection',
  ],
  ['unfinished', { tasks: [createDoneTask('a', 'b', { status: 'blocked' })] }, 'Needs attention', '1 check passed'],
  [
    'flagged for weakened tests',
    { inspection: createInspection({ weakened: ['x'] }) },
    'Needs attention',
    '1 check passed',
  ],
])('the verdict of a run that is %s matches its evidence', (_, fields, headline, explanation) => {
  const { verdict } = buildReviewReport(createPassingRun(fields), NOW);
  expect(verdict.headline).toBe(headline);
  expect(JSON.stringify([verdict.reasons, verdict.explanation])).toContain(explanation);
  expect(toRunView(createPassingRun(fields)).verdict?.level === 'ready').toBe(headline === 'Ready for review');
  expect(verdict.tone === 'good').toBe(headline === 'Ready for review');
});

test('attention entries are sorted by importance', () => {
  expect(getSectionLabels(createFailingRun(), 'attention')).toEqual([
    'Failed check',
    'Major',
    'Weaker tests?',
    'Not met',
    'Unconfirmed',
    'Failed step',
    'No change',
    'Unanswered',
    'Minor',
    'Largest files',
  ]);
});

test('an unmet criterion appears once in the attention section', () => {
  const reviews = [createReview({ criteria: [{ criterion: 'a', met: false, evidence: 'b' }] })];
  expect(getSectionLabels(createPassingRun({ reviews }), 'attention')).toEqual(['Not met', 'Changed']);
});

test('a review of another commit does not mark a criterion as met', () => {
  expect(getSectionLabels(createPassingRun(REVIEWED_EARLIER), 'criteria')).toEqual(['Was met']);
});

test('elapsed time ends at readyAt, and a truncated file list has no line totals', () => {
  expect(buildReviewReport(createPassingRun(), NOW).statistics).toEqual([
    '2 files changed (+39 −4)',
    '1 review round',
    '$0.84 spent',
    '6m 12s from start to review',
  ]);
  const run = createPassingRun({
    readyAt: null,
    costUsd: 0,
    reviews: [],
    inspection: createInspection({ fileCount: 240 }),
  });
  expect(buildReviewReport(run, NOW).statistics).toEqual([
    '240 files changed',
    'no cost reported',
    '1h 0m from start to review',
  ]);
  expect(buildReviewReport(run, null).statistics).toEqual(['240 files changed', 'no cost reported']);
});

test('a run with an unconfined step needs attention, and its report says why', () => {
  const run = { ...createPassingRun(), isUnconfined: true };
  expect(toRunView(run).verdict).toMatchObject({ level: 'needs_attention', reasons: [{ code: 'unconfined' }] });
  expect(JSON.stringify(buildReviewReport(run, NOW).verdict)).toContain('ran without a sandbox');
});

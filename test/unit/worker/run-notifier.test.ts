import { expect, test } from '@jest/globals';
import type { Decision } from '../../../src/domain/decision/decision.js';
import { formatNotification, shouldNotify } from '../../../src/domain/decision/notification.js';
import type { Run } from '../../../src/domain/run/state.js';
import type { InboxEntry } from '../../../src/domain/run/view.js';
import type { VerdictCode } from '../../../src/domain/verification/verdict.js';
import { createRunNotifier } from '../../../src/worker/run-notifier.js';
import {
  createCheckResult,
  createInspection,
  createPassingRun,
  NOW,
  PREVIOUS_COMMIT,
} from '../domain/review-report/fixtures.js';

const createDecision = (number: number, kind: Decision['kind'] = 'gate'): Decision => ({
  ...{ id: `SHOP-42:${number}`, ticket: 'SHOP-42', kind, question: 'Review it.', options: [] },
  ...{ task: null, recommended: null, deadline: null, askedAt: NOW },
});
const createInspectionField = (check: object) => ({
  inspection: createInspection({ checks: [createCheckResult('npm test', check)] }),
});

const publishing = createPassingRun({ phase: { kind: 'publishing' } });
const ready = createPassingRun({ phase: { kind: 'awaitingReview' }, decisions: [createDecision(1)] });
const unverified: Run = { ...ready, ...createInspectionField({ commit: PREVIOUS_COMMIT }) };
const rechecking: Run = { ...unverified, phase: { kind: 'verifying', stage: 'checks' } };
const failing: Run = { ...ready, ...createInspectionField({ passed: false }) };
const paused: Run = { ...ready, pause: { kind: 'paused', since: NOW } };

const READY = 'SHOP-42 is ready for review';

test.each<[string, Run[], string[]]>([
  ['a recheck that changes nothing', [publishing, ready, unverified, rechecking, ready], [READY]],
  ['a recheck after a worker restart', [ready, unverified, rechecking, ready], []],
  ['a failed recheck', [publishing, ready, rechecking, failing, failing, ready], [READY, 'SHOP-42 is a draft', READY]],
  ['a publication before a recheck', [publishing, unverified, ready], ['SHOP-42 needs attention', READY]],
  ['rework', [publishing, ready, publishing, { ...ready, decisions: [createDecision(2)] }], [READY, READY]],
  ['a pause during the publication', [publishing, paused], []],
  ['a resume after that pause', [publishing, paused, ready], [READY]],
  [
    'a question',
    [ready, { ...ready, decisions: [createDecision(1), createDecision(2, 'rounds')] }],
    ['SHOP-42 needs you'],
  ],
])('the notifications for %s', (_, states, expectedTitles) => {
  const titles: string[] = [];
  const notifyRunChange = createRunNotifier((entry) => titles.push(formatNotification(entry).title));
  for (const [index, run] of states.slice(1).entries()) notifyRunChange(run, states[index]);
  expect(titles).toEqual(expectedTitles);
});

test('a new reason is announced while a recheck is pending, and a new message for the same reason is not', () => {
  const createEntry = (message: string, ...codes: VerdictCode[]): InboxEntry => ({
    ...createDecision(1),
    verdict: { level: 'needs_attention', reasons: codes.map((code) => ({ code, message })) },
  });
  const notified = createEntry('a', 'flaky_check');
  expect(shouldNotify(createEntry('b', 'flaky_check'), notified)).toBe(false);
  expect(shouldNotify(createEntry('a', 'flaky_check', 'base_moved'), notified)).toBe(false);
  expect(shouldNotify(createEntry('a', 'base_conflict', 'flaky_check', 'base_moved'), notified)).toBe(true);
});

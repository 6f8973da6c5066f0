import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { planAnswerFormat, replanAnswerFormat } from '../../../src/prompts/plan.js';
import { workAnswerFormat } from '../../../src/prompts/work.js';

test('a plan is parsed leniently', () => {
  const subtasks = [
    { goal: ' a\u001b[2J ', notes: null, files: 'a.ts' },
    { goal: 'b', depends_on: '1', extra: 1 },
  ];
  expect(planAnswerFormat.parse({ subtasks })).toMatchObject({
    value: { tasks: [{ goal: 'a', notes: '', files: ['a.ts'], dependsOn: [] }, { dependsOn: [1] }] },
  });
});

test.each([
  [{ subtasks: [] }, 'no sub-tasks'],
  [{ subtasks: [{ goal: 'a', depends_on: [0] }] }, 'positions are from 1 to 1'],
  [{ subtasks: [{ goal: 'a', depends_on: [1] }] }, 'cycle (1 needs 1)'],
  [{ subtasks: [{ goal: ' ' }] }, 'subtasks.0.goal'],
  ['prose', 'JSON object'],
])('the plan %j is rejected with a validation error', (answer, expectedError) => {
  expect(planAnswerFormat.parse(answer)).toEqual({ error: expect.stringContaining(expectedError) });
});

test('a plan may be empty when work already exists', () => {
  expect(replanAnswerFormat.parse({ subtasks: [] })).toEqual({ value: { kind: 'planned', tasks: [] } });
  expect(replanAnswerFormat.parse({})).toEqual({ error: expect.stringContaining('no sub-tasks') });
});

test.each([
  [{ question: 'Which?' }, { kind: 'asked', question: { question: 'Which?', options: [], recommended: null } }],
  [{ subtasks: [], question: { text: 'Which?', recommendation: 'a' } }, { question: { recommended: 'a' } }],
  [
    { subtasks: null, question: null, declined_reason: 'Done.' },
    { kind: 'declined', reason: 'Done.' },
  ],
  [{ subtasks: [{ goal: 'a' }], question: { question: '' }, declined_reason: ' ' }, { kind: 'planned' }],
])('the planner’s answer %j is accepted', (answer, value) => {
  expect(planAnswerFormat.parse(answer)).toMatchObject({ value });
});

test('status is case-insensitive, and a string question is used as the reason', () => {
  expect(workAnswerFormat.parse({ status: ' Blocked', summary: null, question: 'Which?' })).toMatchObject({
    value: { status: 'blocked', reason: 'Which?', question: { question: 'Which?', options: [], recommended: null } },
  });
  expect(workAnswerFormat.parse({ status: 'finished' })).toEqual({ error: expect.stringContaining('status') });
});

test('parsing any JSON returns a value or an error, and never throws', () => {
  const anyJson = fc.jsonValue({ maxDepth: 2 });
  const subtasks = fc.array(fc.record({ goal: fc.string(), depends_on: anyJson, files: anyJson }), { maxLength: 3 });
  const answers = fc.oneof(
    anyJson,
    fc.record({ status: fc.constant('done'), question: anyJson, assumptions: anyJson, subtasks }),
  );
  const property = fc.property(answers, (answer) => {
    for (const format of [planAnswerFormat, workAnswerFormat])
      expect(Object.keys(format.parse(answer)).join()).toMatch(/^(value|error)$/);
  });
  fc.assert(property, { seed: 9, numRuns: 500 });
});

import { expect, test } from '@jest/globals';
import {
  MAX_BODY_LENGTH,
  renderPullRequestBody,
  renderPullRequestReply,
} from '../../../../src/domain/review-report/markdown.js';
import { buildReviewReport } from '../../../../src/domain/review-report/report.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { createDoneTask, createFailingRun, createPassingRun, createReview, NOW } from './fixtures.js';

const renderBody = (run: Run, template: string | null = null) =>
  renderPullRequestBody(buildReviewReport(run, NOW), template);

function expectInOrder(text: string, parts: string[]) {
  let remainingText = text;
  for (const part of parts) {
    expect(remainingText).toContain(part);
    remainingText = remainingText.slice(remainingText.indexOf(part) + part.length);
  }
}

test('a small passing change has a short body', () => {
  const text = renderBody(createPassingRun());
  expectInOrder(text, [
    'now quoted',
    '[SHOP-42](https://tracker.example/SHOP-42)',
    '**Ready for review.** 1 check passed on 9f3c2ab',
  ]);
  expect(text.match(/(?<=^### ).*/gm)).toEqual(['Look at first', 'Acceptance criteria', 'Checks', 'Sub-tasks']);
  expect(text.length).toBeLessThan(1000);
});

test('the body of a failing run includes all of its evidence', () => {
  expectInOrder(renderBody(createFailingRun()), [
    'Draft',
    'The stream ends before its last flush.',
    '`npm test` on 9f3c2ab in 14s. It fails on the base branch too.',
    'expected 50000 rows',
    '**Round 2:**',
    '`src/export/csv.ts:31`',
    '**Earlier blocker:** Quotes are not doubled',
    'The guide already covers it.',
    'Lines end in CRLF.',
    'Nobody answered by the deadline',
    'Answer: Yes',
    '**Stacked on:** SHOP-40',
    '**Conflicts with:** SHOP-39, SHOP-44',
    'SHOP-39 → SHOP-42 (this one) → SHOP-44',
    'and it failed',
    'and it passed',
    'Not run.',
    '**paid (~$0.40):**',
    '**do-not-run:**',
  ]);
});

test('a template keeps its text and order, and content is inserted only under matching headings', () => {
  const template = [
    '<!--\n## Summary\n-->',
    '```\n# Testing\n```',
    '## 📝 Description\n<!-- What and why -->',
    '## Type of change\n- [ ] Bug',
    'Related issue(s)\n---',
    '**How has this been tested?**',
    '## Test checklist\n- [ ] I added tests',
  ];
  const text = renderBody(createPassingRun(), template.join('\n\n').replaceAll('\n', '\r\n'));
  const [comment, code, description, type, issue, tested, checklist] = template as [string, ...string[]];
  const order = [
    'Ready for review',
    comment,
    code,
    description,
    'now quoted',
    type,
    issue,
    '[SHOP-42]',
    tested,
    '`npm test`',
    checklist,
    '### Acceptance criteria',
  ];
  expectInOrder(text, order.map(String));
  for (const uniqueText of ['[SHOP-42]', '`npm test`']) expect(text.split(uniqueText)).toHaveLength(2);
});

test.each([
  ['<!-- open', '<!-- open\n-->\n'],
  ['~~~~\nopen', 'open\n~~~~\n'],
])('an unclosed block %j at the end of a template is closed', (template, expectedText) => {
  expectInOrder(renderBody(createPassingRun(), template), [expectedText, '### Checks']);
});

test.each([
  'Fixes #12',
  'closes: ENG-3',
  'RESOLVED a/b#4',
  'fix https://forge.example/a/b/issues/5',
  'completes issue `ENG-6`',
])('the closing keyword in %j is disabled without a visible change', (summary) => {
  const text = renderBody(createPassingRun({ reviews: [createReview({ summary })] }));
  const [keyword = ''] = summary.split(' ');
  expect(text).not.toContain(keyword);
  expect(text.replace(/[\u2060\\]/g, '')).toContain(summary);
});

test('ordinary words and identifiers are not escaped', () => {
  const summary = 'This fixes the prefix-2 case of snake_case_name in `a<b>`.';
  expect(renderBody(createPassingRun({ reviews: [createReview({ summary })] }))).toContain(summary);
});

test('an oversized body drops background entries before evidence and adds a truncation note', () => {
  const run = createFailingRun();
  run.tasks.unshift(...Array.from({ length: 300 }, (_, index) => createDoneTask(`T.${index}`, 'word '.repeat(400))));
  const text = renderBody(run);
  expect(text.length).toBeLessThan(MAX_BODY_LENGTH);
  expectInOrder(text, [
    'Draft',
    'expected 50000 rows',
    'The guide already covers it.',
    '282 not shown',
    'do-not-run',
    'size limit',
  ]);
});

test('a reply gives the verdict, then each task and the verification results', () => {
  const completedTasks = [
    createDoneTask('SHOP-42.fix1', 'Address feedback: rename it', { log: 'Renamed `esc`.' }),
    createDoneTask('SHOP-42.fix2', 'Make CI pass: e2e', { commit: null, log: 'The runner had no disk.' }),
  ];
  const reply = renderPullRequestReply(buildReviewReport(createPassingRun(), NOW), completedTasks);
  expectInOrder(reply, [
    'Ready for review',
    'rename it',
    '9f3c2ab',
    'Renamed `esc`.',
    '**No change:**',
    'no disk',
    '**Passed:** `npm test`',
  ]);
  expectInOrder(renderPullRequestReply(buildReviewReport(createFailingRun(), NOW), completedTasks), [
    'Draft',
    '**Failed check:** `npm test`',
  ]);
});

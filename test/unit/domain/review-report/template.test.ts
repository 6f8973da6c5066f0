import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readPullRequestTemplates } from '../../../../src/config/detection/conventions/pull-request-templates.js';
import { CHANGE_TYPES } from '../../../../src/domain/commit/change-type.js';
import { type CommitConvention, NO_CONVENTION } from '../../../../src/domain/commit/convention.js';
import { renderPullRequestBody } from '../../../../src/domain/review-report/markdown.js';
import { buildReviewReport } from '../../../../src/domain/review-report/report.js';
import { selectTemplate } from '../../../../src/domain/review-report/template/select-template.js';
import { findHeadingSlot } from '../../../../src/domain/review-report/template/slots.js';
import { collectVerifiedFacts } from '../../../../src/domain/review-report/template/verified-facts.js';
import { buildPullRequestTitle } from '../../../../src/domain/review-report/title.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { createContext } from '../../config/detection/fixtures.js';
import {
  createCheckResult,
  createDoneTask,
  createFailingRun,
  createInspection,
  createPassingRun,
  NOW,
} from './fixtures.js';

function createProvenRun(checks = [createCheckResult('npm test'), createCheckResult('npm run lint')]): Run {
  const regressionProof = { status: 'proven' as const, tests: [], cases: [], explanation: '' };
  const run = createPassingRun({ inspection: createInspection({ checks, regressionProof }) });
  const description = 'A confidential customer cannot export.';
  return { ...run, ticket: { ...run.ticket, labels: ['bug'], description } };
}

function renderBody(template: string | null, run = createProvenRun()): string {
  const facts = collectVerifiedFacts(run, { isSignedOff: true });
  return renderPullRequestBody(buildReviewReport(run, NOW), template, { type: 'fix', facts });
}

test('the body starts with what changed and why, after any verdict other than ready', () => {
  expect(renderBody(null)).toMatch(/^Fields that .*\n\nTicket: .*\n\n✅ \*\*Ready/);
  expect(renderBody('## Checklist\n- [ ] A\n## Summary')).toMatch(/^Fields that .*## Summary\n\nFields that/s);
  expect(renderBody('## Summary', createFailingRun())).toMatch(/^❌ \*\*Draft.*## Summary/s);
  const tasks = [createDoneTask('SHOP-42.01', 'Quote', { log: '# Quoted fields, @all.' })];
  expect(renderBody(null, createPassingRun({ reviews: [], tasks }))).toContain('\\# Quoted fields, @\u2060all.');
});

test('each section gets its own answer, in place of its instructions', () => {
  const body = renderBody(
    [
      '---\nname: Default\n---',
      '# Pull request',
      '## **Description**\n> Please include a summary,\n> and some context.\n\nFixes # (issue)\nFixes #\n\n---',
      '### Why are the changes needed?\n<!-- Clarify. -->',
      '## Type of change\n- [ ] 🐛 Bug fix (changes no API)\n- [ ] New feature\n- [ ] Tests added',
      '## Pruebas\n<!-- Describe the tests that you ran -->',
      '### Did you use generative AI?',
      '## Changes\n-\n-',
      '## Reviewer checklist\n- [ ] Tests pass',
    ].join('\n\n'),
  );
  expect(body).toMatch(
    /^# Pull request\n\n## \*\*Description\*\*\n\nFields that .*\n\nTicket: [^\n]*\n\n---\n\n### Why/s,
  );
  expect(body).toContain('<!-- Clarify. -->\n\nQuote fields in the CSV export');
  expect(body).toContain('- [x] 🐛 Bug fix (changes no API)\n- [ ] New feature\n- [ ] Tests added');
  expect(body).toContain('you ran -->\n\n**Checks**');
  expect(body).toContain('generative AI?\n\nCoding agents');
  expect(body).toMatch(/## Changes\n\n.*\n\n.*Quote fields when.*\n\n## Reviewer checklist\n- \[ \] Tests/);
  expect(body).not.toMatch(/Please include|some context|Fixes #|confidential/);
});

test.each([
  ['Change Summary', 'summary'],
  ['What this PR does / why we need it', 'summary'],
  ['What changes were proposed in this pull request?', 'summary'],
  ['What is the new behavior?', 'summary'],
  [':bulb: Motivation and Context', 'motivation'],
  ['What is the current behavior?', 'motivation'],
  ['Which issue(s) this PR fixes', 'ticket'],
  ['How was this patch tested?', 'testing'],
  ['What kind of change does this PR introduce?', 'type'],
  ['Breaking changes', undefined],
  ['Screenshots', undefined],
])('the heading "%s" asks for the %s', (heading, slot) => {
  expect(findHeadingSlot(heading)).toBe(slot);
});

const VERIFIED_LABELS = [
  'New and existing unit tests pass locally with my changes',
  'I have added tests that prove my fix is effective or that my feature works',
  'Ideally, include a test that fails without this PR but passes with it.',
  'Lint passes (`npm run lint`)',
  'I ran `npm run test`',
  'All commits are [signed off](https://example.invalid/dco)',
];
const UNVERIFIED_LABELS = [
  'I have signed the CLA',
  'I have performed a self-review of my own code',
  'I ran the tests manually',
  'Tests pass on CI',
  'Tests pass and coverage stays at 100%',
  'Tests pass\n  on Windows',
  'Tests and docs are added',
  'Integration tests pass',
  'No tests were added',
  'I ran `npm test` and `npm run check`',
  'I added a changeset',
  'The build succeeds',
  'Commits are signed',
  'Tests',
  '已添加测试',
  'Tests fail',
  'Tests fail with my changes',
  '❌ Tests pass',
  '~~Tests pass~~',
  'Tests pass in:',
  'Tests pass\n  locally\n  on Windows',
  'Tests pass\non Windows',
  'Frontend\n  * [ ] Tests pass',
  'All new code is covered by tests',
  'Tests should be added',
  'Tests are needed and lint passes',
  'Tests were added and updated',
  'Lint changes',
  'Signed off by',
  'Windows\n\n## Manual tests\n* [ ] Tests pass',
];

test('a box is ticked only if its whole claim is verified', () => {
  const labels = [...VERIFIED_LABELS, ...UNVERIFIED_LABELS];
  const template = `${labels.map((label) => `* [X] ${label}`).join('\n')}\n<!--\n* [ ] Tests pass\n-->`;
  const listTicked = (run?: Run) => renderBody(template, run).match(/(?<=^\* \[x\] ).*/gim);
  expect(listTicked()).toEqual(VERIFIED_LABELS);
  const checks = [
    createCheckResult('npm test', { isFlaky: true }),
    createCheckResult('npm run lint', { passed: false }),
  ];
  expect(listTicked(createProvenRun(checks))).toEqual([VERIFIED_LABELS[1], VERIFIED_LABELS[5]]);
});

test.each([
  ['Tests pass', 'test -d src', []],
  ['Tests pass', 'npm test || true', []],
  ['Lint passes', 'npm run lint; npm test', []],
  ['Lint passes', 'npm run lint && npm test', ['Lint passes']],
  ['Formatting passes', 'npx jest format.test.js', []],
  ['Formatting passes', 'npx prettier --write .', []],
  ['Build changes', 'npm run build', []],
])('the box "%s" after the check `%s` gives %j', (label, command, expected) => {
  const run = createPassingRun({ inspection: createInspection({ checks: [createCheckResult(command)] }) });
  expect(renderBody(`- [ ] ${label}`, run).match(/(?<=^- \[x\] ).*/gm) ?? []).toEqual(expected);
});

test('a changeset is no edit of the changelog file, and a bug fix is no breaking change', () => {
  const files = [{ path: '.changeset/a.md', added: 5, removed: 0 }];
  const run = createProvenRun();
  const body = renderBody(
    '- [ ] Changeset added\n- [ ] Updated `CHANGELOG.md`\n## Type\n- [ ] Fix (non-breaking)\n- [ ] Fix (breaking)',
    { ...run, inspection: createInspection({ ...run.inspection, files }) },
  );
  expect(body.match(/(?<=^- \[x\] ).*/gm)).toEqual(['Changeset added', 'Fix (non-breaking)']);
});

test('no template loses a heading or a box, or hides the verdict', () => {
  const lines = [
    '## Summary',
    '## Tests',
    '**Why**',
    'Describe it',
    '- [ ] A',
    '<!--',
    '-->',
    '```',
    'Fixes #',
    '---',
    '',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...lines), { maxLength: 15 }), (templateLines) => {
    const body = renderBody(templateLines.join('\n'));
    const listStructure = (items: string[]) => items.filter((line) => /^## |^- \[ \]/.test(line));
    expect(listStructure(body.split('\n'))).toEqual(listStructure(templateLines));
    expect(body.split('**Ready for review.**')).toHaveLength(2);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each<[Record<string, string>, string | null]>([
  [{ 'docs/pull_request_template.md': 'docs', '.github/PULL_REQUEST_TEMPLATE': 'github' }, 'github'],
  [{ 'Docs/Pull_Request_Template.TXT': 'docs' }, 'docs'],
  [{ 'PULL_REQUEST_TEMPLATE/feature.md': 'feature', 'PULL_REQUEST_TEMPLATE/bug_fix.md': 'fix' }, 'fix'],
  [{ 'PULL_REQUEST_TEMPLATE/feature.md': 'feature', 'PULL_REQUEST_TEMPLATE/release.md': 'release' }, null],
])('of %j, a fix gets the template %j', (contents, expected) => {
  expect(selectTemplate(readPullRequestTemplates(createContext(contents).files), 'fix')).toBe(expected);
});

const TYPED: CommitConvention = { ...NO_CONVENTION, prefix: 'typed', types: [...CHANGE_TYPES] };

test.each<[CommitConvention, string[], string]>([
  [NO_CONVENTION, [], 'SHOP-42: Quote fields in the CSV export of orders'],
  [TYPED, ['fix(csv): escape commas'], 'fix(csv): escape commas (SHOP-42)'],
  [TYPED, ['feat: goal 1'], 'feat: quote fields in the CSV export of orders (SHOP-42)'],
  [TYPED, ['test(a): add cases', 'feat(b)!: quote'], 'feat!: quote fields in the CSV export of orders (SHOP-42)'],
  [{ ...TYPED, maxHeaderLength: 50 }, [], 'feat: quote fields in the CSV (SHOP-42)'],
  [{ ...NO_CONVENTION, prefix: 'ticketBrackets' }, ['[SHOP-42] escape commas'], '[SHOP-42] escape commas'],
])('title %#: the commits and the ticket give a title in the convention', (convention, subjects, expected) => {
  const tasks = subjects.map((_, index) => createDoneTask(`SHOP-42.0${index + 1}`, `Goal ${index + 1}`));
  const commits = subjects.map((subject, index) => ({ subject, task: `SHOP-42.0${index + 1}` }));
  const fixCommit = { subject: 'fix: address the review', task: 'SHOP-42.fix1' };
  expect(buildPullRequestTitle(createPassingRun({ tasks }), convention, [fixCommit, ...commits]).title).toBe(expected);
});

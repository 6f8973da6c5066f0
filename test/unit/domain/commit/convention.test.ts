import { expect, test } from '@jest/globals';
import { readCommitRules } from '../../../../src/config/detection/conventions/commit-rules.js';
import { detectCommitConvention } from '../../../../src/domain/commit/detect-convention.js';
import { type CommitDescription, DEFAULT_FORM, formatCommitMessage } from '../../../../src/domain/commit/message.js';
import { createContext } from '../../config/detection/fixtures.js';

function detectConvention(subjects: string[], files: Record<string, string> = {}) {
  const history = subjects.map((subject) => ({ author: 'Test test@example.invalid', subject, hasSignOff: false }));
  return detectCommitConvention(history, readCommitRules(createContext(files).files));
}

function formatMessage(overrides: Partial<CommitDescription>): string {
  const subject = 'ABC-42.01: Limit the request rate';
  const description = { ticket: 'ABC-42', task: 'ABC-42.01', subject, body: '', type: 'feat' } as const;
  return formatCommitMessage({ ...description, paths: ['src/net/limit.ts'], ...overrides }, DEFAULT_FORM);
}

const getHeader = (overrides: Partial<CommitDescription>) => formatMessage(overrides).split('\n')[0];
const TYPED_HISTORY = ['feat(net): add a pool (#3)', 'fix: close it', 'docs(cli): list flags', 'Initial commit'];
const PLAIN_HISTORY = ['Add a pool', 'Fix a leak', 'Remove a flag', 'Use a map', 'Make it lazy'];

test.each([
  [TYPED_HISTORY, 'feat(net): limit the request rate'],
  [['feature: Add a', 'bugfix: Close b', 'feature: Add c'], 'feature: Limit the request rate'],
  [['ENH: add a', 'BUG: close b', 'DOC: list c'], 'ENH: limit the request rate'],
  [['feat(X-1): add a', 'fix(X-2): close b', 'fix(X-3): close c'], 'feat(ABC-42): limit the request rate'],
  [['net: add a', 'cli: close b', 'doc: list c'], 'net: limit the request rate'],
  [['parser: add a', 'cli: close b', 'ui: list c'], 'net: limit the request rate'],
  [['[Net] Add a', '[CLI] Close b', '[UI] List c'], '[Net] Limit the request rate'],
  [['X-1 Add a', 'X-2 Close b', 'X-3: List c'], 'ABC-42 Limit the request rate'],
  [['[X-1] Add a', '[X-2] Close b', '[X-3] List c'], '[ABC-42] Limit the request rate'],
  [['✨ Add a', '🐛 Close b', '♻️ Split c'], '✨ Limit the request rate'],
  [[':bug: fix: a', ':memo: docs: b', ':bug: fix: c'], ':sparkles: feat: limit the request rate'],
  [PLAIN_HISTORY, 'Limit the request rate'],
  [PLAIN_HISTORY.map((subject) => `${subject.toLowerCase()}.`), 'limit the request rate.'],
  [['fix: a', 'fix: b'], 'ABC-42.01: Limit the request rate'],
  [['wip', 'more', 'fix: a', 'Added b', 'stuff', 'Fix c'], 'ABC-42.01: Limit the request rate'],
  [[...Array(25).fill('fix: a'), ...Array(100).fill('Add b')], 'feat: limit the request rate'],
])('the history %j gives "%s"', (subjects, expected) => {
  expect(getHeader({ convention: detectConvention(subjects) })).toBe(expected);
});

test('the commits of bots are no evidence, and sign-offs are', () => {
  const history = [
    ...Array(20).fill({ author: 'dependabot[bot] a@example.invalid', subject: 'chore: bump a', hasSignOff: false }),
    ...PLAIN_HISTORY.map((subject) => ({ author: 'Test test@example.invalid', subject, hasSignOff: true })),
  ];
  expect(detectCommitConvention(history, {})).toMatchObject({ prefix: 'plain', hasSignOff: true });
});

test('a sign-off needs a clear history, or a linter that refuses a commit without one', () => {
  const hasSignOff = (signedCount: number, files: Record<string, string> = {}) => {
    const history = PLAIN_HISTORY.map((subject, index) => ({
      author: 'Test',
      subject,
      hasSignOff: index < signedCount,
    }));
    return detectCommitConvention(history, readCommitRules(createContext(files).files)).hasSignOff;
  };
  const createConfig = (level: number) => ({ '.commitlintrc': `rules: {signed-off-by: [${level}, always]}` });
  expect([hasSignOff(3), hasSignOff(0, { DCO: 'Text' }), hasSignOff(0, createConfig(1))]).toEqual([
    false,
    false,
    false,
  ]);
  expect([hasSignOff(4), hasSignOff(0, createConfig(2))]).toEqual([true, true]);
});

test('a reference closes no issue, and starts no footer', () => {
  const convention = detectConvention(TYPED_HISTORY);
  const body = 'It failed (#3), see https://example.invalid/a#b and `#4`.\nBREAKING CHANGE: Closes: acme/app#5.';
  expect(formatMessage({ subject: '#12 fails, fixes #7', body, type: 'fix', paths: [], convention })).toBe(
    'fix: `#12` fails, fixes `#7`\n\nIt failed (`#3`), see https://example.invalid/a#b and `#4`.\n\n' +
      'BREAKING CHANGE: Closes: `acme/app#5`.\n\nForman-Task: ABC-42.01\n',
  );
  expect(getHeader({ subject: 'ABC-42.01: Resolve #1, like #2' })).toBe('ABC-42.01: Resolve `#1`, like #2');
});

test.each([
  ['Bugfix(cli): Close the socket.', 'fix(cli): close the socket'],
  ['feat!: drop the old flag', 'feat(net)!: drop the old flag'],
  ['🐛 Close the socket', 'fix(net): close the socket'],
  ['cli: close the socket', 'feat(cli): close the socket'],
  ['fix: guard parse(): it throws', 'fix(net): guard parse() it throws'],
  ['HttpClient retries', 'feat(net): HttpClient retries'],
  [`Limit the rate ${'of requests '.repeat(6)}to the endpoint`, `feat(net): limit the rate${' of requests'.repeat(6)}`],
])('the subject "%s" of an agent becomes "%s"', (subject, expected) => {
  expect(getHeader({ subject, convention: detectConvention(TYPED_HISTORY) })).toBe(expected);
});

const SEMANTIC_WORKFLOW = `jobs:
  title:
    steps:
      - uses: amannn/action-semantic-pull-request@v5
        with:
          requireScope: true
          types: |
            feature
            fix`;
const COMMITLINT_SCRIPT = `export default {
  extends: ['@commitlint/config-conventional'], // 'scope-empty': [2, 'always']
  rules: {
    'scope-enum': [RuleConfigSeverity.Error, 'always', [
      'core', // The default
      'cli',
    ]],
    "scope-empty": [2, "never"],
    'header-max-length': [2, 'always', 30],
  },
};`;

test.each<[Record<string, string>, string]>([
  [
    { 'package.json': '{"commitlint": {"extends": "@commitlint/config-conventional"}}' },
    'feat: limit the request rate',
  ],
  [{ 'commitlint.config.ts': COMMITLINT_SCRIPT }, 'feat(core): limit the request'],
  [
    {
      '.config/commitlintrc.yml':
        'rules:\n  type-enum: [2, always, [Feat]]\n  subject-case: [2, always, sentence-case]',
    },
    'Feat: Limit the request rate',
  ],
  [{ 'pyproject.toml': '[tool.commitizen]\nname = "cz_conventional_commits"' }, 'feat: limit the request rate'],
  [{ '.gitlint': '[general]\ncontrib=CT1\n[title-max-length]\nline-length=25' }, 'feat: limit the request'],
  [{ '.github/workflows/title.yml': SEMANTIC_WORKFLOW }, 'feature(net): limit the request rate'],
  [
    {
      '.commitlintrc': 'rules: {type-empty: [2, never], scope-empty: [2, never], scope-enum: [2, always, [ui, repo]]}',
    },
    'feat(repo): limit the request rate',
  ],
  [{ '.commitlintrc': '{{ [' }, 'Limit the request rate'],
])('the settings %j take precedence over the history', (files, expected) => {
  expect(getHeader({ convention: detectConvention(PLAIN_HISTORY, files) })).toBe(expected);
});

test('a merge keeps its subject unless the linter checks merges, and a sign-off is the last trailer', () => {
  const merge = { task: null, subject: "Merge branch 'main' into ABC-42", paths: [] };
  const convention = detectConvention(TYPED_HISTORY);
  expect(getHeader({ ...merge, type: 'chore', convention })).toBe(merge.subject);
  expect(getHeader({ ...merge, type: 'chore', convention: { ...convention, appliesToMerges: true } })).toBe(
    "chore: merge branch 'main' into ABC-42",
  );
  expect(formatMessage({ body: 'Why.', signOff: 'Test <test@example.invalid>' })).toMatch(
    /\n\nWhy\.\n\nForman-Task: ABC-42\.01\nSigned-off-by: Test <test@example\.invalid>\n$/,
  );
});

import { expect, test } from '@jest/globals';
import { getCheckKind, hasOnlyStaticErrors } from '../../../../src/domain/verification/check-kinds.js';
import {
  isBugFixTicket,
  isRefactorTicket,
  mentionsFailingTest,
} from '../../../../src/domain/verification/proof/ticket-intent.js';
import {
  getTestFileKind,
  isDocumentationFile,
  isReportedFile,
} from '../../../../src/domain/verification/test-files.js';

const PATHS_BY_KIND = {
  test: `test/a.js src/a.spec.ts src/__tests__/a.tsx test.js packages/a/test.js spec/a.js e2e/login.ts a.cy.ts pkg/a_test.go
    test_a.py app/tests.py tests/unit/test_a.py tests/cli.rs src/parser/tests.rs src/test/java/a/Parser.java
    app/src/androidTest/kotlin/A.kt spec/models/user_spec.rb test/user_test.rb App.Tests/Parser.cs tests/Unit/UserTest.php`,
  support: `test/helpers/db.js test/fixtures/a.json test/data.csv src/__snapshots__/a.test.js.snap src/__mocks__/fs.js conftest.py
    tests/__init__.py pkg/testdata/a_test.go tests/common/mod.rs spec/spec_helper.rb spec/fixtures/a.yml src/setupTests.ts
    src/test/resources/a.xml`,
  source: `src/spec/parser.js latest.js contest/a.js src/commands/test.ts src/api-spec.ts spec/openapi.yaml openapi.spec.yaml
    src/main/java/a/AbTest.java src/main/java/test/A.java Latest.cs attest.py app/fixtures/users.json lib/testing.rb`,
};

test.each(Object.entries(PATHS_BY_KIND))('common layouts are classified as %s', (kind, paths) => {
  expect(paths.split(/\s+/).filter((path) => (getTestFileKind(path) ?? 'source') !== kind)).toEqual([]);
});

test('documentation excludes code, fixtures and data', () => {
  const documents = ['README.md', 'LICENSE', 'docs/a.png', 'pkg/guide.rst'];
  const others = ['docs/conf.py', 'test/fixtures/a.md', 'requirements.txt', 'src/license.js', 'src/docs/a.json'];
  expect([...documents, ...others].filter(isDocumentationFile)).toEqual(documents);
});

test('a compiled test is attributed to its source file only', () => {
  expect(isReportedFile('dist/test/a.test.js', 'test/a.test.ts')).toBe(true);
  expect(isReportedFile('pkg/dist/a.test.js', 'pkg/src/a.test.ts')).toBe(true);
  expect(isReportedFile('test/unit/a.test.js', 'test/e2e/a.test.js')).toBe(false);
  expect(isReportedFile('dist/unit/a.test.js', 'src/e2e/a.test.ts')).toBe(false);
});

test.each(
  Object.entries({
    static: ['npm run lint', 'pnpm type-check', 'npx tsc --noEmit', 'uv run ruff check .', 'cargo clippy', './lint.sh'],
    build: ['npm run build', 'cd web && npx tsc', 'go build ./...', 'make build'],
    test: ['npm test', './check.sh', 'node test.js', 'npm run lint && jest', 'make check', 'node test/lint-rules.js'],
  }),
)('commands are classified as %s', (kind, commands) => {
  expect(commands.filter((command) => getCheckKind(command) !== kind)).toEqual([]);
});

test('a type error is told from a failed test', () => {
  const typeError = "test/a.ts(3,1): error TS2345: Argument of type 'Error' is not assignable.\n";
  expect(hasOnlyStaticErrors(typeError)).toBe(true);
  expect(hasOnlyStaticErrors(`${typeError}AssertionError: 1 == 2`)).toBe(false);
  expect(hasOnlyStaticErrors('expected 1')).toBe(false);
});

test.each<[boolean, string, string?, string[]?]>([
  [true, 'Refactor the parser'],
  [true, 'refactor(cli): split main'],
  [true, 'Split the parser', '', ['Refactoring']],
  [true, 'Split the parser', 'Move the lexer out.\r\n\r\n- No behaviour change.\r\n'],
  [true, 'Rename sum to total (no behavior change)'],
  [true, 'Extract a helper', 'This is a pure refactor.'],
  [true, 'Extract a helper', 'Move it to util.js without changing behaviour.'],
  [true, 'Extract a helper', 'Behaviour must stay the same.'],
  [false, 'Fix the crash after the refactor'],
  [false, 'Extract emails from text'],
  [false, 'Refactor the parser and fix the crash'],
  [false, 'Refactor broke the login page'],
  [false, 'refactor!: drop the old API'],
  [false, 'Refactor the parser', '', ['bug']],
  [false, 'Trim names', 'This is not a refactor.'],
  [false, 'Trim names', 'Otherwise, no behaviour change.'],
  [false, 'Trim names', 'No behaviour change for other fields. Existing behaviour must stay the same.'],
  [false, 'Add --json', 'No behaviour change.'],
])('isRefactorTicket is %s for %j %j %j', (...[expected, title, description = '', labels = []]) => {
  expect(isRefactorTicket({ title, description, labels })).toBe(expected);
});

test('a bug fix is recognised by its title or label', () => {
  const titles = ['Fix the crash', 'fix(cli): exit code', 'Fix typos in names', 'Fixture clean-up', 'Split the parser'];
  expect(titles.filter((title) => isBugFixTicket({ title, labels: [] }))).toEqual(titles.slice(0, 2));
  expect(isBugFixTicket({ title: 'Crash', labels: ['type: Bug'] })).toBe(true);
});

test('a report of a failing test is told from a request for one', () => {
  const reports = ['Fix the failing sum test', 'CI is red', 'test/sum.test.js fails on main', 'Make the tests pass'];
  const others = ['Add a test that fails without the fix', 'Login fails', 'Fix sum, with a failing test first'];
  expect(
    [...reports, ...others].filter((title) => mentionsFailingTest({ title, description: '', labels: [] })),
  ).toEqual(reports);
});

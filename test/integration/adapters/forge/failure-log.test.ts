import { expect, test } from '@jest/globals';
import { createGitHubCodeHost } from '../../../../src/adapters/forge/github/github-code-host.js';
import { extractLogExcerpt } from '../../../../src/adapters/forge/github/log-excerpt.js';
import { createPullRequestFixture } from './github-fixture.js';

const formatLogLines = (...lines: string[]) => lines.map((line) => `2025-01-01T00:00:00.1234567Z ${line}\r\n`).join('');

/** Fetches the log through a new code host instance, as a restarted worker would. */
async function fetchFirstFailureLog({ codeHost, target }: Awaited<ReturnType<typeof createPullRequestFixture>>) {
  const [check] = (await codeHost.getPullRequest(1)).failedChecks;
  if (!check) throw new Error('No check failed');
  return (await createGitHubCodeHost(target)).getFailureLog(check);
}

test('an Actions failure returns the failing step as plain text, without sending the token to the log host', async () => {
  const fixture = await createPullRequestFixture();
  const log = formatLogLines(
    '##[group]Run npm ci',
    'added 300 packages',
    '##[group]Run npm test',
    '##[endgroup]',
    '\u001b[31mFAIL\u001b[0m greet.test.js\u0007',
    '##[error]Process completed with exit code 1.',
    'Post job cleanup.',
  );
  fixture.github.addCheckRun(1, { log });
  expect(await fetchFirstFailureLog(fixture)).toBe(
    'Run npm test\nFAIL greet.test.js\n##[error]Process completed with exit code 1.',
  );
  expect(fixture.github.storageRequests).toHaveLength(1);
  expect(JSON.stringify(fixture.github.storageRequests)).not.toContain(fixture.github.settings.token);
});

test.each([
  ['another CI app', undefined],
  ['a job whose log has expired', null],
])('%s returns the output of the check run', async (_, log) => {
  const fixture = await createPullRequestFixture();
  fixture.github.addCheckRun(1, { summary: '2 tests failed', log });
  expect(await fetchFirstFailureLog(fixture)).toBe('2 tests failed');
});

test('a commit status returns its description', async () => {
  const fixture = await createPullRequestFixture();
  fixture.github.addStatus(1, { description: 'Build 7 broke' });
  expect(await fetchFirstFailureLog(fixture)).toBe('Build 7 broke');
});

test('a check with no output returns a placeholder message with its URL', async () => {
  const fixture = await createPullRequestFixture();
  fixture.github.addCheckRun(1, { name: 'lint' });
  expect(await fetchFirstFailureLog(fixture)).toMatch(/^lint failed and left no output.*See http/);
});

test('a failed download is an outage whose message omits the signed URL', async () => {
  const fixture = await createPullRequestFixture();
  fixture.github.addCheckRun(1, { log: 'unreachable' });
  const redirect = { status: 302, headers: { location: `${fixture.github.url}/storage?signature=signed` } };
  fixture.github.onRequest(({ path }) => (path.endsWith('/logs') ? redirect : path === '/storage' && 'drop'));
  await expect(fetchFirstFailureLog(fixture)).rejects.toMatchObject({
    errorKind: 'outage',
    message: expect.not.stringContaining('signed'),
  });
});

test('the excerpt of a large log has the first failure and the last error, within the size limit', async () => {
  function* generateLog() {
    yield formatLogLines('##[group]Run npm test', 'FAIL early.test.js', '  expected 1, got 2');
    for (let count = 0; count < 200; count++) yield 'x'.repeat(65_536);
    for (let count = 0; count < 20_000; count++) yield formatLogLines(`Error: case ${count}`);
    yield formatLogLines('##[error]Process completed with exit code 1.');
    for (let count = 0; count < 2000; count++) yield formatLogLines('cleaning up');
  }
  const excerpt = await extractLogExcerpt(generateLog());
  expect(excerpt.length).toBeLessThanOrEqual(12_000);
  expect(excerpt).toMatch(/^FAIL early.test.js\n {2}expected 1, got 2\n/);
  expect(excerpt).toMatch(/case 19999\n##\[error\]Process completed with exit code 1.$/);
});

test('a later failing step does not hide the first, however the log is split into chunks', async () => {
  const log = formatLogLines(
    '##[group]Run test',
    'boom',
    '##[error]exit 1',
    '##[group]Run upload',
    '##[error]no report',
  );
  expect(await extractLogExcerpt([...log])).toBe('Run test\nboom\n##[error]exit 1\nRun upload\n##[error]no report');
});

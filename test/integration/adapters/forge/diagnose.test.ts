import { expect, test } from '@jest/globals';
import { createGitHubFixture } from './github-fixture.js';

const remedy = expect.any(String);

test('reports the user, the repository and the push permission', async () => {
  const { codeHost } = await createGitHubFixture();
  expect(await codeHost.diagnose()).toMatchObject([
    { level: 'ok', detail: expect.stringMatching(/^octocat .*GH_TOKEN/) },
    { level: 'ok', detail: 'acme/app, default branch main' },
    { level: 'ok', detail: 'octocat can push to acme/app' },
  ]);
});

test('an app token, which has no user, passes all diagnoses', async () => {
  const { codeHost } = await createGitHubFixture({ login: 'forman[bot]' });
  expect((await codeHost.diagnose()).map(({ level }) => level)).toEqual(['ok', 'ok', 'ok']);
});

test('each failure is reported under its own topic with a remedy, and is not thrown', async () => {
  const { github, codeHost } = await createGitHubFixture({ checkRunsReadable: false });
  const getLastDiagnosis = async () => (await codeHost.diagnose()).at(-1);
  expect(await getLastDiagnosis()).toMatchObject({ topic: 'GitHub checks', level: 'warn', remedy });
  github.settings.checkRunsReadable = true;
  github.grantPermission('octocat', 'read');
  expect(await getLastDiagnosis()).toMatchObject({ topic: 'GitHub push permission', level: 'fail', remedy });
  github.grantPermission('octocat', 'none');
  expect(await getLastDiagnosis()).toMatchObject({ topic: 'GitHub repository', level: 'fail', remedy });
  github.settings.token = 'rotated';
  expect(await getLastDiagnosis()).toMatchObject({ topic: 'GitHub sign-in', level: 'fail', remedy });
  github.startOutage('drop');
  expect(await getLastDiagnosis()).toMatchObject({ level: 'fail', remedy: expect.stringContaining('reached') });
});

test("the push permission is the token's access, not the role of its user, and nothing is written", async () => {
  const { github, codeHost } = await createGitHubFixture();
  const defaults = { ...github.settings };
  const diagnoseWith = async (settings: Partial<typeof defaults>) => {
    Object.assign(github.settings, defaults, settings);
    return (await codeHost.diagnose()).find(({ topic }) => topic === 'GitHub push permission');
  };
  for (const settings of [{ scopes: ['public_repo'] }, { scopes: null }, { login: 'forman[bot]' }])
    expect(await diagnoseWith(settings)).toMatchObject({ level: 'ok' });
  for (const settings of [
    { scopes: ['repo:status', 'gist'] },
    { scopes: [] },
    { scopes: null, tokenWritable: false },
    { login: 'forman[bot]', tokenWritable: false },
  ])
    expect(await diagnoseWith(settings)).toMatchObject({
      level: 'fail',
      detail: expect.stringContaining('GH_TOKEN'),
      remedy,
    });

  github.onRequest(({ path }) => path.endsWith('/info/refs') && { status: 200, body: '<html>Sign in</html>' });
  expect(await diagnoseWith({ scopes: null })).toMatchObject({ level: 'warn', remedy });
  expect(github.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('each rule that would reject the sample push is reported with its fix, unless the user may bypass it', async () => {
  const { github, codeHost } = await createGitHubFixture();
  const sample = {
    branch: 't-1/greet',
    commitMessage: 'T-1.01: Greet\n\nForman-Task: T-1.01\n',
    authorEmail: 'dev@example.com',
    committerEmail: 'dev@example.com',
    isSigned: false,
  };
  const createRule = (type: string, operator: string, pattern: string, negate = false) => ({
    type,
    parameters: { operator, pattern, negate },
  });
  github.addRuleset({ branches: /^main$/, rules: [{ type: 'pull_request', parameters: { dismiss_stale: true } }] });
  github.addRuleset({ bypass: 'always', rules: [{ type: 'update' }] });
  github.addRuleset({
    rules: [
      { type: 'deletion' },
      createRule('commit_message_pattern', 'regex', '(?i)\\At-[[:digit:]]+'),
      createRule('committer_email_pattern', 'ends_with', '@example.com'),
      createRule('branch_name_pattern', 'contains', 'wip', true),
    ],
  });
  expect(await codeHost.diagnosePushRules(sample)).toMatchObject([{ level: 'ok' }]);

  github.addRuleset({
    name: 'Conventions',
    bypass: 'pull_requests_only',
    rules: [
      { type: 'creation' },
      createRule('branch_name_pattern', 'starts_with', 'feature/'),
      createRule('commit_message_pattern', 'regex', '^(feat|fix): '),
      createRule('commit_author_email_pattern', 'contains', 'example', true),
      { type: 'required_signatures' },
    ],
  });
  const findings = await codeHost.diagnosePushRules(sample);
  expect(findings.map(({ level, detail, remedy }) => `${level} ${detail} ${remedy}`)).toEqual(
    [
      /^fail The ruleset "Conventions" restricts the creation of the branch t-1\/greet .*branchTemplate/,
      /branch name "t-1\/greet", which must start with "feature\/" .*branchTemplate/,
      /commit message "T-1.01: Greet.*must match "\^\(feat\|fix\): "/,
      /author email .*must not contain "example" .*user\.email/,
      /signed commits .*commit\.gpgSign/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await codeHost.diagnosePushRules({ ...sample, isSigned: true })).toHaveLength(4);
  expect(await codeHost.diagnosePushRules({ ...sample, rewordedMessages: ['T-1 Greet', 'feat: greet'] })).toHaveLength(
    4,
  );

  github.startOutage(404);
  expect(await codeHost.diagnosePushRules(sample)).toMatchObject([{ level: 'ok' }]);
  github.startOutage(503);
  expect(await codeHost.diagnosePushRules(sample)).toMatchObject([{ level: 'warn', remedy }]);
});

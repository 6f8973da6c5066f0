import { existsSync, statSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { createDispatcherState } from '../../../src/domain/dispatch/state.js';
import { SITE } from '../../support/fake-jira/accounts.js';
import { COLLEAGUE } from '../../support/fake-jira/site.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const getIssueEvents = ({ jira }: TestEnvironment, key: string) =>
  jira.log.flatMap((line) =>
    line.startsWith(`${key} `) ? line.slice(key.length + 1).replace('comment forman: ', '') : [],
  );
const matchPrefixes = (...lines: string[]) => lines.map((line) => expect.stringMatching(`^${line}`));

test('push, pull, a halt, an answer by comment, a merge and its follow-up all work on Jira', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'jira', github: true });
  const { jira, agent } = testEnv;
  const transitions = { ...jira.settings.transitions, blocked: 'Block', shipped: 'done' };
  const settings = { ...jira.settings, transitions, pollSeconds: 0.5 };
  testEnv.configure({ jira: settings });
  agent.on('draft', () => ({
    tickets: [{ title: 'First', description: 'Use `Array<string>`.', blocks: [2] }, { title: 'Second' }],
  }));
  agent.on('build', (call) =>
    call.prompt.includes('use the_blue one')
      ? writeDeclaredFiles(call)
      : { status: 'blocked', blocked_reason: 'Which one?' },
  );
  agent.on('review', () => ({ verdict: 'approve', findings: [{ severity: 'minor', summary: 'The name misleads.' }] }));

  await testEnv.expectExit(0, 'push', '--yes', 'two things');
  jira.addComment('ACME-1', 'Mind the cache.', { author: COLLEAGUE });
  expect(await testEnv.runJson('next')).toMatchObject({
    ready: ['ACME-1'],
    waiting: [{ reason: 'blocked by ACME-1 (not started)' }],
  });

  await testEnv.expectExit(1, 'pull', '--ticket', 'acme-1');
  expect(jira.getIssue('ACME-1').status).toBe('Blocked');
  expect(agent.getCalls('plan')[0].prompt).toMatch(/`Array<string>`[\s\S]*Colleague, [\d-]+: Mind the cache\./);
  jira.addComment('ACME-1', '/forman use the_blue one');
  await waitUntil(() => jira.getIssue('ACME-1').status === 'In Review');

  testEnv.configure({ jira: { ...settings, newIssueType: 'Chore' }, followUps: { auto: true } });
  jira.getIssue('ACME-2').labels = [];
  testEnv.github.mergePull(1, { method: 'squash' });
  await waitUntil(() => testEnv.readState('ACME-1').status === 'done');
  const proposal = await waitUntil(async () => (await testEnv.runJson('inbox')).decisions[0]);
  expect(proposal).toMatchObject({ kind: 'proposal', question: expect.stringContaining('valid issue type') });
  expect((await testEnv.expectExit(0, 'pull')).stdout).toMatch(/Nothing is ready.*1 proposal/s);
  jira.getIssue('ACME-2').labels = ['forman'];
  testEnv.configure({ jira: settings });
  await waitUntil(() => jira.getIssue('ACME-1').status === 'Done');
  await testEnv.expectExit(0, 'answer', 'ACME-1:follow-up', 'create');

  expect(getIssueEvents(testEnv, 'ACME-1')).toEqual(
    matchPrefixes(
      ...['created', 'Started', 'moved to In Progress', 'The plan has 1', 'Blocked: .*Which one', 'moved to Blocked'],
      ...[
        'moved to In Progress',
        'ACME-1:1: took your text',
        'Review 1 approved',
        'linked',
        'The pull request needs attention',
        'moved to In Review',
      ],
      ...['The run has ended', 'Shipped', 'moved to Done', 'The minor findings .* ACME-3'],
    ),
  );
  expect(agent.getCalls('plan')).toHaveLength(1);
  expect(jira.getIssue('ACME-3')).toMatchObject({
    summary: 'Follow-ups from ACME-1',
    priority: 'Low',
    labels: expect.arrayContaining(['forman', 'follow-up']),
  });
  expect(jira.links.map(({ inward, type, outward }) => `${inward.key} ${type} ${outward.key}`)).toEqual([
    'ACME-1 Blocks ACME-2',
    'ACME-3 Relates ACME-1',
  ]);
  expect((await testEnv.runJson('next')).ready).toEqual(['ACME-2', 'ACME-3']);
  expect(jira.violations).toEqual([]);
});

test('an outage and expired credentials do not block the run, and every write arrives once and in order', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'jira', github: true });
  const { jira, agent } = testEnv;
  const { apiToken } = jira.accounts;
  const notificationLog = `${testEnv.outputDirectory}/notifications`;
  testEnv.configure({ hooks: { notify: `echo $FORMAN_KIND >> ${notificationLog}` } });
  // A resume skips the outbox's remaining backoff.
  const retryOutbox = () => testEnv.expectExit(0, 'resume', 'ACME-1', '--detach');
  jira.addIssue();
  agent.on('build', async (call) => {
    await waitUntil(() => getIssueEvents(testEnv, 'ACME-1').length === 3);
    jira.onRequest(() => ({ kind: 'status', status: 503 }));
    return writeDeclaredFiles(call);
  });
  await testEnv.expectExit(0, 'pull');
  expect(testEnv.readState('ACME-1')).toMatchObject({ status: 'in_review', tracker_unreachable: true });

  jira.accounts.apiToken = 'revoked';
  jira.onRequest(undefined);
  await retryOutbox();
  await waitUntil(() => testEnv.readState('ACME-1').waiting[0]?.reason.includes('JIRA_API_TOKEN'));
  expect((await testEnv.runJson('inbox')).decisions).toMatchObject([
    { kind: 'sign-in', question: expect.stringMatching(/\d writes will be sent/) },
  ]);
  expect(await testEnv.runJson('next')).toMatchObject({ code: 'sign_in' });

  const seenBodies = new Set<string>();
  jira.onRequest(({ write, route, body }) => {
    // The first write succeeds, which resets the backoff.
    const isFirstAttempt =
      write &&
      getIssueEvents(testEnv, 'ACME-1').length > 3 &&
      !route.startsWith('PUT') &&
      !seenBodies.has(JSON.stringify(body));
    seenBodies.add(JSON.stringify(body));
    return isFirstAttempt && { kind: 'drop-response' };
  });
  jira.accounts.apiToken = apiToken;
  await retryOutbox();
  await waitUntil(() => testEnv.readState('ACME-1').unsent_writes === 0);
  expect(getIssueEvents(testEnv, 'ACME-1')).toEqual(
    matchPrefixes(
      'Started',
      'moved to In Progress',
      'The plan',
      'Review 1',
      'linked',
      'The pull request needs attention',
      'moved to In Review',
    ),
  );
  expect((await testEnv.runJson('inbox')).decisions).toEqual([]);
  expect(testEnv.read(notificationLog)).toBe('gate\nsign-in\n');
  expect(jira.violations).toEqual([]);
});

test('init configures Jira, an invalid filter exits with 2, and the inbox shows owner tasks and a pause without Jira requests', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'jira' });
  const { jira } = testEnv;
  testEnv.configure({ jira: undefined });
  Object.assign(testEnv.env, { JIRA_EMAIL: undefined, JIRA_API_TOKEN: undefined });
  const runInit = (token: string) =>
    testEnv.startCli(['init', '--tracker', 'jira'], {
      input: `https://${SITE}/\n${jira.accounts.email}\n${token}\nacme\n`,
    }).done;

  expect(await runInit('mistyped')).toMatchObject({ code: 2, stderr: expect.stringContaining('did not accept') });
  expect(testEnv.read('.forman/config.json')).not.toContain('jira');
  expect((await runInit(jira.accounts.apiToken)).code).toBe(0);
  expect(JSON.parse(testEnv.read('.forman/config.json')).jira.transitions).toEqual({
    started: 'In Progress',
    review: 'In Review',
    blocked: 'Blocked',
  });

  expect((await testEnv.expectExit(0, 'init')).stdout).toMatch(/already set up.*about 0 issues.*review: "In Review"/s);
  const initTracker = async (tracker: string) => {
    await testEnv.expectExit(0, 'init', '--tracker', tracker);
    return JSON.parse(testEnv.read('.forman/config.json')).tracker;
  };
  expect([await initTracker('local'), await initTracker('jira')]).toEqual(['local', 'jira']);

  const addOwnerTask = () => jira.addIssue({ labels: ['forman', 'forman-owner'] });
  jira.addBlockingLink(addOwnerTask(), addOwnerTask());
  const { output } = await testEnv.expectExit(0, 'doctor');
  expect(output).toMatch(/as Owner[\s\S]*about 2 issues[\s\S]*review: "In Review"/);
  expect(output).not.toContain(jira.accounts.apiToken);

  const requestCount = jira.requests.length;
  const writePause = (since: string) =>
    testEnv.write(
      '.forman/dispatcher.json',
      JSON.stringify({
        ...createDispatcherState('key', { tracker: 'jira', any: false, stack: false }),
        pause: { since, reason: 'Jira failed.' },
      }),
    );
  writePause(new Date().toISOString());
  expect(await testEnv.runJson('inbox')).toMatchObject({
    decisions: [{ ticket: 'ACME-1', kind: 'owner-task' }],
    fyi: [{ kind: 'pause' }, { ticket: 'ACME-2', question: expect.stringContaining('after ACME-1') }],
  });
  writePause('2020-01-01T00:00:00Z');
  expect((await testEnv.expectExit(0, 'inbox')).stdout).toMatch(/Needs you now\n.*\n.*still paused/);
  expect(jira.requests).toHaveLength(requestCount);

  testEnv.configure({ jira: { site: SITE, jql: 'lables = forman' } });
  expect((await testEnv.expectExit(2, 'next')).stderr).toContain("Field 'lables' does not exist");
});

test('OAuth signs in to a chosen site, handles concurrent token refreshes, and signs out', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'jira' });
  const { accounts, settings } = testEnv.jira;
  testEnv.configure({ jira: { jql: settings.jql } });
  testEnv.env.JIRA_API_TOKEN = undefined;
  accounts.sites = ['other.atlassian.net', SITE];
  const file = `${testEnv.env.HOME}/.config/forman/jira-${SITE}.json`;

  const login = testEnv.startCli(['jira', 'login', '--paste', '--port', '9000'], { keepInput: true });
  login.child.stdin.write(`${accounts.clientId}\n${accounts.clientSecret}\n`);
  const consentUrl = await waitUntil(() => /(http\S+authorize\S+)\n/.exec(login.output())?.[1]);
  expect(consentUrl).toContain('localhost%3A9000');
  login.child.stdin.end(`${accounts.approveConsent(consentUrl)}\n2\n`);
  expect(await login.done).toMatchObject({ code: 0, stdout: expect.stringContaining(`Signed in to ${SITE} as Owner`) });
  expect(statSync(file).mode & 0o777).toBe(0o600);

  accounts.accessTokens.clear();
  const [{ stdout }] = await Promise.all([1, 2, 3].map(() => testEnv.expectExit(0, 'jira', 'status')));
  expect(stdout).toMatch(/with OAuth\. The token expires at/);
  expect(accounts.refreshCount).toBe(1);

  await testEnv.expectExit(0, 'next');
  await testEnv.expectExit(0, 'jira', 'logout');
  expect(existsSync(file)).toBe(false);
  expect((await testEnv.expectExit(2, 'next')).stderr).toContain('not signed in');
});

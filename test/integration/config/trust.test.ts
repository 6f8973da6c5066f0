import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { recheckApproval } from '../../../src/activities/runtime/retained-config.js';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { saveSettings } from '../../../src/client/setup/init.js';
import { toTrustReport } from '../../../src/client/setup/trust.js';
import { loadConfig } from '../../../src/config/config.js';
import { settingsSchema } from '../../../src/config/schema.js';
import { loadTrustedSettings } from '../../../src/config/settings.js';
import { deleteApprovalRecord } from '../../../src/config/trust/approval-record.js';
import { approveAllSettings } from '../../../src/config/trust/approve.js';
import { createTempDirectory, writeTestFile } from '../adapters/tracker/fixtures.js';

const SHARED = 'forman.config.json';
const PRIVATE = '.forman/config.json';
const CHECKS = { checks: ['make test'] };

function createCheckout(sharedSettings?: object) {
  const dir = realpathSync(createTempDirectory());
  const root = join(dir, 'app');
  const env = { HOME: join(dir, 'home'), PATH: process.env.PATH };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, env, stdio: 'pipe' });
  const write = (path: string, content: object | string) =>
    writeTestFile(join(root, path), typeof content === 'string' ? content : JSON.stringify(content));
  const load = (checkout = root) => loadTrustedSettings(env, checkout);
  mkdirSync(root);
  git('init', '--quiet');
  if (sharedSettings) write(SHARED, sharedSettings);
  return {
    dir,
    root,
    env,
    git,
    write,
    load,
    getStatus: (checkout = root) => load(checkout).trust.status,
    approve: (checkout = root) => approveAllSettings(env, checkout, load(checkout).trust),
  };
}

test.each([
  { checks: ['x'] },
  ...['setup', 'beforeTask', 'afterTask', 'afterTicket', 'notify'].map((name) => ({ hooks: { [name]: 'x' } })),
  { agent: { kind: 'command', command: ['x'] } },
  { agent: { kind: 'codex', price: { input: 0, output: 0 } } },
  { routing: { review: { executable: 'x' } } },
  { routes: [{ label: 'a', agent: { kind: 'acp', command: ['x'] } }] },
  { fallback: { executable: 'x' } },
  { copyFiles: ['.env'] },
  { passEnv: ['NPM_TOKEN'] },
  { remote: 'other' },
  { jira: { site: 'other.atlassian.net' } },
  { budget: { dayUsd: 101 } },
  { ticketsDir: '.git/hooks' },
  { sandbox: { enabled: false } },
  { sandbox: { unixSockets: true } },
  ...['hosts', 'readable', 'writable'].map((name) => ({ sandbox: { [name]: ['x'] } })),
])('%j is not loaded until it is approved', (values) => {
  const { load, getStatus, approve } = createCheckout(values);
  expect(getStatus()).toBe('unapproved');
  expect({ ...load().settings, jira: load().settings.jira?.site }).toEqual(settingsSchema.parse({}));
  approve();
  expect(load()).toMatchObject({ settings: values, trust: { status: 'trusted' } });
});

test('harmless values need no approval', () => {
  const values = {
    concurrency: 9,
    agent: { kind: 'codex', model: 'large' },
    budget: { ticketUsd: 5 },
    passEnv: [],
    plansDir: 'docs/plans',
    sandbox: { enabled: true },
  };
  expect(createCheckout(values).load()).toMatchObject({ settings: values, trust: { status: 'trusted', settings: [] } });
});

test("a budget up to the user's own needs no approval", () => {
  const { write, getStatus } = createCheckout({ budget: { dayUsd: 500 } });
  write('../home/.config/forman/config.json', { budget: { dayUsd: 500 }, ...CHECKS });
  expect(getStatus()).toBe('trusted');
});

test('a `__proto__` key cannot supply a setting', () => {
  const { write, load } = createCheckout();
  write(SHARED, '{"hooks": {"__proto__": {"setup": "x"}}, "__proto__": {"checks": ["x"]}}');
  expect(load().settings).toEqual(settingsSchema.parse({}));
});

describe('after approval', () => {
  const APPROVED = { ...CHECKS, agent: { kind: 'command', command: ['x'] }, passEnv: ['A'] };
  function createApprovedCheckout(values: object = APPROVED) {
    const checkout = createCheckout(values);
    checkout.approve();
    return checkout;
  }

  test('harmless keys, comments, order, CRLF, a BOM and a withdrawn permission need no new approval', () => {
    const { write, load } = createApprovedCheckout();
    const agent = '"agent": {"model": "m", "command": ["x"], "kind": "command"}';
    write(SHARED, `\ufeff{\r\n// comment\r\n${agent},\r\n"concurrency": 2, "checks": ["make test"],\r\n}`);
    expect(load()).toMatchObject({ settings: { concurrency: 2, passEnv: [] }, trust: { status: 'trusted' } });
  });

  test.each([{ checks: ['other'] }, { checks: [] }, { checks: undefined }, { agent: {} }, { hooks: { setup: 'x' } }])(
    'the change %j leaves the approved values in effect',
    (change) => {
      const { write, load } = createApprovedCheckout();
      write(SHARED, { ...APPROVED, ...change, concurrency: 2 });
      expect(load().trust.status).toBe('changed');
      expect(load().settings).toEqual(settingsSchema.parse({ ...APPROVED, concurrency: 2 }));
    },
  );

  test('the report shows both values, with invisible characters escaped', () => {
    const { write, load } = createApprovedCheckout(CHECKS);
    write(SHARED, { checks: ['a\u001b[2K\r\u009b\u202e\u200b\u{e0041}'] });
    expect(toTrustReport(load().trust).settings).toMatchObject([
      { state: 'changed', previous: '["make test"]', value: '["a\\u001b[2K\\r\\u009b\\u202e\\u200b\\udb40\\udc41"]' },
    ]);
  });

  test('a rename and `git clean` keep it; a copy and a new clone at the same path do not get it', () => {
    const { dir, root, git, write, getStatus, approve } = createApprovedCheckout();
    const [copy, renamed] = [join(dir, 'copy'), join(dir, 'renamed')];
    git('add', SHARED);
    git('clean', '-fdx');
    cpSync(root, copy, { recursive: true });
    expect(getStatus(copy)).toBe('unapproved');
    write(`../copy/${SHARED}`, { checks: ['other'] });
    approve(copy);
    renameSync(root, renamed);
    write(SHARED, APPROVED);
    git('init', '--quiet');
    expect([getStatus(renamed), getStatus(copy), getStatus(root)]).toEqual(['trusted', 'trusted', 'unapproved']);
  });

  test.each([
    [{ agent: { executable: 'bin/run' } }, 'unapproved'],
    [{ agent: { kind: 'command', command: ['sh', 'bin/run'] } }, 'trusted'],
    [{ agent: { kind: 'command', command: ['sh', 'bin/run'] }, sandbox: { enabled: false } }, 'unapproved'],
    [{ hooks: { notify: 'sh "bin/run" $FORMAN_KIND' }, sandbox: { enabled: false } }, 'unapproved'],
    [{ hooks: { notify: 'date >> bin/run' }, sandbox: { enabled: false } }, 'trusted'],
  ])('with %j, an edit of the script gives the status %s', (values, expectedStatus) => {
    const { write, approve, getStatus } = createCheckout(values);
    write('bin/run', 'one');
    approve();
    write('bin/run', 'changed');
    expect(getStatus()).toBe(expectedStatus);
  });
});

test('a configuration that the worker retains loses its approval with a script edit or a revocation', () => {
  const { root, env, write, approve } = createCheckout({ agent: { executable: 'bin/run' } });
  write('bin/run', 'one');
  approve();
  const config = loadConfig(env, root);
  const getStatus = () => recheckApproval(env, root, config).trust.status;
  write(SHARED, '{invalid');
  write('bin/run', 'changed');
  expect(getStatus()).toBe('unapproved');
  write('bin/run', 'one');
  expect(getStatus()).toBe('trusted');
  deleteApprovalRecord(env, root);
  expect(getStatus()).toBe('unapproved');
});

describe(PRIVATE, () => {
  test("is the user's until git tracks it", () => {
    const { write, git, getStatus } = createCheckout();
    write(PRIVATE, CHECKS);
    write('.forman/tickets/T-1.md', 'x');
    git('add', '.forman/tickets');
    expect(getStatus()).toBe('trusted');
    git('add', PRIVATE);
    expect(getStatus()).toBe('unapproved');
  });

  test.each([
    ['100644', '.FORMAN/Config.json'],
    ['100644', '.forman/conﬁg.json'],
    ['120000', '.forman'],
    ['160000', '.Forman'],
  ])('needs approval if the index has mode %s at %s', (mode, path) => {
    const { write, git, getStatus } = createCheckout();
    write(PRIVATE, CHECKS);
    git('update-index', '--add', '--cacheinfo', `${mode},${'1'.repeat(40)},${path}`);
    expect(getStatus()).toBe('unapproved');
  });

  test('needs approval if it links to a tracked file', () => {
    const { root, write, git, getStatus } = createCheckout();
    write('team/config.json', CHECKS);
    git('add', 'team');
    symlinkSync('team', join(root, '.forman'));
    expect(getStatus()).toBe('unapproved');
  });

  test('needs approval while the git command that may have written it holds the index lock', () => {
    const { root, write, getStatus } = createCheckout();
    write('.git/index.lock', '');
    write(PRIVATE, CHECKS);
    expect(getStatus()).toBe('unapproved');
    rmSync(join(root, '.git/index.lock'));
    expect(getStatus()).toBe('trusted');
  });

  test('a value that the user saves is approved, and no other', async () => {
    const { root, env, write, git, load } = createCheckout();
    write(PRIVATE, CHECKS);
    git('add', PRIVATE);
    saveSettings({ env, workspace: await findWorkspace(root, env) }, ['jira'], { site: 'acme.atlassian.net' });
    expect(load()).toMatchObject({
      settings: { jira: { site: 'acme.atlassian.net' } },
      trust: { status: 'unapproved', changes: [{ key: 'checks' }] },
    });
  });
});

test.each([
  [{ ticketsDir: 'plans/new' }, ['plansDir', 'ticketsDir']],
  [{}, ['plansDir']],
])('with %j, a tracked symlink out of the checkout needs approval, and so does a new target', (values, keys) => {
  const { root, git, load, approve } = createCheckout(values);
  symlinkSync('../elsewhere', join(root, 'plans'));
  git('add', 'plans');
  expect(load().trust.changes.map(({ key }) => key)).toEqual(keys);
  approve();
  expect(load().trust.status).toBe('trusted');
  rmSync(join(root, 'plans'));
  symlinkSync('../home', join(root, 'plans'));
  expect(load().trust.status).toBe('unapproved');
});

test.each([
  [{}, '.forman/tickets/T-1.md', '../../../home/.ssh/id_ed25519', ['ticketsDir']],
  [{ ticketsDir: 'tickets' }, 'tickets/T-1.md', '../.env', ['ticketsDir']],
  [{}, 'plans/search', '../../home', ['plansDir']],
  [{}, 'plans/search/tickets/1.md', '../../../.git/config', ['plansDir']],
  [{}, 'plans/search/prd.md', '../../docs/prd.md', []],
])('with %j, the tracked symlink %s to %s makes %j pending', (values, path, target, keys) => {
  const { root, git, write, load, approve, getStatus } = createCheckout(values);
  write('docs/prd.md', 'x');
  git('add', 'docs');
  approve();
  write('.env', 'x');
  mkdirSync(dirname(join(root, path)), { recursive: true });
  symlinkSync(target, join(root, path));
  expect(getStatus()).toBe('trusted');
  git('add', path);
  expect(load().trust.changes.map(({ key }) => key)).toEqual(keys);
  expect(getStatus()).toBe(keys.length > 0 ? 'unapproved' : 'trusted');
  approve();
  expect(getStatus()).toBe('trusted');
});

test("a tracked symlink needs approval in a directory that the user's own settings name", () => {
  const { root, git, write, getStatus } = createCheckout();
  write(PRIVATE, { plansDir: 'roadmap' });
  symlinkSync('../home', join(root, 'roadmap'));
  git('add', 'roadmap');
  expect(getStatus()).toBe('unapproved');
});

test.each([
  { agent: { executable: 'run-agent' } },
  { agent: { kind: 'command', command: ['run-agent'] }, sandbox: { enabled: false } },
])('with %j, approval covers the program that PATH resolves into the checkout', (values) => {
  const { root, env, write, approve, getStatus } = createCheckout(values);
  env.PATH = `bin:${env.PATH}`;
  const writeProgram = (text: string) => {
    write('bin/run-agent', text);
    chmodSync(join(root, 'bin/run-agent'), 0o755);
  };
  writeProgram('one');
  approve();
  expect(getStatus()).toBe('trusted');
  writeProgram('changed');
  expect(getStatus()).toBe('unapproved');
});

test.each(['not a host', 'a.test,b.test', 'a.test:99999', '*example.test', 'a.*.test', '10.0.0.0/8', '5432', ':5432'])(
  'the entry %s of sandbox.hosts is a settings error',
  (entry) => {
    const { load } = createCheckout({ sandbox: { hosts: ['example.test', entry] } });
    expect(load).toThrow(`"sandbox.hosts.1" is "${entry}": expected a host`);
  },
);

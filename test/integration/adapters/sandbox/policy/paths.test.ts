import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { findProgramPaths } from '../../../../../src/adapters/sandbox/policy/program-paths.js';
import { createPolicyFixture, toEmptyFiles } from '../../../../support/policy-fixture.js';

const CREDENTIALS = [
  '.ssh/id_ed25519',
  '.aws/credentials',
  '.npmrc',
  '.cargo/credentials.toml',
  '.claude.json',
  '.config/gh/hosts.yml',
  '.config/forman/.env',
];
const UNRELATED = ['notes.txt', 'deploy.sh', 'code/other/index.js', 'code/other/.git/HEAD', 'Documents/tax.pdf'];

describe('by default', () => {
  test('hides everything of the user except toolchains, and only the worktree is writable', async () => {
    const toolchains = [
      '.nvm/nvm.sh',
      '.cargo/bin/cargo',
      '.rustup/settings.toml',
      '.local/share/uv/python/x',
      'certs/ca.pem',
    ];
    const { env, toPath, write, git, dir, worktree, workspace, buildPolicy } = await createPolicyFixture(
      toEmptyFiles([...CREDENTIALS, ...UNRELATED, ...toolchains]),
    );
    env.NODE_EXTRA_CA_CERTS = toPath('certs/ca.pem');
    const state = [
      join(workspace.dir, 'worker.json'),
      'code/app/.git/forman/identity.json',
      'code/app/.git/FETCH_HEAD',
    ];
    for (const path of state) write(path);
    git('worktree', 'add', '--quiet', '--detach', join(dir, 'second'));
    const { listVisible, getAccess } = await buildPolicy();
    expect(listVisible([...CREDENTIALS, ...UNRELATED, ...state, 'code/app/README.md', '../second'])).toEqual([]);
    const readOnly = [...toolchains, 'code/app/.git/objects', 'code/app/.git/config', join(worktree, '.git')];
    expect(readOnly.filter((path) => getAccess(path) !== 'read')).toEqual([]);
    expect(getAccess(worktree)).toBe('write');
    expect((await buildPolicy({}, { isWorktreeReadOnly: true })).getAccess(worktree)).toBe('read');
  });

  test.each([
    ['remote.origin.url', 'https://user:hunter2@example.invalid/app.git'],
    ['http.https://example.invalid/.extraheader', 'X-Key: hunter2'],
    ['github.token', 'hunter2'],
  ])('hides the git configuration if %s holds a credential', async (key, value) => {
    const { git, buildPolicy } = await createPolicyFixture();
    git('config', key, value);
    expect((await buildPolicy()).getAccess('code/app/.git/config')).toBe('hidden');
  });

  test('exposes a PATH entry with its prefix and symlink targets, and notices a new symlink', async () => {
    const installed = [
      'sdk/go/bin/go',
      'sdk/go/src/fmt.go',
      '.local/lib/python3/x.py',
      'apps/tool/cli.js',
      'apps/tool/data.txt',
    ];
    const hidden = [
      '.local/share/notes/x',
      '.tool/token',
      'code/other/index.js',
      'apps/tool/.env',
      'dotfiles/.git/HEAD',
      'dotfiles/zshrc',
    ];
    const { env, toPath, link, write, buildPolicy } = await createPolicyFixture(
      toEmptyFiles([...installed, ...hidden, ...UNRELATED, '.tool/bin/x', '.local/bin/x', 'code/other/bin/x']),
    );
    link('current-go', 'sdk/go');
    env.PATH = [...['current-go/bin', '.local/bin', '.tool/bin', 'code/other/bin', '.'].map(toPath), env.PATH].join(
      ':',
    );
    expect((await buildPolicy()).getAccess('apps/tool/cli.js')).toBe('hidden');
    write('dotfiles/script.sh');
    link('.local/bin/script', 'dotfiles/script.sh');
    link('.local/bin/tool', 'apps/tool/cli.js');
    const { listVisible, symlinks } = await buildPolicy();
    expect(listVisible([...installed, ...hidden, ...UNRELATED])).toEqual(installed);
    expect(symlinks).toContainEqual({ path: toPath('current-go'), target: toPath('sdk/go') });
  });
});

describe('sandbox.readable and sandbox.writable', () => {
  test('accept ~, relative paths, symlinks and missing directories', async () => {
    const { link, buildPolicy } = await createPolicyFixture(toEmptyFiles(['data/x', 'code/shared/x']));
    link('shortcut', 'data');
    const { getAccess } = await buildPolicy({
      readable: ['../shared', '~/missing'],
      writable: ['~/shortcut', '~/new/cache'],
    });
    expect(['code/shared/x', 'data/x', 'new/cache'].map(getAccess)).toEqual(['read', 'write', 'write']);
  });

  test("expose a credential only by its own path, and never forman's state or .git for writing", async () => {
    const { workspace, toPath, buildPolicy } = await createPolicyFixture(toEmptyFiles([...CREDENTIALS, ...UNRELATED]));
    const { getAccess, listVisible, rules } = await buildPolicy({
      writable: ['~', '.', '.git'],
      readable: ['~/.npmrc'],
    });
    expect(listVisible([...CREDENTIALS, workspace.dir])).toEqual(['.npmrc']);
    expect(['notes.txt', 'code/app/.git/config', 'code/app/.git/hooks'].map(getAccess)).toEqual([
      'write',
      'read',
      'read',
    ]);
    // A directory with a rule cannot be renamed.
    expect(rules).toContainEqual({ path: toPath('.config'), access: 'write' });
  });

  test('follow no symlink that is in a writable directory', async () => {
    const { link, toPath, worktree, buildPolicy } = await createPolicyFixture(toEmptyFiles([...UNRELATED, 'out/x']));
    link('out/docs', 'Documents');
    link(join(worktree, 'tool'), 'code/other/index.js');
    const settings = { writable: ['~/out/docs/new', '~/out'], readable: ['~/out/docs'] };
    const { listVisible } = await buildPolicy(settings, { programPaths: [join(worktree, 'tool')] });
    expect(listVisible(UNRELATED)).toEqual([]);
    expect(existsSync(toPath('Documents/new'))).toBe(false);
  });
});

describe('a trusted program', () => {
  test.each<[string, Record<string, string>, string[]]>([
    [
      'agent.js',
      { 'agent.js': "require('./helper'); require('./lib/x.js')", 'helper.js': "require('./prompts.json')" },
      ['prompts.json', 'lib/x.js', 'node_modules/a/index.js'],
    ],
    ['code/agent.py', { 'code/agent.py': 'import helper\nfrom tools import x' }, ['code/helper.py', 'code/tools/x.py']],
    ['agent.py', { 'agent.py': 'import json, os as system, helper; import other' }, ['helper.py', 'other.py']],
    ['agent.mjs', { 'agent.mjs': "read(new URL('script.json', import.meta.url))" }, ['script.json']],
    ['tools/x/src/agent.js', {}, ['tools/x/package.json', 'tools/x/lib/a.js', 'tools/x/node_modules/a/index.js']],
    ['tools/agent.sh', { 'tools/agent.sh': '. "$(dirname "$0")/common.sh"' }, ['tools/common.sh']],
    ['tools/y/agent.py', {}, ['tools/y/prompt.md', 'tools/y/.venv/pyvenv.cfg']],
    ['.npm-global/lib/node_modules/a/cli.js', {}, ['.npm-global/lib/node_modules/b/index.js']],
  ])('at ~/%s is readable with its neighbours only', async (program, sources, neighbours) => {
    const hidden = [...CREDENTIALS, ...UNRELATED, 'tools/z/package.json', 'tools/x/.env'];
    const { link, toPath, buildPolicy } = await createPolicyFixture({
      ...toEmptyFiles([program, ...neighbours, ...hidden]),
      ...sources,
    });
    link('link', program);
    const { listVisible } = await buildPolicy({}, { programPaths: [toPath('link')] });
    const expected = [...Object.keys(sources), program, ...neighbours];
    expect(listVisible([...expected, ...hidden, 'code/app/README.md'])).toEqual(expected);
  });

  test('on PATH is readable with its whole repository', async () => {
    const files = ['agent/bin/agent.js', 'agent/src/index.js'];
    const { env, toPath, buildPolicy } = await createPolicyFixture(toEmptyFiles([...files, 'agent/.git/HEAD']));
    env.PATH = `${toPath('agent/bin')}:${env.PATH}`;
    expect((await buildPolicy({}, { programPaths: [toPath('agent/bin/agent.js')] })).listVisible(files)).toEqual(files);
  });

  test('in the checkout exposes no ignored or secret file, with a bounded number of rules', async () => {
    const visible = ['tools/agent.js', 'src/index.js', 'node_modules/a/index.js'].map((name) => `code/app/${name}`);
    const { write, toPath, buildPolicy } = await createPolicyFixture({
      ...toEmptyFiles(visible),
      'code/app/.gitignore': 'node_modules\n*.key\n',
      'code/app/src/generated/README.md': '',
    });
    const access = { programPaths: [toPath('code/app/tools/agent.js')] };
    await buildPolicy({}, access);
    const generated = Array.from({ length: 300 }, (_, index) => `src/generated/${index}.key`);
    const hidden = ['.env', 'src/.env.local', 'a.key', 'src/b.key', '.forman/x', ...generated].map(
      (name) => `code/app/${name}`,
    );
    for (const path of hidden) write(path);
    const { listVisible, rules } = await buildPolicy({}, access);
    expect(listVisible([...visible, ...hidden])).toEqual(visible);
    expect(rules.length).toBeLessThan(100);
    const inCheckout = await buildPolicy({}, { isWorktreeReadOnly: true }, toPath('code/app'));
    expect(inCheckout.listVisible([...visible, ...hidden])).toEqual(visible);
  });

  test('exposes neither the home directory nor a credential that it names', async () => {
    const { env, root, buildPolicy } = await createPolicyFixture(toEmptyFiles([...CREDENTIALS, ...UNRELATED]));
    const programPaths = findProgramPaths('ls ~ ~/code /tmp && cat ~/.ssh/id_ed25519 ~/.npmrc ~/notes.txt', {
      env,
      root,
    });
    expect((await buildPolicy({}, { programPaths })).listVisible([...CREDENTIALS, ...UNRELATED])).toEqual([
      'notes.txt',
    ]);
  });
});

test('findProgramPaths returns the programs and the existing paths of a command', async () => {
  const { env, root, toPath } = await createPolicyFixture({
    'bin/lint': '#!/bin/sh',
    'bin/run': '#!/bin/sh',
    ...toEmptyFiles(['a b', 'c', 'log']),
  });
  const options = { env: { HOME: env.HOME, PATH: toPath('bin'), PWD: root }, root };
  const command = 'CI=1 lint "$HOME/a b" ~/missing $PWD/README.md $UNSET/etc >~/log\nsh -c "run --config=~/c"';
  expect(findProgramPaths(command, options)).toEqual(['bin/lint', 'a b', 'bin/run', 'c'].map(toPath));
  expect(findProgramPaths(['run', toPath('a b')], options)).toEqual(['bin/run', 'a b'].map(toPath));
});

test('a remote on this machine is not writable through a parent in sandbox.writable', async () => {
  const remotes = ['data/a.git', 'data/b c.git', 'data/d.git'];
  const { git, toPath, buildPolicy } = await createPolicyFixture(toEmptyFiles(remotes.map((path) => `${path}/HEAD`)));
  git('remote', 'add', 'origin', toPath('data/a.git'));
  git('config', 'remote.origin.pushurl', `file://${toPath('data/b%20c.git')}`);
  git('remote', 'add', 'backup', '../../data/d');
  const { getAccess } = await buildPolicy({ writable: ['~/data'] });
  expect(['data', ...remotes].map(getAccess)).toEqual(['write', 'read', 'read', 'read']);
  expect((await buildPolicy({ writable: ['~/data/a.git'] })).getAccess('data/a.git')).toBe('write');
});

test('a directory of shims on PATH exposes the versions that they run', async () => {
  const installed = ['.tfenv/shims/tool', '.tfenv/versions/1/tool', '.tfenv/version'];
  const { env, toPath, write, buildPolicy } = await createPolicyFixture(toEmptyFiles([...installed, '.tfenv/token']));
  write('.tfenv/shims/run', '#!/bin/sh');
  env.PATH = `${toPath('.tfenv/shims')}:${env.PATH}`;
  for (const programPaths of [[], [toPath('.tfenv/shims/run')]]) {
    const { listVisible } = await buildPolicy({}, { programPaths });
    expect(listVisible([...installed, '.tfenv/token'])).toEqual(installed);
  }
});

test('an ignored path that a setting names keeps its access if a program exposes the checkout', async () => {
  const ignoredPaths = ['code/app/logs/agent.log', 'code/app/fixtures/data', 'code/app/secrets/key'];
  const { toPath, buildPolicy } = await createPolicyFixture({
    ...toEmptyFiles([...ignoredPaths, 'code/app/agent.js']),
    'code/app/.gitignore': 'logs/\nfixtures/\nsecrets/\n',
  });
  const access = { programPaths: [toPath('code/app/agent.js')] };
  const { getAccess } = await buildPolicy({ writable: ['logs'], readable: ['fixtures'] }, access);
  expect(ignoredPaths.map(getAccess)).toEqual(['write', 'read', 'hidden']);
});

test('an executable .env file that a command names stays hidden', async () => {
  const { toPath, write, buildPolicy } = await createPolicyFixture();
  write('code/app/.env', '#!/bin/sh\nKEY=1\n');
  expect((await buildPolicy({}, { programPaths: [toPath('code/app/.env')] })).getAccess('code/app/.env')).toBe(
    'hidden',
  );
});

import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { trimSandboxCaches } from '../../../../../src/adapters/sandbox/policy/caches.js';
import { createPolicyFixture } from '../../../../support/policy-fixture.js';

const toReference = (name: string) => `\${${name}}`;

const USER_CONFIGURATION = {
  '.npmrc': `registry=http://127.0.0.1:4873/\n@auth:registry=https://user:hunter2@npm.example.test/\n//a.example.test/:_authToken=hunter2\n# _auth=hunter2\n//b.example.test/:_authToken=${toReference('NPM_TOKEN')}\n//c.example.test/:_authToken=${toReference('OTHER_TOKEN')}\nproxy=http://proxy.example.test\ninit-author-url=https://blog.example.test\n`,
  '.yarnrc': 'registry "https://yarn.example.test"\n"//yarn.example.test/:_authToken" "hunter2"\n',
  '.yarnrc.yml':
    'npmScopes:\n  acme:\n    npmRegistryServer: https://berry.example.test\n    npmAuthToken: hunter2\nnpmAuthIdent: "user:hunter2"\n',
  '.config/pip/pip.conf': '[global]\nindex-url = https://user:hunter2@pip.example.test:8443/simple\n',
  '.config/uv/uv.toml': '[[index]]\nurl = "https://uv.example.test/simple"\npassword = """\nhunter2\n"""\n',
  '.cargo/config.toml':
    '[registries]\na = { index = "https://cargo.example.test", token = "hunter2" }\n[source.b]\nregistry = "https://github.com/acme/index"\n',
  '.m2/settings.xml':
    '<settings><servers><password>hunter2</password></servers><mirrors><url>https://maven.example.test</url></mirrors></settings>',
  '.gitconfig':
    '[include]\npath = identity\n[credential]\nhelper = store\n[url "https://hunter2@example.test/"]\ninsteadOf = x\n',
  identity: '[user]\nname = Test "Q" User\nemail = test@example.invalid\n',
};

test("copies the user's tool configuration without credentials, and allows its registries", async () => {
  const { env, write, buildPolicy } = await createPolicyFixture({
    ...USER_CONFIGURATION,
    'code/app/.npmrc': 'registry=https://project.example.test',
  });
  Object.assign(env, { NPM_TOKEN: 'passed', OTHER_TOKEN: 'removed', GOPROXY: 'https://go.example.test,direct' });
  const policy = await buildPolicy({ passEnv: ['NPM_TOKEN'], hosts: ['a.test'] }, { hosts: ['b.test'] });
  const npmrc = String(policy.env.npm_config_userconfig);
  expect(readFileSync(npmrc, 'utf8')).toBe(
    `registry=http://127.0.0.1:4873/\n@auth:registry=https://npm.example.test/\n//b.example.test/:_authToken=${toReference('NPM_TOKEN')}\ninit-author-url=https://blog.example.test\n`,
  );
  expect(policy.getAccess(npmrc)).toBe('read');
  const copies = readdirSync(dirname(npmrc), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(copies.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')).join('')).not.toContain(
    'hunter2',
  );
  expect(execFileSync('git', ['config', '--global', '--list'], { env: policy.env, encoding: 'utf8' })).toBe(
    'user.name=Test Q User\nuser.email=test@example.invalid\n',
  );
  expect(policy.hosts.filter((host) => /\.test|localhost|github/.test(host)).sort()).toEqual(
    [
      'a.test',
      'b.test',
      'localhost:4873',
      'pip.example.test:8443',
      ...['berry', 'go', 'maven', 'npm', 'uv', 'yarn'].map((name) => `${name}.example.test`),
    ].sort(),
  );

  write('.npmrc', 'registry=https://changed.example.test\n');
  expect((await buildPolicy()).hosts).toContain('changed.example.test');
});

test('uses the original of a configuration file that sandbox.readable names', async () => {
  const { toPath, buildPolicy } = await createPolicyFixture(USER_CONFIGURATION);
  const { env } = await buildPolicy({ readable: ['~/.npmrc'] });
  expect(realpathSync(String(env.npm_config_userconfig))).toBe(toPath('.npmrc'));
});

test('redirects caches, removes session variables, and links named XDG entries', async () => {
  const { env, toPath, buildPolicy } = await createPolicyFixture({ '.config/tool/settings': '', '.npm/x': '' });
  Object.assign(env, {
    NPM_CONFIG_CACHE: toPath('.npm'),
    GOCACHE: toPath('shared'),
    CARGO_TARGET_DIR: toPath('target'),
    DBUS_SESSION_BUS_ADDRESS: 'x',
  });
  const policy = await buildPolicy({ readable: ['~/.config/tool'], writable: ['~/shared'] });
  expect(Object.keys(policy.env).filter((name) => /^(NPM_CONFIG|CARGO_TARGET|DBUS)/.test(name))).toEqual([]);
  expect(policy.env.npm_config_cache).toContain(toPath('.cache/forman/sandbox/app-'));
  expect(policy.env.GOCACHE).toBe(toPath('shared'));
  expect(policy.getAccess('.npm')).toBe('hidden');
  expect(realpathSync(`${policy.env.XDG_CONFIG_HOME}/tool`)).toBe(toPath('.config/tool'));
});

test('neither follows nor grants a symlink that replaced one of its directories', async () => {
  const { link, toPath, buildPolicy } = await createPolicyFixture({ 'Documents/x': '' });
  const { env } = await buildPolicy();
  for (const path of [env.XDG_CONFIG_HOME, env.XDG_CACHE_HOME].map(String)) {
    rmSync(path, { recursive: true });
    link(path, 'Documents');
  }
  expect((await buildPolicy()).getAccess('Documents')).toBe('hidden');
  expect(readdirSync(toPath('Documents'))).toEqual(['x']);
});

test('trims large caches once no worktree is left, and the caches of deleted clones', async () => {
  const { env, write, link, toPath, git, root, worktree, workspace, buildPolicy } = await createPolicyFixture({
    'Documents/x': '',
  });
  const cache = String((await buildPolicy()).env.XDG_CACHE_HOME);
  write(join(cache, 'go/module/x'), 'x');
  chmodSync(join(cache, 'go/module'), 0o555);
  link(join(cache, 'planted'), 'Documents');
  await trimSandboxCaches(env, workspace, 0);
  git('worktree', 'remove', worktree);
  await trimSandboxCaches(env, workspace);
  expect(existsSync(cache)).toBe(true);
  await trimSandboxCaches(env, workspace, 0);
  expect([cache, toPath('Documents/x')].map((path) => existsSync(path))).toEqual([false, true]);

  await buildPolicy();
  rmSync(root, { recursive: true });
  await trimSandboxCaches(env, workspace);
  expect(existsSync(cache)).toBe(false);
});

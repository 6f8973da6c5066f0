import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import getPort from 'get-port';
import which from 'which';
import { openSandbox } from '../../../../../src/adapters/sandbox/open-sandbox.js';
import { buildConfinedEnv } from '../../../../../src/adapters/sandbox/policy/confined-env.js';
import { findProgramPaths } from '../../../../../src/adapters/sandbox/policy/program-paths.js';
import { loadConfig } from '../../../../../src/config/config.js';
import { createPolicyFixture } from '../../../../support/policy-fixture.js';
import { describeWithTool } from '../../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../../support/sandbox.js';

/** Runs `command` as a check would run with default settings, and returns its output. */
async function runConfined(
  { env, root, workspace, worktree }: Awaited<ReturnType<typeof createPolicyFixture>>,
  command: string,
) {
  const config = loadConfig(env, root);
  const sandbox = await openSandbox({ config, workspace, worktree });
  try {
    const access = { programPaths: findProgramPaths(command, { env, root }) };
    const wrapped = await sandbox.wrap({ argv: ['sh', '-c', command], env: buildConfinedEnv(config) }, access);
    const [program = '', ...args] = wrapped.argv;
    return (await execa(program, args, { cwd: worktree, env: wrapped.env, extendEnv: false, detached: true })).stdout;
  } finally {
    await sandbox.close();
  }
}

const testWithProgram = (name: string) => (which.sync(name, { nothrow: true }) ? test : test.skip);

describeWithTool('bubblewrap', HAS_SANDBOX)('with default settings', () => {
  test("a version manager's node installs from the user's mirror, without the user's token or cache", async () => {
    const port = await getPort();
    const fixture = await createPolicyFixture({
      '.npmrc': `registry=http://127.0.0.1:${port}/\n//127.0.0.1:${port}/:_authToken=hunter2\naudit=false\n`,
      '.nvm/versions/node/v20/bin/node': '#!',
      'package/package.json': '{"name":"greeting","version":"1.0.0"}',
      'package/index.js': 'module.exports = "hello"',
      'code/app/package.json': '{"dependencies":{"greeting":"1"}}',
    });
    const { env, home, toPath } = fixture;
    const node = toPath('.nvm/versions/node/v20/bin/node');
    copyFileSync(process.execPath, node);
    env.PATH = `${join(node, '..')}:${env.PATH}`;
    execFileSync('tar', ['-czf', 'greeting.tgz', 'package'], { cwd: home });
    const version = { name: 'greeting', version: '1.0.0', dist: { tarball: `http://127.0.0.1:${port}/greeting.tgz` } };
    const authorizations = new Set<string | undefined>();
    const server = createServer(({ url, headers }, response) => {
      authorizations.add(headers.authorization);
      response.end(
        url?.endsWith('.tgz')
          ? readFileSync(toPath('greeting.tgz'))
          : JSON.stringify({ name: 'greeting', versions: { '1.0.0': version } }),
      );
    }).listen(port, '127.0.0.1');
    try {
      const output = await runConfined(
        fixture,
        `npm install --silent && node -p 'require("greeting") + " " + process.execPath'`,
      );
      expect(output).toBe(`hello ${node}`);
    } finally {
      server.close();
    }
    expect([...authorizations]).toEqual([undefined]);
    expect(existsSync(toPath('.npm'))).toBe(false);
  });

  test('a script in the home directory imports its neighbours through a symlink, and sees nothing else', async () => {
    const fixture = await createPolicyFixture({
      'agent.js': '#!/usr/bin/env node\nconsole.log(require("./helper"), require("fs").readdirSync(__dirname).join())',
      'helper.js': 'module.exports = require("greeting")',
      'node_modules/greeting/index.js': 'module.exports = "hello"',
      'notes.txt': '',
    });
    fixture.link('links/agent', 'agent.js');
    expect(await runConfined(fixture, '~/links/agent')).toMatch(/^hello .*agent.js,code,helper.js,links,node_modules$/);
  });

  testWithProgram('python3')('a script runs with the virtual environment of its shebang line', async () => {
    const fixture = await createPolicyFixture({ 'tools/helper.py': '' });
    const { toPath, write } = fixture;
    execFileSync('python3', ['-m', 'venv', '--without-pip', toPath('venvs/agent')]);
    const python = toPath('venvs/agent/bin/python');
    const packages = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'], {
      encoding: 'utf8',
    });
    write(join(packages.trim(), 'greeting.py'), 'print("hello")');
    write('tools/agent.py', `#!${python}\nimport helper, greeting`);
    expect(await runConfined(fixture, '~/tools/agent.py')).toBe('hello');
  });

  testWithProgram('cargo')("cargo builds with the user's toolchain and configuration", async () => {
    const fixture = await createPolicyFixture({
      '.cargo/config.toml': '[env]\nGREETING = "hello"\n[registry]\ntoken = "hunter2"\n',
      'code/app/Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\n',
      'code/app/src/main.rs': 'fn main() { println!(env!("GREETING")); }',
    });
    fixture.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), '.rustup');
    expect(await runConfined(fixture, 'cargo run --quiet')).toBe('hello');
  });
});

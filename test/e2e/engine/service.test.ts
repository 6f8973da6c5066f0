import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse as parsePropertyList } from 'plist';
import { parse as parseWords } from 'shell-quote';
import which from 'which';
import { createLaunchdManager } from '../../../src/adapters/service/launchd.js';
import { createSystemdManager } from '../../../src/adapters/service/systemd.js';
import { startBoard } from '../../support/board.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { killEngine } from '../../support/processes.js';
import { describeWithTool } from '../../support/required-tools.js';
import { useIsolatedEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const HAS_SYSTEMD = ['systemctl', 'systemd-analyze'].every((name) => which.sync(name, { nothrow: true }));
const AWKWARD_DEFINITION = {
  argv: ['/usr/bin/env', 'node', '/opt/a "b" $HOME 100%h <é>/forman.cjs'],
  env: { PATH: '/a b:/c\\d', NOTE: 'one\nExecStartPre=/bin/false' },
  logPath: '/var/tmp/a b%n.log',
};

/** Returns the words of every `key=` line of `unit`. */
const readUnitWords = (unit: string, key: string) =>
  [...unit.matchAll(new RegExp(`^${key}=(.*)$`, 'gm'))].flatMap(([, value]) => parseWords(String(value)).map(String));

test('the launchd definition keeps every argument and variable as text', () => {
  const manager = createLaunchdManager('forman', { HOME: '/Users/a' });
  const text = manager.formatDefinition(AWKWARD_DEFINITION);
  expect(manager.path).toBe('/Users/a/Library/LaunchAgents/forman.plist');
  expect(parsePropertyList(text)).toMatchObject({
    ProgramArguments: AWKWARD_DEFINITION.argv,
    EnvironmentVariables: AWKWARD_DEFINITION.env,
    RunAtLoad: true,
    AbandonProcessGroup: true,
  });
  expect(manager.startsScript(text, String(AWKWARD_DEFINITION.argv[2]))).toBe(true);
  expect(manager.startsScript(text, '/opt/forman.cjs')).toBe(false);
});

describeWithTool('systemd', HAS_SYSTEMD)('with systemd', () => {
  test('systemd parses a definition with special characters as one command', async () => {
    const testEnv = await useIsolatedEnvironment();
    const path = join(testEnv.dir, 'awkward.service');
    testEnv.write(path, createSystemdManager('awkward', testEnv.env).formatDefinition(AWKWARD_DEFINITION));
    const env = { PATH: process.env.PATH, HOME: testEnv.env.HOME, XDG_RUNTIME_DIR: testEnv.outputDirectory };
    const verify = (extraEnv = {}) =>
      spawnSync('systemd-analyze', ['--user', '--man=no', 'verify', path], {
        env: { ...env, ...extraEnv },
        encoding: 'utf8',
      });
    expect(verify()).toMatchObject({ status: 0, stderr: expect.not.stringContaining('awkward.service') });
    const { stdout } = verify({ SYSTEMD_LOG_LEVEL: 'debug' });
    expect(stdout).toContain('100%h');
    expect(stdout).toContain('Environment: PATH=/a b:/c\\d');
    expect(stdout).not.toContain('ExecStartPre:');
  });

  test('the board and MCP manage the same service, and a failed installation leaves no file', async () => {
    const testEnv = await useIsolatedEnvironment();
    testEnv.env.SYSTEMD_OFFLINE = '1';
    const [board, { client, call }] = await Promise.all([
      startBoard(testEnv),
      connectMcpClient(testEnv.root, testEnv.env),
    ]);
    try {
      expect((await board.requestWorkspaceApi('service', { action: 'install' })).body.installed).toBe(true);
      expect(await call('service', { action: 'status' })).toMatchObject({ installed: true });
      await call('service', { action: 'uninstall' });
    } finally {
      await client.close();
    }
    const { path, installed } = (await board.requestWorkspaceApi('service')).body;
    expect(installed).toBe(false);

    const withoutSystemctl = await testEnv.startCli(['service', 'install'], { env: { PATH: testEnv.outputDirectory } })
      .done;
    expect(withoutSystemctl).toMatchObject({ code: 2, stderr: expect.stringContaining('forman service start') });
    expect(existsSync(path)).toBe(false);
  });

  test('after a reboot the service goes on watching, with a key from the login shell', async () => {
    const testEnv = await useIsolatedEnvironment({ tracker: 'linear', settings: { pollSeconds: 0.25 } });
    const { HOME: home, LINEAR_API_KEY: key } = testEnv.env;
    // SYSTEMD_OFFLINE makes systemctl edit the files under HOME and contact no running manager.
    Object.assign(testEnv.env, { SYSTEMD_OFFLINE: '1', SHELL: '/bin/sh' });
    expect(await testEnv.runJson('service', 'status')).toMatchObject({ installed: false, problems: [] });

    const installed = await testEnv.runJson('service', 'install');
    expect(installed).toMatchObject({ installed: true, manager: 'systemd' });
    expect(installed.problems).toContainEqual(expect.stringContaining('would start without LINEAR_API_KEY'));
    const unit = testEnv.read(installed.path);
    expect(unit).not.toContain(key);
    expect(statSync(installed.path).mode & 0o077).toBe(0);
    const enabledLink = installed.path.replace('/user/', '/user/default.target.wants/');
    expect(existsSync(enabledLink)).toBe(true);
    testEnv.write(`${home}/.profile`, `echo Welcome\nexport LINEAR_API_KEY=${key}\n`);
    expect((await testEnv.runJson('service', 'status')).problems.join()).not.toContain('LINEAR_API_KEY');

    const [program, ...args] = readUnitWords(unit, 'ExecStart');
    const env = Object.fromEntries(readUnitWords(unit, 'Environment').map((entry) => entry.split(/=(.*)/s, 2)));
    const logIn = () => execFileSync(String(program), args, { cwd: home, env, encoding: 'utf8' });
    expect(logIn()).toContain('nothing was started');

    await testEnv.expectExit(0, 'watch');
    await killEngine(testEnv, 'worker', 'server');
    const { identifier } = testEnv.linear.addIssue({ title: 'Filed while the machine was off', labels: ['forman'] });
    expect(logIn()).toContain('Continuing the work');
    await waitUntil(() => testEnv.readState(identifier)?.status === 'in_review');

    expect(await testEnv.runJson('service', 'uninstall')).toMatchObject({ installed: false });
    expect([installed.path, enabledLink].filter((path) => statSync(path, { throwIfNoEntry: false }))).toEqual([]);
    expect((await testEnv.runJson('status')).engine.running).toBe(true);
  });
});

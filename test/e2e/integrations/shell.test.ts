import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { toRunView } from '../../../src/domain/run/view.js';
import { createInitialRun } from '../../support/initial-run.js';
import { writePlan } from '../../support/plans.js';
import { testWithTool } from '../../support/required-tools.js';
import { CLI_PATH } from '../../support/test-environment.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

test('skills install is repeatable for the user or the project, and preserves LOCAL.md', async () => {
  const testEnv = await useTestEnvironment();
  const skillsDirectory = `${testEnv.env.HOME}/.claude/skills`;
  await testEnv.expectExit(0, 'skills', 'install');
  testEnv.write(`${skillsDirectory}/forman/LOCAL.md`, 'My rules.');
  testEnv.write(`${skillsDirectory}/forman/SKILL.md`, 'An old version.');

  expect((await testEnv.runJson('skills', 'install', '--harness', 'all')).folders).toHaveLength(5);

  expect(testEnv.read(`${skillsDirectory}/forman/LOCAL.md`)).toBe('My rules.');
  expect(readdirSync(skillsDirectory)).toHaveLength(9);
  for (const name of readdirSync(skillsDirectory)) {
    expect(parse(testEnv.read(`${skillsDirectory}/${name}/SKILL.md`).split('---')[1])).toEqual({
      name,
      description: expect.stringContaining('Use it'),
    });
  }
  await testEnv.expectExit(0, 'skills', 'install', '--harness', 'pi', '--project');
  await testEnv.expectExit(0, 'skills', 'install', '--dest', 'elsewhere');
  expect(
    ['.pi/skills', 'elsewhere'].map((directory) => existsSync(`${testEnv.root}/${directory}/forman-run/SKILL.md`)),
  ).toEqual([true, true]);
  expect((await testEnv.expectExit(2, 'skills', 'install', '--harness', 'openclaw', '--project')).stderr).toContain(
    'home directory',
  );
});

test('skills install follows symlinked directories, and reports a destination that is a file', async () => {
  const testEnv = await useTestEnvironment();
  const home = String(testEnv.env.HOME);
  for (const directory of ['dotfiles', '.claude', '.agents/skills'])
    mkdirSync(`${home}/${directory}`, { recursive: true });
  symlinkSync(`${home}/dotfiles`, `${home}/.claude/skills`);
  symlinkSync(`${home}/dotfiles/forman`, `${home}/.agents/skills/forman`);

  await testEnv.expectExit(0, 'skills', 'install', '--harness', 'all');

  expect(readdirSync(`${home}/dotfiles`)).toHaveLength(9);
  expect((await testEnv.expectExit(2, 'skills', 'install', '--dest', 'README.md')).stderr).toMatch(
    /Cannot install.*README\.md.*--dest/s,
  );
});

test('skills install honours harness directory variables, and expands ~ in --dest', async () => {
  const testEnv = await useTestEnvironment();
  const home = String(testEnv.env.HOME);
  const env = { CLAUDE_CONFIG_DIR: `${home}/c`, XDG_CONFIG_HOME: `${home}/x`, PI_CODING_AGENT_DIR: `${home}/p` };
  Object.assign(testEnv.env, env);

  expect((await testEnv.runJson('skills', 'install', '--harness', 'all')).folders).toEqual(
    ['c', '.agents', 'x/opencode', '.openclaw', 'p'].map((directory) => `${home}/${directory}/skills`),
  );
  expect((await testEnv.expectExit(2, 'skills', 'install', '--dest', '')).stderr).toContain('--dest is empty');
  const conflict = await testEnv.expectExit(2, 'skills', 'install', '--dest', 'unused', '--harness', 'claude');
  expect(conflict.stderr).toMatch(/--dest.*cannot be used with.*--harness/s);
  expect((await testEnv.runJson('skills', 'install', '--dest=~/mine')).folders).toEqual([`${home}/mine`]);
});

test('`complete`, which every shell script calls, lists commands, subcommands, choices and plan slugs', async () => {
  const testEnv = await useTestEnvironment();
  writePlan(testEnv, [{ id: '1' }]);
  const getCompletions = async (line: string) =>
    (await testEnv.expectExit(0, 'complete', '--', line)).stdout.trim().split('\n').sort();

  expect(await getCompletions('forman pu')).toEqual(['pull', 'push']);
  expect(await getCompletions('forman push --type q')).toEqual(['quick']);
  expect(await getCompletions('forman jira log')).toEqual(['login', 'logout']);
  expect(await getCompletions('forman plan run s')).toEqual(['shop']);

  const otherRoot = `${testEnv.env.HOME}/other repository`;
  testEnv.git('init', '--quiet', otherRoot);
  testEnv.write(`${otherRoot}/.forman/T-8/state.json`, JSON.stringify(toRunView(createInitialRun('T-8'))));
  for (const line of ['forman --repo ~/other\\ repository resume ', 'forman resume --repo="$HOME/other repository" T'])
    expect(await getCompletions(line)).toEqual(['T-8']);
});

/** Per shell, a script that prints the completions for $LINE. */
const COMPLETION_SCRIPTS = {
  // biome-ignore-start lint/suspicious/noTemplateCurlyInString: these are the shells' own expansions
  bash: 'source <(forman completion bash); COMP_LINE=$LINE COMP_POINT=${#LINE} _forman; printf "%s\\n" "${COMPREPLY[@]}"',
  zsh: 'compdef() { :; }; compadd() { shift; print -l -- $@; }; source <(forman completion zsh); words=("${(@s/ /)LINE}"); CURRENT=$#words; _forman',
  // biome-ignore-end lint/suspicious/noTemplateCurlyInString: as above
  fish: 'forman completion fish | source; complete --do-complete "$LINE"',
};

for (const [shell, script] of Object.entries(COMPLETION_SCRIPTS)) {
  const installed = spawnSync(shell, ['-c', 'true']).status === 0;
  testWithTool(shell, installed)(`${shell} completes flags, choices and the ids of runs`, async () => {
    const testEnv = await useTestEnvironment();
    testEnv.write(`${testEnv.dir}/bin/forman`, `#!/bin/sh\nexec "${process.execPath}" "${CLI_PATH}" "$@"\n`, 0o755);
    testEnv.write('.forman/T-7/state.json', JSON.stringify(toRunView(createInitialRun('T-7'))));
    const getCompletions = (LINE: string) => {
      const env = { ...testEnv.env, PATH: `${testEnv.dir}/bin:${testEnv.env.PATH}`, LINE };
      return spawnSync(shell, ['-c', script], { cwd: testEnv.root, env, encoding: 'utf8' })
        .stdout.trim()
        .split('\n')
        .sort();
    };
    expect(getCompletions('forman --json pull --a')).toEqual(['--all', '--any']);
    expect(getCompletions('forman resume ')).toEqual(['T-7']);
    // Bash splits words at "=", and completes file names natively.
    expect(getCompletions('forman push --type=q')).toEqual([shell === 'bash' ? 'quick' : '--type=quick']);
    if (shell === 'fish') expect(getCompletions('forman plan import REA')).toEqual(['README.md']);
  });
}

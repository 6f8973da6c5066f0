import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { getRunRefName } from '../../../../src/adapters/git/refs.js';
import { findWorkspace } from '../../../../src/adapters/storage/workspace.js';
import { collectHandBack } from '../../../../src/adapters/takeover/hand-back.js';
import { prepareTakeoverWorktree } from '../../../../src/adapters/takeover/prepare-worktree.js';
import { releaseTakeoverWorktree } from '../../../../src/adapters/takeover/release-worktree.js';
import { loadConfig } from '../../../../src/config/config.js';
import { buildCommitScript, createRepositoryFixture } from './repository-fixture.js';

const RUN = { ticket: 'T-1', key: 'k', branch: 't-1/work' };
const WORK_REF = getRunRefName(RUN, 'work/T-1.01');

/** Takes over a run whose submodule `lib` is at its tag v1. On `main` it is at v2, beside a file over the size limit. */
async function takeOverSuperproject() {
  const { git, root, env, tempDirectory, runShell } = createRepositoryFixture();
  runShell(`git init -qb main ../lib; cd ../lib
    ${buildCommitScript('version', '1')}; git tag v1; ${buildCommitScript('version', '2')}; git tag v2`);
  runShell(`git submodule add -q "$HOME/lib" lib; git -C lib checkout -q v1; git commit -qam v1
    git update-ref ${getRunRefName(RUN, 'head')} HEAD
    git -C lib checkout -q v2; seq 1000 > large.txt; git add .; git commit -qm v2`);
  const ambient = { ...env, FORMAN_HOME: join(tempDirectory, 'state') };
  const config = loadConfig(ambient, root);
  config.settings = { ...config.settings, sandbox: { ...config.settings.sandbox, enabled: false } };
  const workspace = await findWorkspace(root, ambient);
  const { worktree } = await prepareTakeoverWorktree({
    id: 1,
    run: RUN,
    task: undefined,
    previous: null,
    git,
    workspace,
    config,
    env: {},
    signal: new AbortController().signal,
    redact: (text) => text,
    log: () => {},
  });
  return {
    path: worktree.path,
    runShell,
    runAsUser: (script: string) => runShell(script, worktree.path),
    handBack: () => collectHandBack(git, workspace, RUN, { id: 1, task: 'T-1.01' }, { maxBytes: 1000, secrets: [] }),
    releaseWorktree: () => releaseTakeoverWorktree(git, workspace, RUN),
  };
}

test("the user's commits in a submodule or a new repository stop the hand-back, and keep the worktree", async () => {
  const { path, runAsUser, handBack, releaseWorktree } = await takeOverSuperproject();
  runAsUser(`git init -q tool; (cd tool; ${buildCommitScript('tool.txt')})
    (cd lib; ${buildCommitScript('new.txt')}); git commit -qam Pointer`);

  await expect(handBack()).rejects.toThrow(/(?=.*- lib )(?=.*- tool\/ )/s);
  expect(await releaseWorktree()).toMatch(/is kept at .*(?=.* lib)(?=.* tool\/)/);
  expect(existsSync(join(path, 'tool/.git'))).toBe(true);
});

test('a merge of the base, a moved submodule and a force-added file are handed back as the user left them', async () => {
  const { runShell, runAsUser, handBack, releaseWorktree } = await takeOverSuperproject();
  const v2 = runShell('git rev-parse main:lib');

  // The merge leaves the submodule's checkout at v1.
  runAsUser('git merge -q --no-ff --no-edit main');
  expect(await handBack()).toMatchObject({ paths: ['large.txt', 'lib'], hasUncommittedChanges: false });

  runAsUser('git reset -q --hard HEAD^; git -C lib checkout -q v2; echo patch > deps; git add -f deps');
  expect(await handBack()).toMatchObject({ commitCount: 0, paths: ['deps', 'lib'], hasUncommittedChanges: true });
  expect(runShell(`git rev-parse ${WORK_REF}:lib`)).toBe(v2);
  expect(await releaseWorktree()).not.toContain('is kept at');
});

import { expect, test } from '@jest/globals';
import { findDroppedCommit, removeDroppedCommits } from '../../../../src/adapters/git/dropped-commits.js';
import { buildCommitScript as commit, createRepositoryFixture } from './repository-fixture.js';

const SIGNING = { signCommits: false, env: {} };

/** `work` starts from `old`, whose commit of `secret` is missing from `main`. Both have `later`. */
function createPurgedBase(workScript: string) {
  const { git, runShell } = createRepositoryFixture();
  runShell(`git checkout -qb old; ${commit('secret')}; ${commit('later')}; git checkout -qb work; ${workScript}`);
  runShell(`git checkout -q main; ${commit('later')}; ${commit('newest')}`);
  const resolve = (name: string) => runShell(`git rev-parse ${name}`);
  const findDropped = (head: string) => findDroppedCommit(git, head, [resolve('old')], resolve('main'));
  const remove = (previousConflict?: string) =>
    removeDroppedCommits(
      git,
      { head: resolve('work'), dropped: resolve('old'), onto: resolve('main'), previousConflict },
      SIGNING,
    );
  return { git, runShell, resolve, findDropped, remove };
}

test('a base that only gains commits, or loses some that the branch never had, has dropped none of its commits', async () => {
  const { git, runShell, resolve } = createPurgedBase(commit('a'));
  expect(await findDroppedCommit(git, resolve('work'), [resolve('old~1'), 'f'.repeat(40)], resolve('old'))).toBeNull();
  runShell(`git checkout -qb early old~2; ${commit('b')}`);
  expect(await findDroppedCommit(git, resolve('early'), [resolve('old')], resolve('main'))).toBeNull();
});

test("the branch's commits are replayed with their authors, and the same input gives the same commits", async () => {
  const { runShell, resolve, findDropped, remove } = createPurgedBase(
    `${commit('a')}; ${commit('b')} --author='Other <other@example.invalid>'`,
  );
  expect(await findDropped(resolve('work'))).toBe(resolve('old'));

  const { head } = await remove();
  expect(runShell(`git log --format='%s %an' main..${head}`)).toBe('b Other\na Test');
  expect(runShell(`git diff --name-only main ${head}`)).toBe('a\nb');
  expect([await findDropped(head), await remove()]).toEqual([null, { head }]);
});

test('a change that only a merge commit has is kept by squashing', async () => {
  const side = `git checkout -qb side old; ${commit('b')}; git checkout -q work`;
  const merge = 'git merge -q --no-commit side; echo c > c; git add c; git commit -qm merge';
  const { runShell, remove } = createPurgedBase(`${commit('a')} -m 'Forman-Task: T-1.01'; ${side}; ${merge}`);
  const { head } = await remove();
  expect(runShell(`git diff --name-only main ${head}; git rev-list --count main..${head}`)).toBe('a\nb\nc\n1');
  expect(runShell(`git log -1 --format='%(trailers)' ${head}`)).toBe('Forman-Task: T-1.01');
});

test('after a conflict is resolved by a merge, the dropped commits are gone, even if the base has moved again', async () => {
  const { runShell, findDropped, remove } = createPurgedBase(`${commit('a')}; ${commit('secret', 'edited')}`);
  const { conflict } = await remove();
  expect(await remove()).toEqual({ conflict });
  runShell(`git checkout -q work; git merge -q ${conflict} || true; ${commit('secret', 'resolved')}`);
  runShell(`git checkout -q main; ${commit('again')}`);

  const { head } = await remove(conflict);
  expect(await findDropped(head)).toBeNull();
  expect(runShell(`git diff --name-only main ${head}; git show ${head}:secret`)).toBe('a\nsecret\nresolved');
  expect(runShell(`git log -p ${head}`)).not.toMatch(/^\+(secret|edited)$/m);
});

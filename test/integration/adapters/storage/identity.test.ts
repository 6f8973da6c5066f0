import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { listKnownCheckouts } from '../../../../src/adapters/storage/known-checkouts.js';
import { computeDigest, initializeWorkspace } from '../../../../src/adapters/storage/workspace.js';
import { addWorkspace, listWorkspaces } from '../../../../src/client/board/workspaces.js';
import { createCheckout } from './checkout-fixture.js';

function setUpCheckout() {
  const checkout = createCheckout();
  const identify = async (name: string, home?: string) => {
    const workspace = checkout.openWorkspace(name, home);
    return { host: (await initializeWorkspace(workspace, checkout.env)).host, dir: workspace.dir };
  };
  return { ...checkout, identify, runInParent: (command: string) => checkout.runShell(command, checkout.directory) };
}

test.each([
  ['a rename', 'mv app moved'],
  ['a move across file systems', 'cp -a app moved && rm -rf app'],
  ['a rename that leaves a symlink', 'mv app moved && ln -s moved app'],
])('%s keeps the host and its directory', async (_, command) => {
  const { identify, runInParent, workspace, directory } = setUpCheckout();
  const original = await identify('app');
  runInParent(command);
  expect(await identify('moved')).toEqual(original);
  expect(listKnownCheckouts(workspace.home)).toEqual([join(directory, 'moved')]);
});

test.each([
  ['a copy', 'cp -a app other', 'other', 'app'],
  ['a copy whose original was then renamed', 'cp -a app other && mv app moved', 'other', 'moved'],
  ['a copy at the old path', 'mv app moved && cp -a moved app', 'app', 'moved'],
  ['a clone at the old path', 'cp -a app moved && rm -rf app && git clone -q moved app', 'app', 'moved'],
])('%s is another host, even if it runs first', async (_, command, otherName, originalName) => {
  const { identify, runInParent } = setUpCheckout();
  const original = await identify('app');
  runInParent(command);
  const other = await identify(otherName);
  expect(other.host).not.toBe(original.host);
  expect(other.dir).not.toBe(original.dir);
  expect([await identify(originalName), await identify(otherName)]).toEqual([original, other]);
});

test('a copy on another machine is another host', async () => {
  const { identify, runInParent } = setUpCheckout();
  const { host } = await identify('app');
  runInParent('cp -a app other && rm -rf app');
  expect((await identify('other', 'other-state')).host).not.toBe(host);
});

test('a checkout of version 1 keeps its directory after a rename', async () => {
  const { identify, runInParent, workspace, write } = setUpCheckout();
  const name = `app-${computeDigest(workspace.gitDir)}`;
  write('.git/forman/identity.json', JSON.stringify({ repo: 'app-1', host: 'box-1', gitDir: workspace.gitDir }));
  write(`../state/repos/${name}/worker.log`, '');
  runInParent('mv app moved && git clone -q moved app');
  const dir = join(workspace.home, 'repos', name);
  expect((await identify('app')).dir).not.toBe(dir);
  expect(await identify('moved')).toEqual({ host: 'box-1', dir });
});

test("the board's list follows a rename, also if a clone takes the old path", async () => {
  const { identify, runInParent, openWorkspace, workspace, env, directory } = setUpCheckout();
  await identify('app');
  const context = {
    workspace: openWorkspace('board'),
    env: { ...env, FORMAN_HOME: workspace.home },
    tracker: undefined,
    reportProgress() {},
  };
  await addWorkspace(context, workspace.root);
  runInParent('mv app moved && git clone -q moved app');
  expect(listWorkspaces(context).map(({ root }) => root)).toEqual([join(directory, 'board'), join(directory, 'moved')]);
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findDifferences } from '../../../../src/adapters/storage/backup/differences.js';
import { writeDurably } from '../../../../src/adapters/storage/backup/durable-files.js';
import { syncBackup } from '../../../../src/adapters/storage/backup/sync-backup.js';
import { recordTicketsDirectory } from '../../../../src/adapters/storage/backup/tickets-directory.js';
import { createLocalTracker } from '../../../../src/adapters/tracker/local/index.js';
import { createFileTrackerOptions } from '../../../support/create-workspace.js';
import { createNewTicket } from '../tracker/fixtures.js';
import { createCheckout } from './checkout-fixture.js';

const FILES = {
  '.forman/config.json': '{}',
  '.forman/tickets/T-1.md': '# One',
  '.forman/tickets/T-2.md': '# Two',
  '.forman/linear-stub.json': '{}',
  '.forman/rules.md': 'Rules',
  '.forman/prompts/build.md': 'Build',
  '.forman/push.drafts/a.md': 'Draft',
  '.forman/goals/g/plan.md': 'Goal',
  '.forman/T-1/snapshot.json': '{}',
  '.forman/T-1/packet.html': 'Report',
};

function createSavedCheckout() {
  const checkout = createCheckout(FILES);
  syncBackup(checkout.workspace);
  return checkout;
}

test.each(['git clean -fdx', 'git clean -ffdx', 'git stash --all', 'rm -rf .forman/', 'rm -rf .forman/*'])(
  'every file is restored after `%s`, and git status stays clean',
  (command) => {
    const { workspace, runShell, read } = createSavedCheckout();
    runShell(command);
    expect(syncBackup(workspace)).toEqual([]);
    expect(Object.keys(FILES).map(read)).toEqual(Object.values(FILES));
    expect(runShell('git status --porcelain')).toBe('');
  },
);

test('a committed ticket is reported until it has left the backup, and not again', () => {
  const { workspace, runShell } = createSavedCheckout();
  runShell('git add --force .forman/tickets/T-1.md && rm .forman/tickets/T-1.md && git checkout .forman/tickets');
  runShell('echo edited >> .forman/tickets/T-1.md');
  expect(findDifferences(workspace, false).unsaved).toEqual(['.forman/tickets/T-1.md']);
  syncBackup(workspace);
  expect(findDifferences(workspace, false).unsaved).toEqual([]);
});

test('a background sync does not obstruct `git stash pop`', () => {
  const { workspace, runShell } = createSavedCheckout();
  runShell('git stash --all');
  syncBackup(workspace, { keepDeleted: true });
  runShell('git stash pop');
  expect(runShell('git stash list')).toBe('');
});

test('an in-place edit survives although no command ran before the clean', () => {
  const { workspace, runShell, read } = createSavedCheckout();
  runShell('echo " edited" >> .forman/tickets/T-1.md && git clean -fdx');
  syncBackup(workspace);
  expect(read('.forman/tickets/T-1.md')).toBe('# One edited\n');
});

test('files that were deleted on purpose stay deleted after a clean', () => {
  const { workspace, runShell, read } = createSavedCheckout();
  runShell('rm -r .forman/tickets/T-2.md .forman/config.json .forman/T-1');
  syncBackup(workspace);
  runShell('git clean -fdx');
  syncBackup(workspace);
  expect(
    ['tickets/T-1.md', 'tickets/T-2.md', 'config.json', 'T-1/packet.html'].map((name) => read(`.forman/${name}`)),
  ).toEqual(['# One', null, null, null]);
});

test('files written after a clean are kept beside the restored ones', () => {
  const { workspace, runShell, write, read } = createSavedCheckout();
  runShell('git clean -fdx');
  write('.forman/tickets/T-1.md', '# New one');
  write('.forman/tickets/T-9.md', '# Nine');
  expect(syncBackup(workspace)).toEqual([expect.stringContaining('T-1.md.restored')]);
  runShell('git clean -fdx');
  syncBackup(workspace);
  const names = ['T-1.md', 'T-1.md.restored', 'T-2.md', 'T-9.md'];
  expect(names.map((name) => read(`.forman/tickets/${name}`))).toEqual(['# New one', '# One', '# Two', '# Nine']);
});

test('a deletion that is still in progress is not taken for a deliberate one', async () => {
  const { workspace, runShell, read } = createSavedCheckout();
  runShell('rm .forman/config.json');
  const deletion = once(spawn('sh', ['-c', 'sleep 0.02; rm -r .forman'], { cwd: workspace.root }), 'exit');
  syncBackup(workspace);
  await deletion;
  syncBackup(workspace);
  expect(read('.forman/config.json')).toBe('{}');
});

test('a tracked file is never restored as an untracked one', () => {
  const { workspace, runShell, write, read } = createCheckout({ '.forman/tickets/T-1.md': '# One' });
  runShell('git switch -qc other');
  write('.forman/config.json', '{"passEnv":["SECRET"]}');
  write('.forman/tickets/T-2.md', '# Two');
  runShell('git add -f .forman/config.json .forman/tickets/T-2.md && git commit -qm Track');
  syncBackup(workspace);
  writeDurably(workspace, join(workspace.records, 'config.json'), '{"passEnv":["SECRET"],"concurrency":2}');
  runShell('git switch -qf main && git clean -fdx');
  syncBackup(workspace);
  expect(['config.json', 'tickets/T-1.md', 'tickets/T-2.md'].map((name) => read(`.forman/${name}`))).toEqual([
    null,
    '# One',
    null,
  ]);
});

test('uncommitted tickets in a custom ticketsDir are restored', () => {
  const { workspace, runShell, write } = createCheckout({ 'docs/backlog/T-1.md': '# One' });
  recordTicketsDirectory(workspace, 'docs/backlog/');
  write('docs/backlog/T-2.md', '# Two');
  syncBackup(workspace);
  runShell('git clean -fdx');
  syncBackup(workspace);
  expect(readdirSync(join(workspace.root, 'docs/backlog'))).toEqual(['T-1.md', 'T-2.md']);
});

test('a tracker that was opened before the clean sees its tickets, and reuses no id', async () => {
  const { workspace, runShell } = createSavedCheckout();
  const tracker = createLocalTracker(createFileTrackerOptions(workspace.root));
  runShell('git clean -fdx');
  expect((await tracker.listBacklog()).tickets).toHaveLength(2);
  runShell('rm .forman/tickets/T-2.md');
  expect((await tracker.create(createNewTicket(), 'a')).id).toBe('T-3');
  runShell('rm .forman/tickets/T-3.md && rm -r .git/forman/backup');
  expect((await tracker.create(createNewTicket(), 'b')).id).toBe('T-4');
});

test.each([
  ['.forman', false],
  ['.forman', true],
  ['.forman/T-1', false],
  ['.forman/T-1/state.json', true],
  ['.forman/tickets', true],
])('nothing is written through a symlink at %s (tracked: %s)', (path, isTracked) => {
  const { workspace, runShell, directory } = createCheckout();
  const [link, outside] = [join(workspace.root, path), join(directory, 'outside')];
  for (const parent of [outside, join(link, '..')]) mkdirSync(parent, { recursive: true });
  symlinkSync(outside, link);
  if (isTracked) runShell(`git add -f ${path}`);
  const target = join(workspace.records, path.endsWith('tickets') ? 'tickets/T-1.md' : 'T-1/state.json');
  expect(() => writeDurably(workspace, target, 'text')).toThrow('is a symbolic link');
  expect(readdirSync(outside)).toEqual([]);
});

test('a tracked symlink that forman only reads is allowed', () => {
  const { workspace, runShell } = createSavedCheckout();
  runShell('ln -sf ../AGENTS.md .forman/rules.md && git add -f .forman/rules.md');
  expect(syncBackup(workspace)).toEqual([]);
});

test("the user's own symlink to their settings is written through, and restored", () => {
  const { workspace, runShell, directory, write, read } = createCheckout({ '.forman/rules.md': '' });
  write('../settings.json', '{}');
  symlinkSync(join(directory, 'settings.json'), join(workspace.records, 'config.json'));
  writeDurably(workspace, join(workspace.records, 'config.json'), '{ }');
  runShell('git clean -fdx');
  syncBackup(workspace);
  expect(readlinkSync(join(workspace.records, 'config.json'))).toBe(join(directory, 'settings.json'));
  expect(read('../settings.json')).toBe('{ }');
});

test('a checkout without .forman/ is left unchanged, and a deleted checkout is not recreated', () => {
  const { workspace } = createCheckout();
  syncBackup(workspace);
  expect([workspace.records, workspace.backup].filter(existsSync)).toEqual([]);
  rmSync(workspace.root, { recursive: true });
  expect(() => writeDurably(workspace, join(workspace.records, 'T-1/state.json'), '')).toThrow('moved or deleted');
  expect(existsSync(workspace.root)).toBe(false);
});

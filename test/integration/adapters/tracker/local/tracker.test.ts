import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { createLocalTracker } from '../../../../../src/adapters/tracker/local/index.js';
import { readBacklogProblems } from '../../../../../src/adapters/tracker/local/problem-cache.js';
import { createFileTrackerOptions } from '../../../../support/create-workspace.js';
import { createNewTicket, createTempDirectory, createTicketRef, writeTestFile } from '../fixtures.js';

function setUpLocalTracker(files: Record<string, string | Buffer> = {}) {
  const root = createTempDirectory();
  const dir = join(root, '.forman/tickets');
  const cacheFile = join(root, 'cache.json');
  const getPath = (name: string) => join(dir, name);
  for (const [name, content] of Object.entries(files)) writeTestFile(getPath(name), content);
  const openTracker = () => createLocalTracker(createFileTrackerOptions(root));
  return {
    root,
    cacheFile,
    getPath,
    openTracker,
    tracker: openTracker(),
    readText: (name: string) => readFileSync(getPath(name), 'utf8'),
  };
}

const STARTED = { kind: 'move', event: 'started' } as const;

test('listing a nonexistent directory creates no files', async () => {
  const { root, tracker } = setUpLocalTracker();
  await tracker.listBacklog();
  expect(readdirSync(root)).toEqual(['.git']);
});

test('plain Markdown files are opted-in tickets, in natural order', async () => {
  const { tracker } = setUpLocalTracker({
    'T-10.md': '# Ten\n',
    'T-2.md': '# Two\n\nBody.\n',
    'README.md': '# About',
    '.#T-2.md': '',
    'T-3.md.123': '',
  });
  expect(await tracker.listBacklog()).toMatchObject({
    tickets: [{ id: 'T-2', title: 'Two', description: 'Body.', state: 'todo', optedIn: true }, { id: 'T-10' }],
    problems: [],
  });
});

test('a file whose lines all end in CR is read', async () => {
  const { tracker } = setUpLocalTracker({ 'T-1.md': '---\rtitle: Fix it\rstatus: done\r---\rOne.\rTwo.\r' });
  expect(await tracker.get('T-1')).toMatchObject({ title: 'Fix it', state: 'done', description: 'One.\nTwo.' });
});

test('an invalid file is reported with its cause, and valid files are still listed', async () => {
  const { tracker, readText } = setUpLocalTracker({
    'a.md': '---\nstatus: todo\ntitle: Fix: this\n---\n',
    'b.md': '---\nstatus: parked\n---\n# B',
    'c.md': Buffer.from('# café', 'latin1'),
    'd.md': '',
    'e.md': '---\ntitle: E\n',
    'my ticket.md': '# Mine',
    'ok.md': '---\nblocked_by: a\n---\n# Fine',
  });
  const causes = [
    /my ticket\.md.*Rename/,
    /a\.md: line 3.*quotes/,
    /"parked".*todo/,
    /UTF-8/,
    /no title/,
    /never ends/,
  ];
  expect(await tracker.listBacklog()).toMatchObject({
    tickets: [{ id: 'ok', blockedBy: [{ id: 'a', state: 'unknown' }] }],
    problems: causes.map((cause) => expect.stringMatching(cause)),
  });
  await expect(tracker.get('A')).rejects.toMatchObject({ name: 'UserError', code: 'bad_ticket_file' });
  await expect(tracker.write(createTicketRef('a'), STARTED, 'k')).rejects.toMatchObject({ name: 'UserError' });
  expect(readText('a.md')).toBe('---\nstatus: todo\ntitle: Fix: this\n---\n');
});

test('lookup returns the last valid version of a file that became invalid', async () => {
  const { tracker, openTracker, getPath } = setUpLocalTracker({ 'T-1.md': '# One' });
  await tracker.listBacklog();
  writeTestFile(getPath('T-1.md'), '---\n[\n---\n');
  expect(await openTracker().lookup([createTicketRef('T-1')])).toMatchObject([{ title: 'One' }]);

  writeTestFile(getPath('T-2.md'), '---\n[\n---\n');
  const unreadableKeys: string[] = [];
  expect(
    await openTracker().lookup([createTicketRef('T-2'), createTicketRef('T-1')], (key) => unreadableKeys.push(key)),
  ).toMatchObject([{ title: 'One' }]);
  expect(unreadableKeys).toEqual(['T-2']);
  await expect(openTracker().lookup([createTicketRef('T-2')])).rejects.toThrow('T-2.md');
});

test('an update changes only its own fields and preserves every other byte', async () => {
  const formatFile = (status: string, extraBlockers: string) =>
    `\uFEFF\n---\n# mine\nOwner:   'me'\nStatus:  ${status}  # why\nBlocked By:\n  - T-2 # first\n${extraBlockers}---\n# One  \n\nText\n`.replaceAll(
      '\n',
      '\r\n',
    );
  const { tracker, readText } = setUpLocalTracker({ 'T-1.md': formatFile('To Do', ''), 'T-3.md': '# Three' });
  await tracker.write(createTicketRef('T-1'), STARTED, 'a');
  await tracker.relate(createTicketRef('T-3'), createTicketRef('T-1'), 'b');
  await tracker.write(createTicketRef('T-1'), { kind: 'comment', body: 'two\nlines' }, 'c');
  expect(readText('T-1.md').split('\r\n<!-- forman:log')[0]).toBe(formatFile('In Progress', '  - T-3\n'));
  expect(readText('T-1.md')).not.toMatch(/[^\r]\n/);
});

test('a repeated move does not undo a later one', async () => {
  const { tracker } = setUpLocalTracker({ 'T-1.md': '# One' });
  await tracker.write(createTicketRef('T-1'), STARTED, 'a');
  await tracker.write(createTicketRef('T-1'), { kind: 'move', event: 'review' }, 'b');
  await tracker.write(createTicketRef('T-1'), STARTED, 'a');
  expect(await tracker.get('T-1')).toMatchObject({ title: 'One', description: '', state: 'in_review' });
});

test('close marks a ticket done, and rejects an unknown id', async () => {
  const { tracker, readText } = setUpLocalTracker({ 'T-1.md': '# One\n' });
  await tracker.close('t-1');
  expect(readText('T-1.md')).toBe('---\nstatus: done\n---\n# One\n');
  await expect(tracker.close('T-9')).rejects.toMatchObject({ code: 'unknown_ticket' });
});

test('a new ticket does not reuse the id of an invalid file or an earlier run', async () => {
  const { tracker, root } = setUpLocalTracker({ 't-4.md': '---\n[' });
  expect((await tracker.create(createNewTicket(), 'a')).id).toBe('T-5');
  mkdirSync(join(root, '.forman/T-8'));
  expect((await tracker.create(createNewTicket(), 'b')).id).toBe('T-9');
});

test("an instruction keeps its id and timestamp after forman's later writes", async () => {
  const { tracker, getPath } = setUpLocalTracker({ 'T-1.md': '# One\n\n/forman is only described here\n' });
  const writtenAt = new Date('2024-05-01T10:00:00Z');
  const getOwnerComments = () => tracker.listOwnerComments([createTicketRef('T-1')], '2020-01-01T00:00:00Z');
  await tracker.write(createTicketRef('T-1'), STARTED, 'a');
  appendFileSync(getPath('T-1.md'), 'A note.\n/forman rename it\nto bucket\n\nAnother note.');
  utimesSync(getPath('T-1.md'), writtenAt, writtenAt);
  const first = await getOwnerComments();
  expect(first).toMatchObject([{ body: '/forman rename it\nto bucket', createdAt: writtenAt.toISOString() }]);
  await tracker.write(createTicketRef('T-1'), { kind: 'comment', body: 'Done.' }, 'b');
  expect(await getOwnerComments()).toEqual(first);
  appendFileSync(getPath('T-1.md'), '/forman rename it\nto bucket\n');
  expect(new Set((await getOwnerComments()).map(({ id }) => id)).size).toBe(2);
});

test('the cache serves unchanged files, detects edits, and tolerates a truncated cache file', async () => {
  const { openTracker, getPath, cacheFile } = setUpLocalTracker({ 'T-1.md': '# One' });
  const listTitles = async () => (await openTracker().listBacklog()).tickets.map(({ title }) => title);
  // A file is cached only once its ctime is older than the timestamp resolution.
  do await listTitles();
  while (readFileSync(cacheFile, 'utf8').includes('"stamp":null'));
  writeTestFile(cacheFile, readFileSync(cacheFile, 'utf8').replace('"One"', '"Cached"'));
  expect(await listTitles()).toEqual(['Cached']);
  writeTestFile(getPath('T-1.md'), '# Two');
  expect(await listTitles()).toEqual(['Two']);
  writeTestFile(cacheFile, '{"vers');
  expect(await listTitles()).toEqual(['Two']);
});

test('the first listing of a large backlog yields to the event loop, and sees an edit made meanwhile', async () => {
  const files = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`T-${index + 1}.md`, '# Old']));
  const { openTracker, getPath } = setUpLocalTracker(files);
  setImmediate(() => writeTestFile(getPath('T-80.md'), '# Edited'));
  const { tickets } = await openTracker().listBacklog();
  expect(tickets.map(({ title }) => title)).toEqual([...Array(79).fill('Old'), 'Edited']);
});

test("Backlog.md's file names, subtasks and directories of finished tasks are read and written", async () => {
  const formatTask = (fields: string): string => `---\ntitle: A task\nstatus: To Do\n${fields}\n---\n`;
  const files = {
    'tasks/task-1 - Parent.md': formatTask('dependencies: []'),
    'tasks/task-1.1 - First-part.md': formatTask('parent_task_id: TASK-1\ndependencies: [task-02, 3, task-4, task-8]'),
    'tasks/task-5 - Reused-id.md': formatTask('dependencies: []'),
    'completed/task-2 - Moved.md': formatTask(''),
    'completed/task-3 - Invalid.md': '---\n[',
    'archive/tasks/task-4 - Abandoned.md': formatTask(''),
    'archive/tasks/task-5 - Earlier.md': formatTask(''),
    'drafts/task-8 - Idea.md': formatTask(''),
  };
  const root = createTempDirectory();
  for (const [name, text] of Object.entries(files)) writeTestFile(join(root, 'backlog', name), text);
  const openTracker = (dir: string) => createLocalTracker({ ...createFileTrackerOptions(root), dir: join(root, dir) });
  const tracker = openTracker('backlog/tasks');
  const blockers = [
    { id: 'task-2', state: 'done' },
    { id: 'task-3', state: 'done' },
    { id: 'task-4', state: 'cancelled' },
    { id: 'task-8', state: 'unknown' },
  ];
  const backlog = await tracker.listBacklog();
  expect(backlog).toMatchObject({
    tickets: [
      { id: 'task-1', blockedBy: [{ id: 'task-1_1' }] },
      { id: 'task-1_1', blockedBy: blockers },
      { id: 'task-5' },
    ],
    problems: [],
  });
  expect(await openTracker('backlog').listBacklog()).toEqual(backlog);
  expect(await tracker.get('TASK-1.1')).toMatchObject({ id: 'task-1_1' });
  expect((await openTracker('.forman/tickets').diagnose())[1]?.detail).toContain('"ticketsDir" to "backlog/tasks"');

  await tracker.relate(createTicketRef('task-1_1'), createTicketRef('task-5'), 'a');
  await tracker.close('task-5');
  expect(readFileSync(join(root, 'backlog/tasks/task-5 - Reused-id.md'), 'utf8')).toContain(
    'Done\ndependencies: [task-1.1]',
  );
  await tracker.unrelate(createTicketRef('task-3'), createTicketRef('task-1_1'));
  expect((await tracker.get('task-1_1'))?.blockedBy).toEqual(blockers.filter(({ id }) => id !== 'task-3'));
});

test('an inexact reference resolves only if it means exactly one ticket', async () => {
  const { tracker } = setUpLocalTracker({
    'T-1.md': '# One\n\n**Depends on:** #2, Task 6, WP01, WP02\n\n## Dependencies\n\n- add-login\n- zod',
    'T-2.md': '# Two',
    'T-2 - Copy.md': '# Copy',
    'task_006.txt': '# Task ID: 6\n# Title: Six\n# Status: done',
    'task_007.txt': '# Task ID: 7\n# Title: Seven\n# Dependencies: 6',
    'WP01-setup.md': '# Setup',
    'WP02-api.md': '# API',
    'WP02-docs.md': '# Docs',
    'add-login.md': '# Login',
  });
  const listBlockers = async (id: string) =>
    (await tracker.get(id))?.blockedBy.map(({ id, state }) => `${id} ${state}`);
  // task-master's file declares the id 6.
  expect(await listBlockers('T-1')).toEqual([
    'T-2 todo',
    'task_006 done',
    'WP01-setup todo',
    'WP02 unknown',
    'add-login todo',
  ]);
  expect(await listBlockers('task_007')).toEqual(['task_006 done']);
  expect(await tracker.get('T-2')).toMatchObject({ title: 'Two' });
});

test('a held ticket is reported and still blocks others, and cycles are reported', async () => {
  const { tracker } = setUpLocalTracker({
    'T-1.md': '---\nstaus: done\nblocks: T-2\n---\n# One',
    'T-2.md': '# Two',
    'T-3.md': '# Three\n\nDepends on: T-3',
    'T-4.md': '# Four\n\nDepends on: T-5',
    'T-5.md': '# Five\n\nDepends on: T-4',
  });
  expect(await tracker.listBacklog()).toMatchObject({
    tickets: [{ id: 'T-2', blockedBy: [{ id: 'T-1', state: 'todo' }] }, { id: 'T-3' }, { id: 'T-4' }, { id: 'T-5' }],
    problems: [/T-1\.md.*"staus"/, /T-3 blocks itself/, /T-4 → T-5 → T-4/].map((cause) => expect.stringMatching(cause)),
  });
  await expect(tracker.get('T-1')).rejects.toThrow('"staus"');
  expect(await tracker.lookup([createTicketRef('T-1')])).toMatchObject([{ title: 'One', state: 'todo' }]);
});

test('the cached problems of a backlog follow an edited and a renamed ticket file', async () => {
  const { root, getPath } = setUpLocalTracker({ 'T-1.md': '---\nstatus: hold\n---\n# One' });
  const { workspace, dir } = createFileTrackerOptions(root);
  const readProblems = async (): Promise<string[]> => {
    // A file that changed in the last 20 ms is never cached.
    await sleep(30);
    return readBacklogProblems(workspace, dir);
  };
  expect(await readProblems()).toEqual([expect.stringMatching(/T-1\.md.*"hold"/)]);
  expect(await readProblems()).toEqual([expect.stringMatching(/T-1\.md.*"hold"/)]);
  renameSync(getPath('T-1.md'), getPath('T-2.md'));
  expect(await readProblems()).toEqual([expect.stringMatching(/T-2\.md.*"hold"/)]);
  writeTestFile(getPath('T-2.md'), '---\nstatus: todo\n---\n# One');
  expect(await readProblems()).toEqual([]);
});

import { execFileSync } from 'node:child_process';
import { readdirSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { toSafeFileName } from '../../../../src/adapters/attachments/file-names.js';
import { addAttachmentLinks, findMarkdownLinks } from '../../../../src/adapters/attachments/markdown-links.js';
import { listDocumentAttachments } from '../../../../src/adapters/tracker/file-attachments.js';
import { createLocalTracker } from '../../../../src/adapters/tracker/local/index.js';
import { createPlanTracker } from '../../../../src/adapters/tracker/plan-tracker.js';
import { describeMissingAttachments, distributeAttachments } from '../../../../src/domain/attachment/attachment.js';
import { replaceAttachmentLinks } from '../../../../src/domain/attachment/description.js';
import { createFileTrackerOptions } from '../../../support/create-workspace.js';
import { createPng } from '../../../support/images.js';
import { runGit, writeTestFile } from '../agent/session-fixture.js';
import { createTempDirectory } from '../tracker/fixtures.js';
import { createSource, SECRET, syncStore } from './fixtures.js';

const PROPERTY_OPTIONS = { seed: 1, numRuns: 200 };

function createRepository(files: Record<string, string>, ticketsDir?: string) {
  const base = createTempDirectory();
  const root = join(base, 'app');
  for (const [path, text] of Object.entries(files)) writeTestFile(join(root, path), text);
  const options = createFileTrackerOptions(root, ticketsDir);
  const tracker = createLocalTracker(options);
  const syncLinks = async (description: string) =>
    syncStore(join(base, 'store'), await tracker.listAttachments({ id: 'T-1', key: 'T-1', description }));
  return { base, root, options, tracker, syncLinks };
}

test('every link syntax resolves relative to the ticket, and other links stay text', async () => {
  const names = ['a b.png', 'c d.png', 'Shot (1).png', 'é.log', '100%.txt', 'ref.pdf', 'tag.gif', 'code.png', 'T-2.md'];
  const { root, syncLinks } = createRepository({
    ...Object.fromEntries(names.map((name) => [`.forman/tickets/${name}`, name])),
    '.forman/tickets/sub/a b.png': 'second',
    'docs/mock.png': 'mock',
    'src/sum.js': '',
  });
  runGit(root, 'add', 'src');

  const { contents, reasons } = await syncLinks(
    [
      '![one](a%20b.png "title") ![two](<c d.png>) ![three](Shot (1).png) [log](%C3%A9.log#L3) [raw](100%.txt)',
      '[spec][ref] <IMG alt=x SRC="tag.gif"> ![](./sub/a%20b.png) ![](../../docs/mock.png) ![](gone.png)',
      '`![](code.png)` <!-- <img src="code.png"> --> [other](T-2.md) [source](../../src/sum.js) [directory](sub)',
      '![remote](https://example.invalid/a.png) [anchor](#top)',
      '[ref]: ref.pdf',
    ].join('\r\n\r\n'),
  );

  expect(contents).toEqual({
    ...Object.fromEntries(names.slice(0, -2).map((name) => [name, name])),
    'a b-2.png': 'second',
    'mock.png': 'mock',
  });
  expect(reasons).toEqual({ 'gone.png': 'it does not exist' });
});

test('typed names match macOS and Windows spellings, and links to sources and tickets are no attachments', async () => {
  const { root, syncLinks } = createRepository({
    '.forman/tickets/Screenshot at 9.41.07\u202fAM.png': 'screenshot',
    '.forman/tickets/re\u0301sume\u0301.pdf': 'pdf',
    '.forman/tickets/images/v2.png': 'windows',
    '.forman/tickets/logs/0412.txt': 'log',
    '.forman/tickets/done/T-0.md': '# Zero\n',
    'src/sum.ts': '',
  });
  symlinkSync('logs/0412.txt', join(root, '.forman/tickets/latest.log'));
  runGit(root, 'add', 'src');

  const { contents, reasons } = await syncLinks(
    [
      '![](Screenshot at 9.41.07 AM.png) [a](r\u00e9sum\u00e9.pdf) ![](images\\v2.png) [b](latest.log) [c](gone.log)',
      '[d](src/sum.ts) [e](src/sum.ts:12) [f](src/new.ts) [g](www.example.com) [h](done/T-0.md) handlers[0](event.target)',
    ].join('\n'),
  );

  expect(contents).toEqual({
    'Screenshot at 9.41.07 AM.png': 'screenshot',
    'r\u00e9sum\u00e9.pdf': 'pdf',
    'v2.png': 'windows',
    'latest.log': 'log',
  });
  expect(reasons).toEqual({ 'gone.log': 'it does not exist' });
});

test("a ticket directory that contains forman's records or the checkout exposes neither", async () => {
  const paths = ['.forman/memory.json', '.forman/T-1/logs/build.log', 'dump.sql', 'credentials.json', 'src/draft.ts'];
  const { base, root } = createRepository({
    ...Object.fromEntries(paths.map((path) => [path, 'private'])),
    '.gitignore': 'dump.sql\n',
  });
  const text = [...paths, 'attachments/a.log'].map((path) => `[](${path})`).join('\n');
  for (const directory of [join(root, '.forman'), root, base]) {
    writeTestFile(join(directory, 'attachments/a.log'), 'uploaded');
    const sources = await listDocumentAttachments([{ path: join(directory, 'T-1.md'), text, directory }], root);
    expect(sources.map(({ refusal }) => refusal)).toEqual([...paths.map(() => expect.any(String)), undefined]);
  }
});

test('a displayed description names its attachments, and keeps code and other links', () => {
  const unchanged = '[docs](https://example.com) `![a](b.png)`\n```\n![a](b.png)\n```\n';
  const links = '![my\\_shot.png](attachments/1/x.png) ![](Shot (1).png) [a.log](https://uploads.linear.app/1/2)';
  expect(replaceAttachmentLinks(unchanged + links)).toBe(`${unchanged}[Image: my_shot.png] [Image] [File: a.log]`);
});

test('a link gives no access to secrets, ignored files, special files or files outside the repository', async () => {
  const { base, root, syncLinks } = createRepository(
    {
      '.gitignore': '*.private.*\n',
      '.env': 'A=1',
      '.forman/config.json': '{}',
      '../outside.png': 'outside',
      'credentials.json': '{}',
      'scan.private.png': 'ignored',
      'tickets/T-1.md': '# One\n',
      'tickets/.env': 'A=1',
      'tickets/dump.private.sql': 'ignored',
      'tickets/debug.log': `key: ${SECRET}`,
      'tickets/id_ed25519': '-----BEGIN OPENSSH PRIVATE KEY-----\n',
      'tickets/video.mov': '',
    },
    'tickets',
  );
  symlinkSync('../.env', join(root, 'tickets/link.png'));
  symlinkSync(base, join(root, 'tickets/parent'));
  truncateSync(join(root, 'tickets/video.mov'), 2 ** 31);
  execFileSync('mkfifo', [join(root, 'tickets/pipe.png')]);
  const expectedReasons = {
    '../../outside.png': 'outside',
    [join(base, 'outside.png')]: 'outside',
    'parent/outside.png': 'outside',
    '../.env': 'hidden',
    '.env': 'hidden',
    'link.png': 'hidden',
    '../.git/config': 'hidden',
    '../.forman/config.json': 'hidden',
    '../credentials.json': 'neither committed',
    '../scan.private.png': 'git ignores',
    'dump.private.sql': 'git ignores',
    'debug.log': 'contains a secret',
    id_ed25519: 'private key',
    'video.mov': 'larger than the limit of 20 MB',
    'pipe.png': 'not a regular file',
  };

  const { contents, reasons } = await syncLinks(
    Object.keys(expectedReasons)
      .map((path) => `![](<${path}>)`)
      .join('\n'),
  );

  expect(contents).toEqual({});
  for (const [name, reason] of Object.entries(expectedReasons)) expect(reasons[name]).toContain(reason);
});

test('the store follows edits, keeps names stable, and limits the count', async () => {
  const { root, syncLinks } = createRepository({ '.forman/tickets/a/x.log': 'a', '.forman/tickets/b/X.log': 'b' });
  await syncLinks('[](b/X.log)');
  writeTestFile(join(root, '.forman/tickets/b/X.log'), 'edited');
  expect((await syncLinks('[](a/x.log) [](b/X.log)')).contents).toEqual({ 'x-2.log': 'a', 'X.log': 'edited' });
  const { attachments } = await syncLinks('[](a/x.log)');
  expect(readdirSync(attachments?.directory ?? '')).toEqual(['x-2.log']);
  expect(statSync(attachments?.files[0].path ?? '').mode & 0o222).toBe(0);

  const sources = Array.from({ length: 30 }, (_, index) => createSource(`${index}.txt`, 'x'));
  const surplus = await syncStore(createTempDirectory(), sources);
  expect(Object.keys(surplus.contents)).toHaveLength(20);
  expect(describeMissingAttachments(surplus.attachments?.missing ?? [])).toEqual([
    'Not available to agents: "20.txt", "21.txt", "22.txt", "23.txt", "24.txt" and 5 more (a ticket takes at most 20 attachments).',
  ]);
});

test('only an image whose bytes are within the limits of models is image input', async () => {
  const { attachments } = await syncStore(createTempDirectory(), [
    createSource('screenshot', createPng()),
    createSource('text.png', 'not an image'),
    createSource('wide.png', createPng(0, 8001, 1)),
    createSource('heavy.png', Buffer.concat([createPng(), Buffer.alloc(4 * 1024 * 1024)])),
  ]);
  expect(attachments?.files.map(({ name, isModelImage }) => [name, isModelImage])).toEqual([
    ['screenshot.png', true],
    ['text.png', false],
    ['wide.png', false],
    ['heavy.png', false],
  ]);
});

test("a plan's ticket gets the files of its own text and of the requirements", async () => {
  const { base, options } = createRepository({
    'plans/shop/plan.yaml': 'title: Shop\n',
    'plans/shop/prd.md': '![](flow.png)',
    'plans/shop/flow.png': 'flow',
    'plans/shop/tickets/1.md': '---\ntitle: One\n---\n![](one.png)\n',
    'plans/shop/tickets/one.png': 'one',
  });
  const tracker = createPlanTracker({ workspace: options.workspace, settings: { plansDir: 'plans', maxPoints: 8 } });
  const sources = await tracker.listAttachments({ id: 'shop-1', key: 'shop-1', description: '![](one.png)' });
  expect((await syncStore(join(base, 'store'), sources)).contents).toEqual({ 'one.png': 'one', 'flow.png': 'flow' });
});

test('an uploaded file is found again under its name, even after an unclosed code fence', async () => {
  const { tracker, syncLinks } = createRepository({ 'README.md': '' });
  const name = "a [b] (c) #1 100% it's_é.png";
  const target = (await tracker.uploadFile?.({ name, bytes: Buffer.from('bytes') })) ?? '';
  expect((await syncLinks(addAttachmentLinks('```\ncode', [{ name, target }]))).contents).toEqual({ [name]: 'bytes' });
});

test('any name becomes one visible path segment, which survives as the label of a link', () => {
  const fragment = fc.oneof(
    fc.constantFrom('..', '/', '\\', '-', '\n', '\0', '\u202e', '.png', '字'.repeat(90)),
    fc.string(),
  );
  const property = fc.property(fc.array(fragment, { maxLength: 6 }), (fragments) => {
    const name = toSafeFileName(fragments.join(''));
    expect(basename(name)).toBe(name);
    expect(name).toMatch(/^[^\s.-]\P{C}*$/u);
    expect(Buffer.byteLength(name)).toBeLessThan(230);
    const links = findMarkdownLinks(addAttachmentLinks('Text', [{ name, target: 'x' }]));
    expect(links).toContainEqual(expect.objectContaining({ target: 'x', label: name }));
  });
  fc.assert(property, PROPERTY_OPTIONS);
});

test('a file goes to the tickets that name it, or else to all', () => {
  const [named, shared] = ['data.png', 'a.png'].map((name) => ({ id: name, name, size: 1 }));
  const tickets = distributeAttachments([{ description: 'See `data.png`.' }, { description: '' }], [named, shared]);
  expect(tickets.map(({ attachments }) => attachments)).toEqual([[named, shared], [shared]]);
});

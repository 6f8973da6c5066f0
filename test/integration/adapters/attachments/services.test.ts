import { Readable } from 'node:stream';
import { afterEach, expect, test } from '@jest/globals';
import { attachFiles, uploadLinkedFiles } from '../../../../src/activities/filing/upload-attachments.js';
import { stageAttachment } from '../../../../src/adapters/attachments/staging.js';
import { createLinearTracker } from '../../../../src/adapters/tracker/linear/index.js';
import type { NewTicket } from '../../../../src/domain/ticket/tracker-write.js';
import { createTestWorkspace } from '../../../support/create-workspace.js';
import { startFakeFileHost } from '../../../support/fake-file-host.js';
import { startFakeLinear } from '../../../support/fake-linear/server.js';
import { createTempDirectory } from '../tracker/fixtures.js';
import { setUpJira, toTicketRef } from '../tracker/jira/fixtures.js';
import { syncStore } from './fixtures.js';

const NEW_TICKET: NewTicket = {
  title: 'One',
  description: 'Text',
  priority: 'medium',
  labels: [],
  type: 'standard',
  estimate: null,
  project: null,
};

const cleanUps: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function setUpLinear() {
  const fake = await startFakeLinear();
  cleanUps.push(async () => {
    await fake.stop();
    expect(fake.violations).toEqual([]);
  });
  return { fake, tracker: createLinearTracker({ apiKey: fake.apiKey, apiUrl: fake.url, label: 'forman' }) };
}

function* generateChunks() {
  for (;;) yield Buffer.alloc(1024 * 1024);
}

test('Linear: uploads in the description, attachments and comments are read, and no other host gets the key', async () => {
  const { fake, tracker } = await setUpLinear();
  const otherHost = await startFakeFileHost((_, response) => response.end('redirected'));
  cleanUps.push(otherHost.stop);
  const { addFile, downloads } = fake.storage;
  const addText = (text: string) => addFile(Buffer.from(text));
  const origin = new URL(fake.url).origin;
  let isDown = true;
  const issue = fake.addIssue({
    title: 'One',
    description: [
      `![../../shot.png](${addText('first')}?signature=old)`,
      `![foreign](${otherHost.url}/a.png) ![user](${origin}@${otherHost.url.slice(7)}/b.png) [api](${fake.url}?query=x)`,
      `[moved.txt](${addFile((_, response) => response.writeHead(302, { location: `${otherHost.url}/moved` }).end())})`,
      `[endless.bin](${addFile((_, response) => void Readable.from(generateChunks()).pipe(response))})`,
      `[flaky.txt](${addFile((_, response) => response.writeHead(isDown ? 503 : 200).end('recovered'))})`,
      `[gone.txt](${origin}/uploads/gone)`,
    ].join('\n\n'),
    attachments: [
      { title: 'Pull request', url: `${otherHost.url}/pull/1` },
      { title: 'trace.log', url: addText('trace') },
    ],
  });
  for (let index = 0; index < 25; index++) fake.addComment(issue.id, 'Text');
  fake.addComment(issue.id, `![shot.png](${addText('second')})`);
  const store = createTempDirectory();
  const syncIssue = async () =>
    syncStore(store, await tracker.listAttachments({ id: issue.identifier, key: issue.id, description: '' }));

  expect((await syncIssue()).outage).toMatchObject({ errorKind: 'outage' });
  isDown = false;
  issue.description = String(issue.description).replace('signature=old', 'signature=new');
  downloads.length = 0;
  const { outage, contents, reasons } = await syncIssue();

  expect(outage).toBeNull();
  expect(contents).toEqual({
    'shot.png': 'first',
    'moved.txt': 'redirected',
    'flaky.txt': 'recovered',
    'trace.log': 'trace',
    'shot-2.png': 'second',
  });
  expect(reasons).toEqual({
    'endless.bin': expect.stringContaining('20 MB'),
    'gone.txt': expect.stringContaining('404'),
  });
  expect(downloads).toHaveLength(2);
  expect(otherHost.requests).toEqual([{ method: 'GET', url: '/moved', authorization: undefined }]);
});

test('Linear: a file is uploaded once for all tickets and retries, without the key', async () => {
  const { fake, tracker } = await setUpLinear();
  const workspace = createTestWorkspace(createTempDirectory());
  const attachments = [stageAttachment(workspace, { name: 'my_shot é.png', bytes: Buffer.from('bytes') })];
  const uploadFiles = () => uploadLinkedFiles(workspace, tracker, { ...NEW_TICKET, attachments });

  fake.injectFault({ kind: 'drop-response' }, { operation: 'FileUpload' });
  await expect(uploadFiles()).rejects.toMatchObject({ errorKind: 'outage' });
  const first = await uploadFiles();
  expect(await uploadFiles()).toEqual(first);

  expect(fake.storage.uploadHost.requests).toEqual([
    expect.objectContaining({ method: 'PUT', authorization: undefined }),
  ]);
  const sources = await tracker.listAttachments({ ...(await tracker.create(first.ticket, 'key')), description: '' });
  expect((await syncStore(createTempDirectory(), sources)).contents).toEqual({ 'my_shot é.png': 'bytes' });
});

test('Jira: attachments are read from the media host without the credential, inline media first', async () => {
  const { fake, tracker } = await setUpJira();
  const issue = fake.addIssue();
  const media = { type: 'media', attrs: { id: 'uuid', type: 'file', collection: '', alt: 'my_shot.png' } };
  issue.description = { type: 'doc', content: [{ type: 'mediaSingle', content: [media] }] };
  fake.addAttachment(issue.id, 'my_shot.png', Buffer.from('inline'));
  fake.addAttachment(issue.id, 'video.mov', Buffer.alloc(21 * 1024 * 1024));
  fake.addAttachment(issue.id, '..\\.env', Buffer.from('field'));
  const [ticket] = await tracker.lookup([toTicketRef(issue)]);
  const store = createTempDirectory();

  fake.injectFault('GET /attachment/content/{id}', { kind: 'status', status: 429, headers: { 'retry-after': '5' } });
  expect((await syncStore(store, await tracker.listAttachments(ticket))).outage?.retryAt).toBeDefined();
  const { contents, reasons } = await syncStore(store, await tracker.listAttachments(ticket));

  expect(Object.entries(contents)).toEqual([
    ['my_shot.png', 'inline'],
    ['env', 'field'],
  ]);
  expect(reasons).toEqual({ 'video.mov': 'it is larger than the limit of 20 MB' });
  expect(fake.mediaHost.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined]);
});

test('Jira: a lost response causes no second upload, and a refused file becomes a warning', async () => {
  const { fake, tracker } = await setUpJira();
  const workspace = createTestWorkspace(createTempDirectory());
  const issue = fake.addIssue();
  fake.rules.maxAttachmentBytes = 5;
  const files = [
    { name: 'é 1.png', bytes: Buffer.from('small') },
    { name: 'large.log', bytes: Buffer.from('too large') },
  ];
  const attachments = files.map((file) => stageAttachment(workspace, file));
  const uploadFiles = () => attachFiles(workspace, tracker, toTicketRef(issue), attachments);

  fake.injectFault('POST /issue/{issueIdOrKey}/attachments', { kind: 'drop-response' });
  await expect(uploadFiles()).rejects.toMatchObject({ errorKind: 'outage' });

  expect(await uploadFiles()).toEqual([expect.stringMatching(/^ACME-1 was filed without "large.log".*maximum size/)]);
  expect(issue.attachments).toMatchObject([{ filename: 'é 1.png', bytes: files[0].bytes }]);
});

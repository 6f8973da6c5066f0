import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createLocalTracker } from '../../../../src/adapters/tracker/local/index.js';
import { createStubTracker } from '../../../../src/adapters/tracker/stub/index.js';
import type { TicketRef } from '../../../../src/domain/ticket/ticket.js';
import { createFileTrackerOptions } from '../../../support/create-workspace.js';
import { describeTrackerContract } from './contract.js';
import { createTempDirectory, setUpLinear, writeTestFile } from './fixtures.js';

describeTrackerContract('stub', () => {
  const root = createTempDirectory();
  const path = join(root, '.forman/linear-stub.json');
  const readStoredData = (): { tickets: { identifier: string }[]; comments: [string, string][] } =>
    JSON.parse(readFileSync(path, 'utf8'));
  const replaceEntry = (id: string, getReplacements: (entry: object) => object[]) => {
    const tickets = readStoredData().tickets.flatMap((entry) =>
      entry.identifier === id ? getReplacements(entry) : [entry],
    );
    writeTestFile(path, JSON.stringify({ ...readStoredData(), tickets }));
  };
  return {
    openTracker: (options) =>
      createStubTracker({ ...createFileTrackerOptions(root), shipped: options?.shipped ? 'done' : undefined }),
    finishTicket: ({ id }, status) => replaceEntry(id, (entry) => [{ ...entry, status }]),
    removeTicket: ({ id }) => replaceEntry(id, () => []),
    getComments: ({ id }) => readStoredData().comments.flatMap(([ticketId, body]) => (ticketId === id ? [body] : [])),
  };
});

describeTrackerContract('local', () => {
  const root = createTempDirectory();
  const settings = createFileTrackerOptions(root, 'tickets');
  const getPath = ({ id }: TicketRef) => join(settings.dir, `${id}.md`);
  const readStoredData = (ticket: TicketRef) => readFileSync(getPath(ticket), 'utf8');
  return {
    openTracker: () => createLocalTracker(settings),
    closesByDefault: true,
    finishTicket: (ticket, status) =>
      writeTestFile(getPath(ticket), readStoredData(ticket).replace(/status: \w+/, `status: ${status}`)),
    removeTicket: (ticket) => rmSync(getPath(ticket)),
    getComments: (ticket) => readStoredData(ticket).match(/(?<=^> ).*/gm) ?? [],
    addUserComment: (ticket, body) => appendFileSync(getPath(ticket), `${body}\n`),
  };
});

describeTrackerContract('Linear', async () => {
  const { fake, openTracker } = await setUpLinear();
  return {
    openTracker: (options) => openTracker({ shippedState: options?.shipped ? 'Done' : undefined }),
    finishTicket: ({ id }, state) => fake.setState(id, state === 'done' ? 'Done' : 'Canceled'),
    removeTicket: ({ id }) => Object.assign(fake.getIssue(id), { trashed: true, archivedAt: new Date().toISOString() }),
    getComments: ({ id }) => fake.getComments(id),
    addUserComment: ({ id }, body) => fake.addComment(id, body),
  };
});

import { join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { createJiraTracker } from '../../../../../src/adapters/tracker/jira/index.js';
import type { JiraOptions } from '../../../../../src/adapters/tracker/jira/options.js';
import type { TicketEvent } from '../../../../../src/domain/ticket/tracker-write.js';
import { startFakeJira } from '../../../../support/fake-jira/server.js';
import { createTempDirectory } from '../fixtures.js';

const fakes: Awaited<ReturnType<typeof startFakeJira>>[] = [];
afterEach(async () => {
  const stopping = fakes.splice(0);
  await Promise.all(stopping.map((fake) => fake.stop()));
  expect(stopping.flatMap(({ violations }) => violations)).toEqual([]);
});

/** Starts a fake Jira server. The test fails if any request violates the vendor's schemas. */
export async function setUpJira(overrides: Partial<JiraOptions> = {}) {
  const fake = await startFakeJira();
  fakes.push(fake);
  const root = createTempDirectory();
  const { email, apiToken, clientId, clientSecret } = fake.accounts;
  const options: JiraOptions = {
    ...fake.settings,
    apiUrl: fake.url,
    email,
    apiToken,
    clientId,
    clientSecret,
    configDir: join(root, 'config'),
    dir: join(root, 'state'),
    newIssueType: 'Task',
    comments: true,
    moves: true,
    pollSeconds: 0,
    label: 'forman',
    ownerLabel: 'forman-owner',
    ...overrides,
  };
  const openTracker = (trackerOverrides: Partial<JiraOptions> = {}) =>
    createJiraTracker({ ...options, ...trackerOverrides });
  const listTicketIds = async (trackerOverrides: Partial<JiraOptions> = {}) =>
    (await openTracker(trackerOverrides).listBacklog()).tickets.map(({ id }) => id);
  return { fake, options, openTracker, listTicketIds, tracker: openTracker() };
}

export const toTicketRef = ({ id, key }: { id: string; key: string }) => ({ id: key, key: id });
export const createMoveWrite = (event: TicketEvent) => ({ kind: 'move', event }) as const;
export const createCommentWrite = (body: string) => ({ kind: 'comment', body }) as const;

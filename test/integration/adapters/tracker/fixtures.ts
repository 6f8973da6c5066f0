import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { createLinearTracker, type LinearOptions } from '../../../../src/adapters/tracker/linear/index.js';
import type { NewTicket } from '../../../../src/domain/ticket/tracker-write.js';
import { type FakeLinearOptions, startFakeLinear } from '../../../support/fake-linear/server.js';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  await Promise.all(cleanups.splice(0).map(async (cleanup) => cleanup()));
});

export function createTempDirectory() {
  const root = mkdtempSync(join(tmpdir(), 'forman tracker '));
  cleanups.push(() => rmSync(root, { recursive: true }));
  return root;
}

export function writeTestFile(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** Starts a fake Linear server. The test fails if any request violates the GraphQL schema. */
export async function setUpLinear(options: Partial<LinearOptions> = {}, fakeOptions: FakeLinearOptions = {}) {
  const fake = await startFakeLinear(fakeOptions);
  cleanups.push(async () => {
    await fake.stop();
    expect(fake.violations).toEqual([]);
  });
  const openTracker = (overrides: Partial<LinearOptions> = {}) =>
    createLinearTracker({ apiKey: fake.apiKey, apiUrl: fake.url, label: 'forman', ...options, ...overrides });
  return { fake, openTracker, tracker: openTracker() };
}

export function createNewTicket(fields: Partial<NewTicket> = {}): NewTicket {
  return {
    title: 'Add a limiter',
    description: 'Limit the API.',
    priority: 'high',
    labels: ['forman'],
    type: 'standard',
    estimate: null,
    project: null,
    ...fields,
  };
}

export const createTicketRef = (id: string) => ({ id, key: id });
export const toTicketRef = (issue: { identifier: string; id: string }) => ({ id: issue.identifier, key: issue.id });
export const PROPERTY_TEST_OPTIONS = { seed: 20260211, numRuns: 300 };

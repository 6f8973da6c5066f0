import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createLocalTracker } from '../../../../../src/adapters/tracker/local/index.js';
import { createFileTrackerOptions } from '../../../../support/create-workspace.js';
import { createCheckout } from '../../storage/checkout-fixture.js';
import { createNewTicket } from '../fixtures.js';

function setUpRemote() {
  const { directory, runShell, openWorkspace } = createCheckout();
  const runInParent = (command: string) => runShell(command, directory);
  runInParent('git clone -q --bare app remote.git');
  /** Each `home` stands for one machine. */
  const createClone = (name: string, home = `${name}-state`) => {
    runInParent(`git clone -q --single-branch remote.git ${name}`);
    const options = { ...createFileTrackerOptions(join(directory, name)), workspace: openWorkspace(name, home) };
    return (key: string) => createLocalTracker(options).create(createNewTicket(), `${name}.${key}`);
  };
  return { runInParent, createClone };
}

test('concurrent filers on several machines get distinct ids, starting at T-1', async () => {
  const { createClone } = setUpRemote();
  const filers = ['a', 'b', 'c'].map((name) => createClone(name));
  const tickets = await Promise.all(filers.flatMap((fileTicket) => ['x', 'y'].map(fileTicket)));
  expect(tickets.map(({ id }) => id).sort()).toEqual(['T-1', 'T-2', 'T-3', 'T-4', 'T-5', 'T-6']);
  expect(tickets.flatMap(({ warnings }) => warnings)).toEqual([]);
});

test("a new clone skips the ids of the remote's branches", async () => {
  const { runInParent, createClone } = setUpRemote();
  runInParent('git -C remote.git branch t-7/old-work main');
  expect((await createClone('a')('x')).id).toBe('T-8');
});

test('a retry after a crash between the reservation and the file gets the same id', async () => {
  const { runInParent, createClone } = setUpRemote();
  const fileTicket = createClone('a');
  await fileTicket('x');
  runInParent('rm -r a/.forman a/.git/forman/backup');
  expect((await fileTicket('x')).id).toBe('T-1');
});

test("if the remote refuses the reservation, one machine's clones still get distinct ids, with a warning", async () => {
  const { runInParent, createClone } = setUpRemote();
  runInParent("printf '#!/bin/sh\\nexit 1\\n' > remote.git/hooks/pre-receive && chmod +x remote.git/hooks/pre-receive");
  const tickets = [await createClone('a', 'state')('x'), await createClone('b', 'state')('x')];
  expect(tickets).toMatchObject([
    { id: 'T-1', warnings: [expect.stringContaining('could not be reserved')] },
    { id: 'T-2' },
  ]);
});

// A child process for crash.test.ts: creates numbered tickets, comments on each, and prints each id.

import { createLocalTracker } from '../../../../src/adapters/tracker/local/index.js';
import { createStubTracker } from '../../../../src/adapters/tracker/stub/index.js';
import { createFileTrackerOptions } from '../../../support/create-workspace.js';

const [kind, root = '', count] = process.argv.slice(2);
const options = createFileTrackerOptions(root, 'tickets');
const tracker = kind === 'stub' ? createStubTracker(options) : createLocalTracker(options);
const defaults = { description: '', priority: 'low', type: 'standard', estimate: null, project: null } as const;

for (let index = 0; index < Number(count); index++) {
  const ticket = await tracker.create({ ...defaults, labels: [], title: `Ticket ${index}` }, `create-${index}`);
  console.log(ticket.id);
  await tracker.write(ticket, { kind: 'comment', body: `Comment ${index}` }, `comment-${index}`);
}

import { buildRunPolicy } from '../../src/config/config.js';
import { settingsSchema } from '../../src/config/schema.js';
import { createRun } from '../../src/domain/run/create.js';
import type { Run } from '../../src/domain/run/state.js';

const policy = buildRunPolicy(settingsSchema.parse({}), false);

/** Returns the initial state of a run for ticket `id`, with default settings. */
export function createInitialRun(id: string): Run {
  return createRun({
    ...{ key: 'key', repo: 'app', host: 'host', tracker: 'stub', policy, pulledAt: new Date().toISOString() },
    ticket: {
      id,
      key: id,
      title: `Ticket ${id}`,
      description: '',
      url: null,
      priority: 'medium',
      type: 'standard',
      labels: [],
    },
  });
}

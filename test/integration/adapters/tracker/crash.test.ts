import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { createTempDirectory } from './fixtures.js';

const CREATE_TICKETS_SCRIPT = fileURLToPath(new URL('./create-tickets.ts', import.meta.url));
const TICKET_COUNT = 20;

test.each([
  ['stub', '.forman'],
  ['local', 'tickets'],
])(
  'the %s tracker writes no duplicates when one process is killed and three retry concurrently',
  async (kind, directory) => {
    const root = createTempDirectory();
    const spawnWriter = () =>
      execa(process.execPath, ['--import', 'tsx', CREATE_TICKETS_SCRIPT, kind, root, String(TICKET_COUNT)]);
    const killed = spawnWriter();
    killed.stdout.once('data', () => killed.kill('SIGKILL'));
    await killed.catch(() => {});

    const outputs = (await Promise.all([spawnWriter(), spawnWriter(), spawnWriter()])).map(({ stdout }) => stdout);
    expect(new Set(outputs).size).toBe(1);
    const saved = readdirSync(join(root, directory))
      .filter((name) => /\.(md|json)$/.test(name))
      .flatMap((name) => readFileSync(join(root, directory, name), 'utf8').match(/(Ticket|Comment) \d+/g) ?? []);
    expect(saved).toHaveLength(2 * TICKET_COUNT);
    expect(new Set(saved).size).toBe(2 * TICKET_COUNT);
  },
);

import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { Client } from '@temporalio/client';
import { createTemporalClient } from '../../../src/engine/connection.js';
import { ensureServer, stopServer } from '../../../src/engine/process/server.js';
import { getLocalTarget } from '../../../src/engine/target.js';
import { getTemporalExecutable } from '../../support/temporal.js';

test('a database left incomplete by a killed server is recreated, and a complete one is kept', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'forman-test-'));
  const home = join(dir, 'state');
  const env = { PATH: process.env.PATH, HOME: dir, FORMAN_TEMPORAL_BIN: join(dir, 'temporal') };
  const crashOnce = `[ -e ${dir}/died ] || { touch ${dir}/died; echo half > ${home}/server/temporal.db; kill -9 $$; }`;
  const script = `#!/bin/sh\n${crashOnce}\nexec ${await getTemporalExecutable()} "$@"\n`;
  writeFileSync(env.FORMAN_TEMPORAL_BIN, script, { mode: 0o755 });
  async function withServer<T>(callback: (client: Client) => Promise<T>) {
    const { client } = createTemporalClient(getLocalTarget(home, await ensureServer(home, env, () => {})), {});
    try {
      return await callback(client);
    } finally {
      await client.connection.close();
      await stopServer(home);
    }
  }

  try {
    await withServer(({ workflow }) => workflow.start('ticket', { workflowId: 'T-1', taskQueue: 'unused' }));
    const { status } = await withServer(({ workflow }) => workflow.getHandle('T-1').describe());
    expect(status.name).toBe('RUNNING');
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
});

test("a server is not ready because another account's program has taken its port", async () => {
  const dir = mkdtempSync(join(tmpdir(), 'forman-test-'));
  const home = join(dir, 'state');
  const env = { PATH: process.env.PATH, HOME: dir, FORMAN_TEMPORAL_BIN: join(dir, 'temporal') };
  // As when a server loses the race for its port: the port accepts connections, and then the process exits.
  const listen = `net.createServer().listen(process.argv[1], "127.0.0.1"); setTimeout(process.exit, 500)`;
  const loseRaceOnce = `[ -e ${dir}/lost ] || { touch ${dir}/lost; exec node -e '${listen}' "$6"; }`;
  const script = `#!/bin/sh\n${loseRaceOnce}\nexec ${await getTemporalExecutable()} "$@"\n`;
  writeFileSync(env.FORMAN_TEMPORAL_BIN, script, { mode: 0o755 });

  try {
    await ensureServer(home, env, () => {});
    expect(existsSync(join(home, 'server/temporal.db'))).toBe(true);
  } finally {
    await stopServer(home);
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
});

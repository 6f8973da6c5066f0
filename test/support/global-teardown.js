import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Stops the Temporal server of each Jest worker and deletes its FORMAN_HOME. */
export default function tearDownTestRun() {
  const homesDirectory = process.env.FORMAN_TEST_HOMES;
  for (const name of readdirSync(homesDirectory)) {
    const env = { PATH: process.env.PATH, HOME: homesDirectory, FORMAN_HOME: join(homesDirectory, name) };
    execFileSync(process.execPath, [resolve('dist/forman.cjs'), 'down'], { cwd: homesDirectory, env });
  }
  rmSync(homesDirectory, { recursive: true, force: true, maxRetries: 5 });
}

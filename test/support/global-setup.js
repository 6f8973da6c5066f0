import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Downloads the Temporal CLI once, so that parallel test files do not download it concurrently, and creates the
 * directory that holds one FORMAN_HOME per Jest worker.
 */
export default function setUpTestRun() {
  const script =
    "import { getTemporalExecutable } from './test/support/temporal.ts'; console.log(await getTemporalExecutable());";
  const args = ['--import', 'tsx', '--input-type=module', '--eval', script];
  process.env.FORMAN_TEMPORAL_BIN = execFileSync(process.execPath, args, { encoding: 'utf8' }).trim();
  process.env.FORMAN_TEST_HOMES = realpathSync(mkdtempSync(join(tmpdir(), 'forman-homes-')));
}

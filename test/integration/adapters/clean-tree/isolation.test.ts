import { existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { testWithTool } from '../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { createTreeFixture, runScript } from './tree-fixture.js';

const testWithNamespaces = testWithTool('bubblewrap', HAS_SANDBOX && process.platform === 'linux');

/** Starts a detached server without the process marker, and waits until it listens. */
const START_SERVER = `env -i setsid "${process.execPath}" -e '
    require("net").createServer((socket) => socket.end()).listen(4567, "127.0.0.1", () => require("fs").writeFileSync("listening", ""))
  ' > /dev/null 2>&1 &
  until [ -e listening ]; do sleep 0.02; done`;
const CONNECT = `node -e '
  require("net").connect(4567, "127.0.0.1").on("connect", () => console.log("open")).on("error", () => console.log("closed")).resume()'`;
/** Unlike Node, Python does not set SO_REUSEADDR, so a connection in TIME_WAIT makes this fail. */
const BIND = `python3 -c 'import socket; socket.socket().bind(("127.0.0.1", 4567))'`;

testWithNamespaces('no parallel or later lease sees the ports or temporary files of a check', async () => {
  const fixture = await createTreeFixture();
  const probe = `test ! -e /tmp/marker; ${CONNECT}; ${BIND}`;
  await fixture.withTree(fixture.start, async (tree) => {
    await runScript(tree, `touch /tmp/marker; ${START_SERVER}`);
    expect(await runScript(tree, CONNECT)).toBe('open');
    expect(await fixture.runCheck(fixture.start, probe)).toBe('closed');
  });
  expect(await fixture.runCheck(fixture.start, probe)).toBe('closed');
});

test('without a sandbox, leases take turns and have their own temporary directories', async () => {
  const fixture = await createTreeFixture({}, { isSandboxEnabled: false });
  const script =
    'mkdir "$HOME/running"; ls -A "$TMPDIR"; touch "$TMPDIR/x"; sleep 0.2; rmdir "$HOME/running"; echo "$TMPDIR"';
  const directories = await Promise.all([1, 2, 3].map(() => fixture.runCheck(fixture.start, script)));
  expect(new Set(directories).size).toBe(3);
  expect(directories.filter((directory) => !directory.startsWith('/') || existsSync(directory))).toEqual([]);
});

test('the report directory is writable and starts empty, and the temporary files of the set-up are gone', async () => {
  const fixture = await createTreeFixture({}, { setup: 'touch "$TMPDIR/setup"' });
  for (let round = 0; round < 2; round++) {
    const output = await fixture.withTree(fixture.start, (tree) =>
      runScript(tree, `test ! -e "$TMPDIR/setup"; cd "${tree.reportDirectory}"; ls -A; touch report`),
    );
    expect(output).toBe('');
  }
});

testWithTool('bubblewrap', HAS_SANDBOX)("the package cache has the set-up's files, and none of a check's", async () => {
  const setup = 'mkdir -p "$POETRY_CACHE_DIR"; echo installed > "$POETRY_CACHE_DIR/venv"';
  const fixture = await createTreeFixture({}, { setup });
  const script = 'cd "$POETRY_CACHE_DIR"; cat *; echo edited > venv; echo added > other; pwd';
  for (let round = 0; round < 2; round++) {
    const expectedDirectory = `${fixture.poolDirectory}/1.data/sandbox/cache/pypoetry`;
    expect(await fixture.runCheck(fixture.start, script)).toBe(`installed\n${expectedDirectory}`);
  }
});

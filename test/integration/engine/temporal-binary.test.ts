import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import which from 'which';
import { writeText } from '../../../src/adapters/storage/files.js';
import { ensureTemporalBinary } from '../../../src/engine/process/temporal-binary.js';
import type { TemporalRelease } from '../../../src/engine/process/temporal-releases.js';

const PROGRAM = '#!/bin/sh\necho temporal\n';
const WRONG_SHA256 = '0'.repeat(64);
const computeSha256 = (content: Buffer | string) => createHash('sha256').update(content).digest('hex');

let directory: string;
const installTemporal = (release: TemporalRelease) =>
  ensureTemporalBinary({ HOME: directory, PATH: join(directory, 'bin') }, () => {}, release);
const listCachedFiles = () => readdirSync(join(directory, '.cache/forman')).filter((name) => name !== 'install.lock');
const addProgram = (name: string, script: string) =>
  writeText(join(directory, 'bin', name), `#!/bin/sh\nPATH='${process.env.PATH}'\n${script}\n`, { mode: 0o755 });

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'forman-test-'));
  writeText(join(directory, 'temporal'), PROGRAM, { mode: 0o755 });
  addProgram('tar', `exec ${which.sync('tar')} "$@"`);
});
afterEach(() => rmSync(directory, { recursive: true, force: true }));

test('a release archive is installed only if it has the pinned checksum', async () => {
  const archive = execFileSync('tar', ['-czf', '-', '-C', directory, 'temporal']);
  const server = createServer((_, response) => response.end(archive));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${Object(server.address()).port}/temporal.tar.gz`;
  try {
    await expect(installTemporal({ archive: { url, sha256: WRONG_SHA256 } })).rejects.toThrow(/SHA-256.*brew install/);
    expect(listCachedFiles()).toEqual([]);
    const program = await installTemporal({ archive: { url, sha256: computeSha256(archive) } });
    expect(execFileSync(program, { encoding: 'utf8' })).toBe('temporal\n');
  } finally {
    server.close();
  }
});

test('a conda package is requested by its checksum, and its binary is verified too', async () => {
  const createPrefix = `while [ "$1" != --prefix ]; do shift; done\nmkdir -p "$2/bin" && cp ${directory}/temporal "$2/bin"`;
  addProgram('micromamba', `${createPrefix}\necho "$3" > ${directory}/specification`);
  const packageSha256 = computeSha256('package');

  await expect(installTemporal({ conda: { packageSha256, binarySha256: WRONG_SHA256 } })).rejects.toThrow('SHA-256');
  expect(listCachedFiles()).toEqual([]);
  await installTemporal({ conda: { packageSha256, binarySha256: computeSha256(PROGRAM) } });
  expect(readFileSync(join(directory, 'specification'), 'utf8')).toContain(`sha256=${packageSha256}`);
});

test('a binary that version 1 cached is used only if it is the pinned one, and an unpinned platform downloads nothing', async () => {
  writeText(join(directory, '.cache/forman/temporal'), PROGRAM, { mode: 0o755 });
  const createRelease = (binarySha256: string) => ({ conda: { packageSha256: WRONG_SHA256, binarySha256 } });

  for (const release of [{}, createRelease(WRONG_SHA256)])
    await expect(installTemporal(release)).rejects.toThrow(/no checksum.*brew install/);
  expect(readFileSync(await installTemporal(createRelease(computeSha256(PROGRAM))), 'utf8')).toBe(PROGRAM);
});

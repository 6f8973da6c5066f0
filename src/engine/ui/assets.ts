import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { waitUntil } from '../process/daemon.js';
import { findFreePort, isListening, LOOPBACK_ADDRESS } from '../process/ports.js';
import { ensureTemporalBinary } from '../process/temporal-binary.js';
import { buildTemporalEnv } from '../process/temporal-env.js';
import { type HttpResponse, sendHttpRequest } from './http.js';

// The UI's files are embedded in the Temporal binary, which serves them only together with an API that answers any Host.
// So they are copied once for each binary, from an empty in-memory server that runs for about a second.

const ENTRY_PATHS = ['/', '/api/v1/settings', '/_app/version.json'];
const REFERENCE_PATTERN =
  /["'`(]((?:\.{0,2}|_app)\/[\w./-]+\.(?:js|css|svg|png|ico|webp|woff2?|ttf|json))(?=["'`)?#])/g;

/** Each file holds its content type on the first line, and then the content. */
const getFileName = (urlPath: string): string => encodeURIComponent(urlPath);

function listReferencedPaths(urlPath: string, source: string): string[] {
  return [...source.matchAll(REFERENCE_PATTERN)].map(
    ([, reference = '']) => new URL(reference.replace(/^_app\//, '/_app/'), `http://127.0.0.1${urlPath}`).pathname,
  );
}

async function copyReachableFiles(port: number, directory: string): Promise<void> {
  // Iterating over a Set also visits the entries that are added meanwhile.
  const urlPaths = new Set(ENTRY_PATHS);
  for (const path of urlPaths) {
    const { status, headers, body } = await sendHttpRequest(`http://${LOOPBACK_ADDRESS}:${port}`, { path });
    const contentType = headers['content-type'] ?? '';
    // The server answers an unknown path with the page.
    if (status !== 200 || (path !== '/' && contentType.includes('html'))) continue;
    writeFileSync(
      join(directory, getFileName(path)),
      Buffer.concat([Buffer.from(`${contentType}\n`), Buffer.from(body)]),
    );
    if (/html|javascript|css/.test(contentType))
      for (const reference of listReferencedPaths(path, body.toString())) urlPaths.add(reference);
  }
}

async function extractAssets(program: string, directory: string): Promise<void> {
  const [port, uiPort] = [await findFreePort([]), await findFreePort([])];
  const args = ['server', 'start-dev', '--ip', LOOPBACK_ADDRESS, '--port', String(port), '--ui-port', String(uiPort)];
  const env = buildTemporalEnv(process.env);
  // The server exits after `--command-timeout`, even if this process is killed.
  const server = spawn(program, [...args, '--command-timeout', '120s'], { env, stdio: 'ignore' });
  await once(server, 'spawn');
  const exit = once(server, 'exit');
  const killServer = (): boolean => server.kill('SIGKILL');
  process.once('exit', killServer);
  try {
    const temporaryDirectory = `${directory}.unfinished`;
    rmSync(dirname(directory), { recursive: true, force: true });
    mkdirSync(temporaryDirectory, { recursive: true });
    await waitUntil(async () => server.exitCode !== null || (await isListening(uiPort)), 60_000);
    await copyReachableFiles(uiPort, temporaryDirectory);
    renameSync(temporaryDirectory, directory);
  } finally {
    process.off('exit', killServer);
    killServer();
    await exit;
  }
}

let extraction: Promise<void> | null = null;

/** Returns a function that reads the UI's file at `urlPath`, or returns null if there is none. */
export async function loadAssets(home: string): Promise<(urlPath: string) => HttpResponse | null> {
  const program = await ensureTemporalBinary(process.env, console.error);
  const { size, mtimeMs } = statSync(program);
  const directory = join(home, 'server', 'ui-assets', `${size}-${Math.floor(mtimeMs)}`);
  if (!existsSync(directory))
    extraction ??= extractAssets(program, directory).finally(() => {
      extraction = null;
    });
  await extraction;
  return (urlPath) => {
    const path = join(directory, getFileName(urlPath));
    if (!existsSync(path)) return null;
    const file = readFileSync(path);
    const headerLength = file.indexOf('\n');
    const headers = {
      'content-type': file.toString('utf8', 0, headerLength),
      'cache-control': urlPath.includes('/immutable/') ? 'max-age=31536000, immutable' : 'no-store',
    };
    return { status: 200, headers, body: file.subarray(headerLength + 1) };
  };
}

import { type Browser, chromium } from 'playwright-core';
import which from 'which';
import type { BoardSnapshot } from '../../src/client/board/feed-registry.js';
import type { TestEnvironment } from './test-environment.js';
import { waitUntil } from './wait.js';

export const CHROMIUM_PATH = which.sync('chromium', { nothrow: true }) ?? undefined;

export function launchChromium(): Promise<Browser> {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  return chromium.launch({ executablePath: CHROMIUM_PATH, args });
}

/** Starts `forman board` and waits for its first ticket listing. Closing `testEnv` kills the process. */
export async function startBoard(testEnv: TestEnvironment, port = '0') {
  const command = testEnv.startCli(['board', '--port', port, '--no-open']);
  const url = await waitUntil(() => {
    if (command.child.exitCode !== null) throw new Error(command.output());
    return /^http\S+(?=\n)/m.exec(command.output())?.[0];
  });
  const { origin, searchParams } = new URL(url);
  const headers = { Authorization: `Bearer ${searchParams.get('token')}` };
  const requestApi = async (path: string, body?: unknown, method = body === undefined ? 'GET' : 'POST') => {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(`${origin}/api${path}`, { method, headers, body: text });
    // The chat endpoint streams JSON lines, and the last line is the result.
    return { status: response.status, body: JSON.parse((await response.text()).trim().split('\n').at(-1) ?? '') };
  };
  const listWorkspaces = async () => ((await requestApi('/board')).body as BoardSnapshot).workspaces;
  const getWorkspace = async () => (await listWorkspaces())[0];
  const { id } = await waitUntil(async () => (await listWorkspaces()).find(({ summary }) => summary.listed));
  return {
    command,
    url,
    origin,
    headers,
    requestApi,
    listWorkspaces,
    getWorkspace,
    /** Sends a request to `path` under the workspace in which the board was started. */
    requestWorkspaceApi: (path: string, body?: unknown) => requestApi(`/workspaces/${id}/${path}`, body),
  };
}

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export type FileHandler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Starts the storage host behind a tracker's signed URLs, on a loopback port of its own. */
export async function startFakeFileHost(handleRequest: FileHandler) {
  const requests: { method?: string; url?: string; authorization?: string }[] = [];
  const server = createServer((request, response) => {
    requests.push({ method: request.method, url: request.url, authorization: request.headers.authorization });
    Promise.resolve(handleRequest(request, response)).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}

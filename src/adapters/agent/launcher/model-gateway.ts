import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, validateHeaderValue } from 'node:http';
import { PassThrough, pipeline } from 'node:stream';
import type { Environment } from '../../../config/paths.js';
import { describeConnectionError } from '../../network/connection-errors.js';
import { findServiceProxy } from '../../network/select-proxy.js';
import { registerModelGatewayPort } from '../../sandbox/network/host-ports.js';

const HOST = '127.0.0.1';
/** These describe one connection, and are not forwarded. */
const CONNECTION_HEADER = /^(host|connection|keep-alive|transfer-encoding|expect|proxy-.*)$/;

export interface GatewayOptions {
  /** The base URL of the model API. */
  upstreamUrl: string;
  key: string;
  /** For a program that checks the format of its key. Default: a random value. */
  placeholderKey?: string;
  /** Matches the method and path of the allowed requests, such as `GET /user`. Default: all. */
  allowedRequests?: RegExp;
}

/** A loopback server that forwards requests to one API, so that its key never enters the sandbox. */
export interface ModelGateway {
  /** Replaces `upstreamUrl` in the program's settings. */
  url: string;
  /** Replaces `key`. It is valid only at this gateway, and only until `close`. */
  placeholderKey: string;
  close(): void;
}

/** `env` selects the user's own HTTP proxy and certificate authorities, if any. */
export async function startModelGateway(options: GatewayOptions, env: Environment): Promise<ModelGateway> {
  const { key, placeholderKey = `forman-${randomUUID()}`, allowedRequests = /^/ } = options;
  const upstream = new URL(options.upstreamUrl);
  const proxy = findServiceProxy(env, upstream);
  const dispatcher = (await import('../../network/dispatcher.js')).getDispatcher(env);

  function forwardRequest(request: IncomingMessage, response: ServerResponse): void {
    const { method = 'GET', url: path = '' } = request;
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => !CONNECTION_HEADER.test(name)),
    );
    // Only authentication headers get the key, because an API may echo other headers.
    const keyHeaders = ['authorization', 'x-api-key', 'x-goog-api-key', 'api-key'].filter((name) =>
      headers[name]?.includes(placeholderKey),
    );
    // 426 makes Codex fall back from WebSocket to HTTP.
    if (headers.upgrade) return sendError(response, 426, 'WebSocket connections are not supported');
    if (keyHeaders.length === 0) return sendError(response, 401, "The request lacks this session's key");
    if (!path.startsWith('/') || !allowedRequests.test(`${method} ${path}`))
      return sendError(response, 403, `${method} ${path} is not allowed`);
    for (const name of keyHeaders) headers[name] = String(headers[name]).replace(placeholderKey, () => key.trim());
    for (const name of keyHeaders) validateHeaderValue(name, String(headers[name]));

    const abortController = new AbortController();
    response.on('close', () => response.writableFinished || abortController.abort());
    // undici destroys a failed request's body, which would close the program's connection before the error response.
    const hasBody = Boolean(headers['content-length'] ?? request.headers['transfer-encoding']);
    const body = hasBody ? request.pipe(new PassThrough()) : null;
    // The program has its own timeouts, and a model can be silent for minutes.
    const limits = { signal: abortController.signal, headersTimeout: 0, bodyTimeout: 0 };
    dispatcher
      .request({ origin: upstream.origin, method, path, headers, body, ...limits })
      .then((upstreamResponse) => {
        response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers).flushHeaders();
        pipeline(upstreamResponse.body, response, () => {});
      })
      .catch((error: unknown) =>
        sendError(response, 502, `${upstream.host}: ${describeConnectionError(error, env, proxy)}`),
      );
  }

  const server = createServer((request, response) => {
    try {
      forwardRequest(request, response);
    } catch {
      sendError(response, 400, 'The request path or the key contains invalid characters');
    }
  });
  await once(server.listen(0, HOST), 'listening');
  const address = server.address();
  const port = typeof address === 'object' ? address?.port : undefined;
  const unregisterPort = port === undefined ? undefined : registerModelGatewayPort(port);
  return {
    url: `http://${HOST}:${port}${upstream.pathname.replace(/\/$/, '')}${upstream.search}`,
    placeholderKey,
    close() {
      unregisterPort?.();
      server.close().closeAllConnections();
    },
  };
}

function sendError(response: ServerResponse, status: number, reason: string): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ error: { message: `forman's model gateway: ${reason}` } }));
}

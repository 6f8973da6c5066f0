import type { Server, Socket } from 'node:net';

export type SocketHandler = (socket: Socket) => void;

export interface Listener {
  port: number;
  /** Stops passing connections to the handler. */
  close(): void;
}

/** Passes the connections of the listening TCP `server` to `handleSocket`, without keeping this process alive. */
export function createListener(server: Server, handleSocket: SocketHandler): Listener {
  server.on('error', () => {}).on('connection', handleSocket);
  const address = server.unref().address();
  if (!address || typeof address === 'string') throw new Error('The server does not listen on a TCP port.');
  return { port: address.port, close: () => void server.close() };
}

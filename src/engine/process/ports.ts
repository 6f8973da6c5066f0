import { connect } from 'node:net';
import getPort from 'get-port';

export const LOOPBACK_ADDRESS = '127.0.0.1';

/** The only Host that the server's HTTP API answers. No browser can send it, because the name never resolves. */
export const HTTP_API_HOST = 'none.invalid';

export function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, LOOPBACK_ADDRESS, () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}

/** Tries `preferred` first. Reusing the previous port lets workers reconnect. */
export async function findFreePort(preferred: (number | undefined)[]): Promise<number> {
  for (const port of preferred) if (port && !(await isListening(port))) return port;
  return getPort({ host: LOOPBACK_ADDRESS });
}

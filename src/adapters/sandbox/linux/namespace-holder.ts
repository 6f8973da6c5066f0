import { spawn } from 'node:child_process';
import { Server } from 'node:net';
import { buildHolderPrefix } from './namespace-arguments.js';
import type { LinuxPrograms } from './programs.js';

export interface NamespaceHolder {
  pid: number;
  /** Returns a server of this process that accepts connections in the namespace, or null if binding fails. */
  bind(address: string, port: number): Promise<Server | null>;
  /** Returns true if the holder is running and has no pending request. */
  isIdle(): boolean;
  stop(): Promise<void>;
}

/**
 * The holder's program. It binds sockets in its network namespace and passes them to the parent, which accepts the
 * connections, so no traffic crosses the holder. It exits when the IPC channel closes, also if the parent is killed.
 * Node emits no `disconnect` while a socket awaits its acknowledgement, so no socket may keep the holder alive.
 */
const HOLDER_SOURCE = `
const ip = process.argv[1];
process.on('disconnect', () => process.exit());
process.on('message', ({ id, address, port }) => {
  if (ip && !/^(127\\.|::1$)/.test(address))
    require('child_process').spawnSync(ip, ['address', 'add', address, 'dev', 'lo', ...(address.includes(':') ? ['nodad'] : [])]);
  const server = require('net').createServer().on('error', () => process.send(id));
  server.listen(port, address, () => process.send(id, server, () => server.close())).unref();
});
process.send(process.pid);`;

/** `ipProgram` is the path of `ip`. Without it, only loopback addresses can be bound. */
export async function startNamespaceHolder(
  programs: LinuxPrograms,
  ipProgram: string | null,
): Promise<NamespaceHolder> {
  const [program = '', ...args] = buildHolderPrefix(programs);
  const child = spawn(program, [...args, process.execPath, '-e', HOLDER_SOURCE, ipProgram ?? ''], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const pid = await new Promise<number>((resolve, reject) => {
    let stderr = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr += text;
    });
    child.once('message', (message) => resolve(Number(message))).on('error', reject);
    child.once('close', () => reject(new Error(stderr.trim() || 'bwrap exited without error output')));
  });
  child.stderr?.destroy();

  const pendingRequests = new Map<number, (server: Server | null) => void>();
  let lastRequestId = 0;
  // An idle holder must not keep this process alive.
  const updateReference = (): void => (pendingRequests.size > 0 ? child.channel?.ref() : child.channel?.unref());
  const resolveRequest = (id: unknown, handle?: unknown): void => {
    pendingRequests.get(Number(id))?.(handle instanceof Server ? handle : null);
    pendingRequests.delete(Number(id));
    updateReference();
  };
  const exited = new Promise((resolve) => child.once('exit', resolve));
  child.on('message', resolveRequest).on('disconnect', () => {
    for (const id of pendingRequests.keys()) resolveRequest(id);
  });
  child.unref();
  updateReference();

  return {
    pid,
    isIdle: () => child.connected && pendingRequests.size === 0,
    bind: (address, port) =>
      new Promise((resolve) => {
        const id = ++lastRequestId;
        pendingRequests.set(id, resolve);
        updateReference();
        child.send({ id, address, port }, (error) => error && resolveRequest(id));
      }),
    async stop() {
      child.ref();
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

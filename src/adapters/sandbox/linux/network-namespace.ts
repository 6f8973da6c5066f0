import { readdirSync, readlinkSync } from 'node:fs';
import type { Server } from 'node:net';
import { readText } from '../../storage/files.js';
import { isGatewayEndpoint, type SandboxNetwork } from '../network/gateway.js';
import { createListener, type Listener, type SocketHandler } from '../network/listener.js';
import type { NamespaceHolder } from './namespace-holder.js';

/** A network namespace that consecutive sandboxes can use. */
export interface NetworkNamespace extends SandboxNetwork {
  holderPid: number;
  isAlive(): boolean;
  /** Returns true if nothing of an earlier sandbox remains: no process, connection, pending request or added address. */
  isReusable(): boolean;
  destroy(): Promise<void>;
}

function readNamespaceId(pid: number | string): string | null {
  try {
    return readlinkSync(`/proc/${pid}/ns/net`);
  } catch {
    // The process has exited or belongs to another user.
    return null;
  }
}

/** Returns true if `pid` is the only process in its network namespace. */
function isOnlyProcess(pid: number): boolean {
  const namespaceId = readNamespaceId(pid);
  const otherPids = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && Number(name) !== pid);
  return namespaceId !== null && !otherPids.some((otherPid) => readNamespaceId(otherPid) === namespaceId);
}

const LISTEN_STATE = '0A';
/** An address in 127.77.0.0/16, as /proc/net/tcp prints it. */
const GATEWAY_ADDRESS_PATTERN = /4D7F:/;

/** Returns true if a closed connection in the network namespace of `pid` still makes `bind` fail, as in TIME_WAIT. */
function hasLingeringConnection(pid: number): boolean {
  return ['tcp', 'tcp6']
    .flatMap((name) => (readText(`/proc/${pid}/net/${name}`) ?? '').trim().split('\n').slice(1))
    .some((row) => row.trim().split(/\s+/)[3] !== LISTEN_STATE && !GATEWAY_ADDRESS_PATTERN.test(row));
}

export function createNetworkNamespace(holder: NamespaceHolder): NetworkNamespace {
  /** Gateway endpoints stay bound between sandboxes, because receiving thirty sockets from the holder is slow. */
  const idleServers = new Map<string, Server>();
  let hasAddedAddress = false;

  function retainServer(key: string, server: Server): void {
    idleServers.set(key, server);
    server.on('error', () => {});
    server.on('connection', (socket) => {
      socket.destroy();
      idleServers.delete(key);
      server.close();
    });
  }

  async function listen(address: string, port: number, handleSocket: SocketHandler): Promise<Listener | null> {
    hasAddedAddress ||= !/^(127\.|::1$)/.test(address);
    const key = `${address} ${port}`;
    const idleServer = idleServers.get(key)?.removeAllListeners();
    idleServers.delete(key);
    const server = idleServer ?? (await holder.bind(address, port));
    if (!server) return null;
    const listener = createListener(server, handleSocket);
    if (!isGatewayEndpoint(address, port)) return listener;
    // After one connection, the accept queue may hold more, which the next sandbox must not receive.
    let hasAccepted = false;
    server.once('connection', () => {
      hasAccepted = true;
    });
    return {
      port: listener.port,
      close: () => (hasAccepted ? listener.close() : retainServer(key, server.removeAllListeners())),
    };
  }

  return {
    isPrivate: true,
    holderPid: holder.pid,
    listen,
    isReusable: () =>
      !hasAddedAddress && holder.isIdle() && isOnlyProcess(holder.pid) && !hasLingeringConnection(holder.pid),
    isAlive: holder.isIdle,
    async destroy() {
      await holder.stop();
      for (const server of idleServers.values()) server.close();
    },
  };
}

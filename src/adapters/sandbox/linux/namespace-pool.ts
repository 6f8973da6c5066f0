import { startNamespaceHolder } from './namespace-holder.js';
import { createNetworkNamespace, type NetworkNamespace } from './network-namespace.js';
import type { LinuxPrograms } from './programs.js';

// Starting a holder costs more than the rest of a sandbox, so a namespace is reused once all its processes have exited.

const IDLE_TIMEOUT_MS = 30_000;

interface IdleNamespace {
  namespace: NetworkNamespace;
  /** Identifies the programs with which the holder was started. */
  key: string;
  timer: NodeJS.Timeout;
}

export interface NamespaceLease {
  namespace: NetworkNamespace;
  /** Call it after closing the listeners and stopping the processes. Destroys the namespace unless it is reusable. */
  release(): Promise<void>;
}

const idleNamespaces = new Set<IdleNamespace>();

function takeIdleNamespace(key: string): NetworkNamespace | null {
  // The most recent one, so that the surplus times out.
  const entry = [...idleNamespaces].findLast((each) => each.key === key && each.namespace.isAlive());
  if (!entry) return null;
  clearTimeout(entry.timer);
  idleNamespaces.delete(entry);
  return entry.namespace;
}

function addIdleNamespace(key: string, namespace: NetworkNamespace): void {
  const evictNamespace = (): void => {
    idleNamespaces.delete(entry);
    void namespace.destroy();
  };
  const entry = { namespace, key, timer: setTimeout(evictNamespace, IDLE_TIMEOUT_MS).unref() };
  idleNamespaces.add(entry);
}

/** Leases a network namespace for exclusive use. `ipProgram` is as in `startNamespaceHolder`. */
export async function leaseNamespace(programs: LinuxPrograms, ipProgram: string | null): Promise<NamespaceLease> {
  const key = [programs.bwrap, ipProgram].join('\0');
  const namespace = takeIdleNamespace(key) ?? createNetworkNamespace(await startNamespaceHolder(programs, ipProgram));
  return {
    namespace,
    release: async () => (namespace.isReusable() ? addIdleNamespace(key, namespace) : namespace.destroy()),
  };
}

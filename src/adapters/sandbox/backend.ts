import type { SandboxNetwork } from './network/gateway.js';
import type { Command, PathRule, SandboxPolicy } from './sandbox.js';
import type { SandboxDirectories } from './sandbox-directories.js';

export interface ConfinedCommand extends Command {
  /** The policy's rules together with the backend's own, as `findRule` expects them. */
  rules: PathRule[];
}

export interface NetworkAccess {
  /** The loopback addresses to which host names must resolve inside the sandbox. */
  addressByHost: Map<string, string>;
  proxyPort: number;
  isOffline: boolean;
}

/** The operating system's mechanism behind one sandbox. */
export interface SandboxBackend {
  network: SandboxNetwork;
  confine(argv: string[], policy: SandboxPolicy, network: NetworkAccess): ConfinedCommand;
  close(): Promise<void>;
}

export interface BackendOptions {
  directories: SandboxDirectories;
  /** The PATH in which to find the programs that run outside the sandbox. */
  searchPath: string;
  /** The rules of the first command. No program is taken from a directory that they make writable. */
  rules: PathRule[];
  getFormanPorts(): Set<number>;
}

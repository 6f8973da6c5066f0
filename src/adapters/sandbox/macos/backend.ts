import { createServer } from 'node:net';
import { LOCALHOST, matchesHost, parseHostPatterns } from '../../../config/host-patterns.js';
import type { BackendOptions, SandboxBackend } from '../backend.js';
import type { SandboxNetwork } from '../network/gateway.js';
import { listHostPorts } from '../network/host-ports.js';
import { createListener } from '../network/listener.js';
import { sortRules } from '../path-rules.js';
import { buildSeatbeltProfile, SANDBOX_EXEC_PATH } from './seatbelt-profile.js';

const HOST_NETWORK: SandboxNetwork = {
  isPrivate: false,
  listen: (address, port, handleSocket) =>
    new Promise((resolve) => {
      const server = createServer().once('error', () => resolve(null));
      server.listen(port, address, () => resolve(createListener(server, handleSocket)));
    }),
};

/** Confines each command with Seatbelt, on the host's loopback network. */
export async function startMacosBackend({ directories, getFormanPorts }: BackendOptions): Promise<SandboxBackend> {
  // Listed before any confined process exists, so that the sandbox's own servers stay reachable.
  const [hostPorts, formanPorts] = [listHostPorts(), getFormanPorts()];
  return {
    network: HOST_NETWORK,
    confine(argv, policy, { proxyPort, isOffline }) {
      const rules = sortRules(policy.rules);
      const patterns = parseHostPatterns(isOffline ? [] : policy.hosts);
      const unlistedPorts = hostPorts.filter((port) => !patterns.some((each) => matchesHost(each, LOCALHOST, port)));
      const deniedPorts = [...unlistedPorts, ...formanPorts, ...(isOffline ? [proxyPort] : [])];
      const profile = buildSeatbeltProfile({ ...policy, rules }, deniedPorts);
      return {
        argv: [SANDBOX_EXEC_PATH, '-f', directories.createFile('profile.sb', profile), ...argv],
        env: {
          ...policy.env,
          TMPDIR: directories.temporaryDirectory,
          // Seatbelt's `localhost` does not match the IPv4-mapped addresses of Java's dual-stack sockets.
          JAVA_TOOL_OPTIONS: `${policy.env.JAVA_TOOL_OPTIONS ?? ''} -Djava.net.preferIPv4Stack=true`,
        },
        rules,
      };
    },
    close: async () => {},
  };
}

import type { LinuxPrograms } from './programs.js';

/**
 * Returns the command prefix of the holder, a trusted process that owns a sandbox's user and network namespaces. Its
 * capabilities apply only to those namespaces.
 */
export const buildHolderPrefix = ({ bwrap }: LinuxPrograms): string[] => [
  ...[bwrap, '--unshare-user', '--unshare-net', '--dev-bind', '/', '/'],
  ...['--cap-add', 'CAP_NET_BIND_SERVICE', '--cap-add', 'CAP_NET_ADMIN', '--'],
];

/**
 * Returns the start of a bubblewrap command that runs in the network namespace of `holderPid`, on a read-only root.
 * It omits `--die-with-parent`, so that background processes survive, and `--new-session`, so that signals to the
 * process group reach the program. The seccomp filter prevents terminal injection instead.
 */
export const buildIsolationPrefix = ({ bwrap, nsenter }: LinuxPrograms, holderPid: number): string[] => [
  ...[nsenter, '--preserve-credentials', '--user', '--net', '--target', String(holderPid)],
  ...[bwrap, '--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
  // The kernel requires this of root to create a nested user namespace. It cannot be used to change a mount.
  ...(process.getuid?.() === 0 ? ['--cap-add', 'CAP_SETFCAP'] : []),
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
];

import { dirname } from 'node:path';
import { findRule, listAncestors } from '../path-rules.js';
import type { PathRule, SandboxPolicy } from '../sandbox.js';

export const SANDBOX_EXEC_PATH = '/usr/bin/sandbox-exec';

/** Services that ordinary programs need. Others, such as the Keychain and Launch Services, act outside the sandbox. */
const ALLOWED_MACH_SERVICES = [
  'com.apple.bsd.dirhelper',
  'com.apple.FSEvents',
  'com.apple.FontObjectsServer',
  'com.apple.fonts',
  'com.apple.logd',
  'com.apple.PowerManagement.control',
  'com.apple.system.logger',
  'com.apple.system.notification_center',
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  // Verifies TLS certificates for Go programs and other users of the Security framework.
  'com.apple.trustd',
  'com.apple.trustd.agent',
];
const WRITABLE_DEVICES = ['null', 'zero', 'fd', 'stdout', 'stderr', 'dtracehelper', 'ptmx'].map(
  (name) => `/dev/${name}`,
);

const quoteString = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;

function buildRule(action: string, filter: string, values: string[]): string[] {
  // A rule without a filter would apply to everything.
  if (values.length === 0) return [];
  return [`(${action} ${[...new Set(values)].map((value) => `(${filter} ${quoteString(value)})`).join(' ')})`];
}

function buildPathRules({ path, access }: PathRule, unixSockets: boolean): string[] {
  const filter = `(subpath ${quoteString(path)})`;
  const socketAction = access === 'write' ? 'allow' : 'deny';
  return [
    `(${access === 'hidden' ? 'deny' : 'allow'} file-read* ${filter})`,
    `(${access === 'write' ? 'allow' : 'deny'} file-write* ${filter})`,
    // A process can create sockets only where it can write, so these are its own.
    ...(unixSockets
      ? []
      : [
          `(${socketAction} network-bind network-inbound (local unix-socket ${filter}))`,
          `(${socketAction} network-outbound (remote unix-socket ${filter}))`,
        ]),
  ];
}

/**
 * Returns a Seatbelt profile, in which the last matching rule takes precedence. `policy.rules` must be sorted. Seatbelt
 * cannot tell who listens on a loopback port, so every port except `deniedPorts` is reachable.
 */
export function buildSeatbeltProfile(policy: SandboxPolicy, deniedPorts: number[]): string {
  const { rules } = policy;
  const symlinkPaths = policy.symlinks.map(({ path }) => path);
  const visiblePaths = rules.filter(({ access }) => access !== 'hidden').map(({ path }) => path);
  const hiddenAncestors = [...visiblePaths, ...symlinkPaths]
    .flatMap(listAncestors)
    .filter((path) => findRule(rules, path).access === 'hidden');
  // Python lists a script's directory to import the files next to it.
  const listableDirectories = rules
    .filter(({ access }) => access === 'read')
    .map(({ path }) => dirname(path))
    .filter((path) => hiddenAncestors.includes(path));
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm iokit-get-properties file-read*)',
    // The arguments and environment of other processes contain secrets. The default rule does not cover them.
    '(deny process-info*)',
    '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
    '(allow signal process-info* mach-priv-task-port (target same-sandbox))',
    '(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))',
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    ...buildRule('allow mach-lookup', 'global-name', ALLOWED_MACH_SERVICES),
    ...buildRule('allow file-write* file-ioctl', 'subpath', WRITABLE_DEVICES),
    // The extension matches only the terminals that the process has created, not the user's.
    '(allow pseudo-tty)',
    '(deny file-read* (regex #"^/dev/ttys"))',
    '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))',
    '(allow system-socket (socket-domain AF_UNIX))',
    '(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
    ...rules.flatMap((rule) => buildPathRules(rule, policy.unixSockets)),
    ...buildRule('allow file-read-metadata', 'literal', [...hiddenAncestors, ...symlinkPaths]),
    ...buildRule('allow file-read-data', 'literal', listableDirectories),
    ...buildRule(
      'deny file-write-unlink',
      'literal',
      rules.map(({ path }) => path),
    ),
    ...(policy.unixSockets
      ? [
          '(allow network-bind network-inbound (local unix-socket (path-regex #"^/")))',
          '(allow network-outbound (remote unix-socket (path-regex #"^/")))',
        ]
      : []),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...buildRule(
      'deny network-outbound',
      'remote ip',
      deniedPorts.map((port) => `localhost:${port}`),
    ),
  ].join('\n');
}

import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import {
  formatHostEntry,
  type HostPattern,
  isLocalAddress,
  LOCALHOST,
  matchesHost,
  normalizeHost,
} from '../../../config/host-patterns.js';

const LOOPBACK_ADDRESSES: LookupAddress[] = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

/** Thrown for a destination that is not allowed. `entry` is the entry of `sandbox.hosts` that would allow it. */
export class HostDeniedError extends Error {
  override readonly name = 'HostDeniedError';
  constructor(readonly entry: string) {
    super(describeDeniedHost(entry));
  }
}

export const describeDeniedHost = (entry: string): string =>
  `The sandbox denied a connection to ${entry}. To allow it, add "${entry}" to sandbox.hosts.`;

/** Returns the normalized `hostname`, or throws a `HostDeniedError` if none of `patterns` matches. */
export function checkHost(patterns: HostPattern[], hostname: string, port: number): string {
  const host = normalizeHost(hostname);
  if (host !== null && patterns.some((pattern) => matchesHost(pattern, host, port))) return host;
  throw new HostDeniedError(formatHostEntry(host?.slice(0, 253) ?? 'an invalid host', port));
}

/**
 * Resolves the normalized `host`, and returns a lookup function that yields only the allowed addresses, so that a second
 * DNS response cannot change the destination. A local address is allowed only if `patterns` list it.
 */
export async function resolveHost(patterns: HostPattern[], host: string, port: number): Promise<LookupFunction> {
  const resolved = host === LOCALHOST ? LOOPBACK_ADDRESSES : await lookup(host, { all: true });
  const getName = ({ address }: LookupAddress): string => normalizeHost(address) ?? address;
  const addresses = resolved.filter(
    (entry) => !isLocalAddress(entry.address) || patterns.some((pattern) => matchesHost(pattern, getName(entry), port)),
  );
  const [first] = addresses;
  if (!first) throw new HostDeniedError(formatHostEntry(resolved.map(getName)[0] ?? host, port));
  return (_, options, callback) =>
    process.nextTick(() => (options.all ? callback(null, addresses) : callback(null, first.address, first.family)));
}

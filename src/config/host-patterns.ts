import { BlockList, isIP, isIPv6 } from 'node:net';

/** A parsed entry of `sandbox.hosts`. */
export interface HostPattern {
  /** A result of `normalizeHost`, `*.domain` or `*`. */
  host: string;
  /** Null matches every port. */
  port: number | null;
}

export const LOCALHOST = 'localhost';

const LOOPBACK_NAMES = [LOCALHOST, '127.0.0.1', '::1', '0.0.0.0'];

const localAddresses = new BlockList();
localAddresses.addSubnet('0.0.0.0', 8);
localAddresses.addSubnet('127.0.0.0', 8);
localAddresses.addSubnet('169.254.0.0', 16);
localAddresses.addSubnet('::', 127, 'ipv6');
localAddresses.addSubnet('fe80::', 10, 'ipv6');

/** Returns true if `host` is a loopback, unspecified or link-local IP address, also in IPv4-mapped form. */
export const isLocalAddress = (host: string): boolean =>
  isIP(host) !== 0 && localAddresses.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');

/**
 * Returns `host` in lower-case ASCII without brackets or a trailing dot, or null if it is invalid. The usual loopback
 * addresses become `localhost`.
 */
export function normalizeHost(host: string): string | null {
  const url = `http://${isIPv6(host) ? `[${host}]` : host}`;
  if (!URL.canParse(url)) return null;
  const name = new URL(url).hostname.replace(/^\[|\]$|\.$/g, '');
  if (LOOPBACK_NAMES.includes(name)) return LOCALHOST;
  // An entry `*.` with an empty domain must not become the wildcard `*`.
  if (name === '*' && host !== '*') return null;
  return /^[\w.:*-]+$/.test(name) ? name : null;
}

/** Parses `host`, `*.domain`, `host:port` or a URL. Returns null if `entry` is invalid. */
export function parseHostPattern(entry: string): HostPattern | null {
  const authority = entry.trim().replace(/^[\w+.-]+:\/\/([^/]*@)?|[/?#].*$/g, '');
  const [, name = authority, port] = isIPv6(authority) ? [] : (/^(.+):(\d+)$/.exec(authority) ?? []);
  const host = normalizeHost(name);
  if (host === null || (port !== undefined && (Number(port) < 1 || Number(port) > 65_535))) return null;
  return { host, port: port === undefined ? null : Number(port) };
}

/** Matches what parses but would allow other hosts than intended: an inner wildcard, a CIDR range, a bare port. */
const MISLEADING_ENTRY = /[^/]\*|\*[^.:/]|^[\da-f.:]+\/\d+$|^\d+$/i;

export const isValidHostEntry = (entry: string): boolean =>
  parseHostPattern(entry) !== null && !MISLEADING_ENTRY.test(entry.replace(/(?<=:\/\/[^/]+)\/.*/, ''));

export const parseHostPatterns = (entries: string[]): HostPattern[] =>
  entries.flatMap((entry) => parseHostPattern(entry) ?? []);

/** `host` must be normalized. A wildcard never matches `localhost` or a local address. */
export function matchesHost(pattern: HostPattern, host: string, port: number): boolean {
  if (pattern.port !== null && pattern.port !== port) return false;
  if (pattern.host === host) return true;
  if (host === LOCALHOST || isLocalAddress(host)) return false;
  return pattern.host === '*' || (pattern.host.startsWith('*.') && !isIP(host) && host.endsWith(pattern.host.slice(1)));
}

/** Returns the entry of `sandbox.hosts` that allows `host` at `port`. */
export function formatHostEntry(host: string, port: number): string {
  if (host !== LOCALHOST && (port === 80 || port === 443)) return host;
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

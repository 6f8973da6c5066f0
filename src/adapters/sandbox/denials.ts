import { existsSync, statSync } from 'node:fs';
import { dirname, extname, isAbsolute, join, resolve } from 'node:path';
import { type HostPattern, LOCALHOST, matchesHost, normalizeHost } from '../../config/host-patterns.js';
import { type Environment, expandHome } from '../../config/paths.js';
import { isSocket } from './linux/host-sockets.js';
import { describeDeniedHost } from './network/allowlist.js';
import { findRule, hasPathPrefix, listAncestors } from './path-rules.js';
import { resolveRealPath } from './paths.js';
import { isSourceFile } from './policy/imported-siblings.js';
import type { PathRule } from './sandbox.js';

export interface DenialContext {
  /** The entries of `sandbox.hosts` that the proxy found missing. */
  deniedHosts: string[];
  allowedHosts: HostPattern[];
  /** True if no entry of `sandbox.hosts` would have applied. */
  isOffline: boolean;
  rules: PathRule[];
  worktree: string;
  /** Directories that are restricted by design, for which no setting is suggested. */
  protectedDirectories: string[];
  searchPath: string;
  /** Gives the home directory, which redacted output abbreviates to `~`. */
  env: Environment;
  /** Returns the host's listening ports that `sandbox.hosts` could allow. */
  listForwardablePorts(): number[];
}

const MAX_DENIALS = 8;
const MAX_ERROR_LINES = 200;
const MAX_LINE_LENGTH = 2000;

const READ_ONLY_PATTERN = /EROFS|read-only file system/i;
/** Seatbelt reports every denial as EPERM. */
const NOT_PERMITTED_PATTERN = /EPERM|operation not permitted/i;
const UNREADABLE_PATTERN =
  /ENOENT|EACCES|no such file|not found|permission denied|no module named|can(not|'t) (find|open|connect)|does not exist/i;
const REFUSED_PATTERN = /ECONNREFUSED|connection refused|(failed to|could not|couldn't) connect/i;
const UNRESOLVED_PATTERN = /(?:getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|translate host name) "?([\w-]+(?:\.[\w-]+)+)/;
const ERROR_PATTERNS = [READ_ONLY_PATTERN, NOT_PERMITTED_PATTERN, UNREADABLE_PATTERN, REFUSED_PATTERN];
const LOOPBACK_PORT_PATTERN = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|\W{1,3}port )(\d{1,5})\b/g;
const PATH_PATTERN = /['"‘`]((?:\.{0,2}|~)\/[^'"’`]+)['"’`]|(?<=^|[\s(=[]|unix:\/\/)(~?\/[^\s'"’`:,;()[\]]+)/g;
const MISSING_COMMAND_PATTERN = /command not found: ([\w.+-]+)|(?:^|: )([\w.+-]+): (?:command )?not found/;
const MISSING_MODULE_PATTERN = /No module named '(\w+)|Cannot find module '\.\/([\w.-]+)/;

const describePath = (path: string, state: string, setting: string): string =>
  `${path} is ${state} in the sandbox. To allow it, add "${path}" to ${setting}.`;

/** Resolves the symlinks in the longest part of `path` that exists. */
function resolveExistingPrefix(path: string): string {
  const prefix = [path, ...listAncestors(path)].find((candidate) => existsSync(candidate));
  return prefix ? resolveRealPath(prefix) + path.slice(prefix.length) : path;
}

function describePathDenial(line: string, path: string, context: DenialContext): string[] {
  const { access } = findRule(context.rules, path);
  if (access === 'write' || /^\/(proc|sys|dev)\//.test(path)) return [];
  if (context.protectedDirectories.some((directory) => hasPathPrefix(path, directory))) return [];
  if (access === 'hidden' && isSocket(path))
    return [`The socket ${path} is unreachable in the sandbox. To allow it, set sandbox.unixSockets to true.`];
  const isNotPermitted = process.platform === 'darwin' && NOT_PERMITTED_PATTERN.test(line);
  const isVisibleParent = context.rules.some((rule) => rule.access !== 'hidden' && hasPathPrefix(rule.path, path));
  if (access === 'hidden' && existsSync(path) && !READ_ONLY_PATTERN.test(line))
    return isVisibleParent ? [] : [describePath(path, 'hidden', 'sandbox.readable')];
  if (READ_ONLY_PATTERN.test(line) || isNotPermitted) {
    // A shell prefixes its messages with its own path.
    const isProgram =
      expandHome(context.env, line).startsWith(`${path}:`) && existsSync(path) && (statSync(path).mode & 0o111) !== 0;
    if (isProgram || /\/bin\/[^/]+$/.test(path)) return [];
    return [describePath(path, 'read-only', 'sandbox.writable')];
  }
  return [];
}

function describeMissingCommand(line: string, { searchPath, rules }: DenialContext): string[] {
  const name = MISSING_COMMAND_PATTERN.exec(line)?.slice(1).find(Boolean);
  if (!name) return [];
  const candidates = searchPath.split(':').map((directory) => join(directory, name));
  const path = candidates.find((candidate) => isAbsolute(candidate) && existsSync(candidate));
  if (!path || findRule(rules, resolveRealPath(path)).access !== 'hidden') return [];
  return [describePath(dirname(resolveRealPath(path)), 'hidden', 'sandbox.readable')];
}

/** Finds a module that could not be imported among the hidden siblings of the scripts that are exposed one by one. */
function describeMissingModule(line: string, { rules }: DenialContext): string[] {
  const name = MISSING_MODULE_PATTERN.exec(line)?.slice(1).find(Boolean);
  if (!name) return [];
  return rules
    .filter(({ path, access }) => access === 'read' && isSourceFile(path))
    .flatMap(({ path }) => ['', extname(path)].map((extension) => join(dirname(path), name + extension)))
    .filter((path) => existsSync(path) && findRule(rules, path).access === 'hidden')
    .map((path) => describePath(path, 'hidden', 'sandbox.readable'));
}

function describeNetworkErrors(lines: string[], { allowedHosts, listForwardablePorts }: DenialContext): string[] {
  const isAllowed = (host: string, port: number): boolean =>
    allowedHosts.some((pattern) => matchesHost(pattern, host, port));
  const refusedPorts = lines
    .filter((line) => REFUSED_PATTERN.test(line) || NOT_PERMITTED_PATTERN.test(line))
    .flatMap((line) => [...line.matchAll(LOOPBACK_PORT_PATTERN)].map(([, port]) => Number(port)))
    .filter((port) => !isAllowed(LOCALHOST, port));
  const hostPorts = refusedPorts.length > 0 ? listForwardablePorts() : [];
  const unresolvedHosts = lines
    .flatMap((line) => normalizeHost(UNRESOLVED_PATTERN.exec(line)?.[1] ?? '') ?? [])
    .filter((host) => !/\.(invalid|example)$/.test(host) && !allowedHosts.some((pattern) => pattern.host === host));
  const entries = refusedPorts.filter((port) => hostPorts.includes(port)).map((port) => `${LOCALHOST}:${port}`);
  return [...entries, ...unresolvedHosts].map(describeDeniedHost);
}

/** Returns one line for each denial that `context` records or that `output` shows, or null if there is none. */
export function describeDenials(output: string, context: DenialContext): string | null {
  const lines = output
    .split('\n')
    .map((line) => line.slice(0, MAX_LINE_LENGTH))
    .filter((line) => [...ERROR_PATTERNS, UNRESOLVED_PATTERN].some((pattern) => pattern.test(line)))
    .slice(-MAX_ERROR_LINES);
  const describeLine = (line: string): string[] => [
    ...[...line.matchAll(PATH_PATTERN)]
      .map(([, quoted, bare = '']) => expandHome(context.env, quoted ?? bare.replace(/\.$/, '')))
      .map((path) => resolve(context.worktree, path))
      .flatMap((path) => describePathDenial(line, resolveExistingPrefix(path), context)),
    ...describeMissingCommand(line, context),
    ...describeMissingModule(line, context),
  ];
  const denials = [
    ...new Set([
      ...context.deniedHosts.map(describeDeniedHost),
      ...(context.isOffline ? [] : describeNetworkErrors(lines, context)),
      ...lines.flatMap(describeLine),
    ]),
  ];
  if (denials.length > MAX_DENIALS) denials.splice(MAX_DENIALS, Infinity, `(${denials.length - MAX_DENIALS} more)`);
  return denials.join('\n') || null;
}

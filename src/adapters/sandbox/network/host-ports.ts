import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Config } from '../../../config/config.js';
import { LOCALHOST, parseHostPattern, parseHostPatterns } from '../../../config/host-patterns.js';
import type { Environment } from '../../../config/paths.js';
import { readRecord } from '../../storage/files.js';

const TCP_LISTEN_STATE = '0A';
/** The wildcard and loopback addresses as /proc/net/tcp and /proc/net/tcp6 print them. */
const LOOPBACK_HEX_PATTERN = /^(0+|(0+FFFF0000)?0100007F|0+01000000)$/;
/** The command lines of the CLI, which serves the board, and of the Temporal server of any FORMAN_HOME. */
const FORMAN_COMMAND_PATTERN =
  /^(\/.*\/)?node\S* (.*\/)?forman(\.cjs)? | server start-dev .*--db-filename .*\/server\/temporal\.db /;

const workerRecordSchema = z.lazy(() => z.object({ desk: z.object({ port: z.number() }) }));

/** Returns `fallback` if `read` fails, as it does for a process that has exited or belongs to another user. */
function readOrDefault<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const readProcFile = (path: string): string => readOrDefault(() => readFileSync(`/proc/${path}`, 'utf8'), '');
const listDirectory = (path: string): string[] => readOrDefault(() => readdirSync(path), []);
const readOutput = (program: string, args: string[]): string =>
  spawnSync(program, args, { encoding: 'utf8', env: {}, maxBuffer: 2 ** 28 }).stdout ?? '';
const extractNumbers = (text: string, pattern: RegExp): number[] =>
  [...text.matchAll(pattern)].map(([, digits]) => Number(digits));

function listLinuxListeners(addressPattern = LOOPBACK_HEX_PATTERN): { port: number; link: string }[] {
  return `${readProcFile('net/tcp')}${readProcFile('net/tcp6')}`.split('\n').flatMap((line) => {
    const [, localAddress = '', , state, , , , , , inode] = line.trim().split(/\s+/);
    const [address = '', port = ''] = localAddress.split(':');
    if (state !== TCP_LISTEN_STATE || !addressPattern.test(address)) return [];
    return [{ port: Number.parseInt(port, 16), link: `socket:[${inode}]` }];
  });
}

/** Returns the TCP ports that accept connections on the host's loopback interface. */
export function listHostPorts(): number[] {
  if (process.platform === 'linux') return listLinuxListeners().map(({ port }) => port);
  return extractNumbers(readOutput('/usr/sbin/netstat', ['-an', '-p', 'tcp']), /^tcp.*?\.(\d+) +\*\.\* +LISTEN/gm);
}

/** Returns the ports that a process cannot listen on: those in use on any address, and those that the sandbox forwards. */
export function listUsedPorts({ settings }: Config): Set<number> {
  return new Set([
    ...(process.platform === 'linux' ? listLinuxListeners(/./).map(({ port }) => port) : listHostPorts()),
    ...parseHostPatterns(settings.sandbox.hosts).flatMap(({ host, port }) => (host === LOCALHOST && port) || []),
  ]);
}

function listLinuxProcessPorts(): number[] {
  const links = listDirectory('/proc')
    .filter((pid) => /^\d+$/.test(pid))
    .filter((pid) => FORMAN_COMMAND_PATTERN.test(readProcFile(`${pid}/cmdline`).replaceAll('\0', ' ')))
    .flatMap((pid) => listDirectory(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`))
    .map((path) => readOrDefault(() => readlinkSync(path), ''));
  return listLinuxListeners().flatMap(({ port, link }) => (links.includes(link) ? [port] : []));
}

function listMacosProcessPorts(): number[] {
  const pids = [...readOutput('/bin/ps', ['-axww', '-o', 'pid=,command=']).matchAll(/^ *(\d+) (.*)$/gm)]
    .filter(([, , command]) => FORMAN_COMMAND_PATTERN.test(`${command} `))
    .map(([, pid]) => pid);
  if (pids.length === 0) return [];
  const listeners = readOutput('/usr/sbin/lsof', ['-nP', '-a', '-p', pids.join(), '-iTCP', '-sTCP:LISTEN', '-Fn']);
  return extractNumbers(listeners, /^n.*:(\d+)$/gm);
}

const modelGatewayPorts = new Set<number>();

/**
 * A command that runs an agent serves that agent's model gateway itself, so `listFormanPorts` must not take `port` for
 * a board's. Returns a function that ends the registration.
 */
export function registerModelGatewayPort(port: number): () => void {
  modelGatewayPorts.add(port);
  return () => void modelGatewayPorts.delete(port);
}

/** Returns the ports of forman's engines, RPC servers and boards. A Temporal server also listens on random ports. */
export function listFormanPorts(formanHome: string, env: Environment): Set<number> {
  const repositories = join(formanHome, 'repos');
  const rpcPorts = listDirectory(repositories).flatMap(
    (name) => readRecord(join(repositories, name, 'worker.json'), workerRecordSchema)?.desk.port ?? [],
  );
  const externalEngine = parseHostPattern(env.TEMPORAL_ADDRESS ?? '');
  const processPorts = process.platform === 'linux' ? listLinuxProcessPorts() : listMacosProcessPorts();
  return new Set([
    ...rpcPorts,
    ...(externalEngine?.host === 'localhost' && externalEngine.port ? [externalEngine.port] : []),
    ...processPorts.filter((port) => !modelGatewayPorts.has(port)),
  ]);
}

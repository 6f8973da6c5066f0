import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { detectSandboxSupport } from '../../src/adapters/sandbox/sandbox-support.js';

/** False on a machine without bubblewrap. Test environments then disable the sandbox, as a user would have to. */
export const HAS_SANDBOX = (await detectSandboxSupport({ PATH: process.env.PATH ?? '' })).isSupported;

/**
 * Translates `pid`, as a confined process sees it, to the pid outside the sandbox. `pidNamespace` is the target of
 * that process's /proc/self/ns/pid, or undefined where there are no namespaces. Returns 0 if the process has exited.
 */
export function toHostPid(pid: number, pidNamespace: string | undefined) {
  if (!pidNamespace || pidNamespace === readlinkSync('/proc/self/ns/pid')) return pid;
  const isMatch = (name: string) => {
    try {
      if (readlinkSync(`/proc/${name}/ns/pid`) !== pidNamespace) return false;
      return new RegExp(`^NSpid:.*\\t${pid}$`, 'm').test(readFileSync(`/proc/${name}/status`, 'latin1'));
    } catch {
      return false;
    }
  };
  return Number(readdirSync('/proc').findLast((name) => /^\d+$/.test(name) && isMatch(name)) ?? 0);
}

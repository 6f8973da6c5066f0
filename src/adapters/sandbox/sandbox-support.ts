import { existsSync } from 'node:fs';
import { executeProcess } from '../process/execute.js';
import { probeBubblewrap } from './linux/probe.js';
import { buildSeatbeltProfile, SANDBOX_EXEC_PATH } from './macos/seatbelt-profile.js';

export type SandboxSupport = { isSupported: true } | { isSupported: false; reason: string; remedy: string };

const supportByPath = new Map<string, Promise<SandboxSupport>>();

/**
 * Tests whether a sandbox can start on this machine. Success is cached per `env.PATH`. Failure is not, so installing
 * the missing program takes effect without a restart.
 */
export async function detectSandboxSupport(env: Record<string, string>): Promise<SandboxSupport> {
  const path = env.PATH ?? '/usr/bin:/bin';
  const probe = supportByPath.get(path) ?? probeSandbox(path);
  supportByPath.set(path, probe);
  const support = await probe;
  if (!support.isSupported) supportByPath.delete(path);
  return support;
}

async function probeSandbox(searchPath: string): Promise<SandboxSupport> {
  const failure = await (process.platform === 'linux' ? probeBubblewrap(searchPath) : probeSeatbelt());
  return failure ? { isSupported: false, ...failure } : { isSupported: true };
}

async function probeSeatbelt(): Promise<{ reason: string; remedy: string } | null> {
  if (!existsSync(SANDBOX_EXEC_PATH))
    return { reason: `no sandbox is available for ${process.platform}`, remedy: 'Use Linux, WSL 2 or macOS.' };
  const profile = buildSeatbeltProfile({ rules: [], symlinks: [], hosts: [], env: {}, unixSockets: false }, []);
  const args = ['-p', profile, '/usr/bin/true'];
  const { code, stderr } = await executeProcess({ program: SANDBOX_EXEC_PATH, args, cwd: '/', env: {} });
  if (code === 0) return null;
  return {
    reason: `sandbox-exec does not work here (${stderr.trim() || 'no error output'})`,
    remedy: 'Start forman outside any other sandbox, because macOS cannot nest them.',
  };
}

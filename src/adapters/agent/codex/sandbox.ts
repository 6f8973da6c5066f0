import { setTimeout as sleep } from 'node:timers/promises';
import { isReadOnly } from '../../../domain/task/role.js';
import { resolveRealPath } from '../../sandbox/paths.js';
import type { LaunchRequest, ProgramLauncher } from '../launcher/program-launcher.js';
import { getCodexAuthPath } from './home.js';
import { formatSettingFlags } from './setting-flags.js';

const PROBE_TIMEOUT_MS = 30_000;

/**
 * Returns the flags that run commands in Codex's own sandbox, which hides its sign-in file from them. Returns null if
 * that sandbox does not start, as inside Seatbelt or where nested user namespaces are denied.
 */
export async function findOwnSandboxFlags(launcher: ProgramLauncher, isOffline: boolean): Promise<string[] | null> {
  const filesystem = {
    ':root': 'read',
    ...Object.fromEntries((await launcher.listWritablePaths()).map((path) => [path, 'write'])),
    [resolveRealPath(getCodexAuthPath(launcher.env))]: 'deny',
  };
  const flags = formatSettingFlags({
    default_permissions: 'forman',
    'permissions.forman': { filesystem, network: { enabled: !isOffline } },
  });
  const probe = await launcher.spawnProgram(['sandbox', ...flags, '--', 'true']);
  await Promise.race([probe.exited, sleep(PROBE_TIMEOUT_MS, undefined, { ref: false })]);
  await probe.stop();
  return probe.process.exitCode === 0 ? flags : null;
}

/** Inside forman's sandbox, Codex's own only hides the sign-in file. Without it, it restricts read-only roles. */
export async function buildSandboxFlags(
  launcher: ProgramLauncher,
  { sandbox, role }: LaunchRequest,
): Promise<string[]> {
  const needsOwnSandbox = sandbox.isConfined ? launcher.listSignInFiles().length > 0 : isReadOnly(role);
  const sandboxFlags = needsOwnSandbox ? await findOwnSandboxFlags(launcher, isReadOnly(role)) : null;
  return [...launcher.profileArgs, ...(sandboxFlags ?? formatSettingFlags({ sandbox_mode: 'danger-full-access' }))];
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { getErrorMessage } from '../../../domain/errors.js';
import { executeProcess } from '../../process/execute.js';
import { readText } from '../../storage/files.js';
import { buildHolderPrefix, buildIsolationPrefix } from './namespace-arguments.js';
import { findLinuxPrograms, type LinuxPrograms } from './programs.js';
import { buildSyscallFilter } from './syscall-filter.js';

const PROBE_TIMEOUT_MS = 10_000;
const PACKAGE_BY_PROGRAM = { bwrap: 'bubblewrap', nsenter: 'util-linux' };
/** Keyed by `ID` or `ID_LIKE` in /etc/os-release. */
const INSTALL_COMMANDS: Record<string, string> = {
  debian: 'sudo apt install ',
  ubuntu: 'sudo apt install ',
  fedora: 'sudo dnf install ',
  rhel: 'sudo dnf install ',
  arch: 'sudo pacman -S ',
  suse: 'sudo zypper install ',
  alpine: 'sudo apk add ',
  nixos: 'nix-env -iA nixos.',
};

/** `osRelease` is the content of /etc/os-release. */
export function describeInstallation(packageName: string, osRelease: string): string {
  const ids = [...osRelease.matchAll(/^ID(?:_LIKE)?=(.*)$/gm)].flatMap(([, value = '']) => value.split(/\W+/));
  const command = ids.map((id) => INSTALL_COMMANDS[id]).find(Boolean);
  return `Install ${packageName} with ${command ? `\`${command}${packageName}\`` : 'your package manager'}.`;
}

export function describeNamespaceRemedy(bwrapPath: string, isRestrictedByAppArmor: boolean): string {
  if (!isRestrictedByAppArmor)
    return 'Allow unprivileged user namespaces: see the sysctl `user.max_user_namespaces`, or the security options of the container.';
  const profile = `abi <abi/4.0>, profile bwrap ${bwrapPath} flags=(unconfined) { userns, }`;
  const command = `echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
  return `AppArmor restricts user namespaces. Allow them for bubblewrap with \`${command}\`.`;
}

/** Creates the namespaces as a sandbox does, with a shell as the holder. Returns the error output, or null. */
async function runProbe(programs: LinuxPrograms): Promise<string | null> {
  const [holderProgram = '', ...holderArgs] = buildHolderPrefix(programs);
  const holder = spawn(holderProgram, [...holderArgs, '/bin/sh', '-c', 'echo $$; read line'], {
    cwd: '/',
    env: {},
    timeout: PROBE_TIMEOUT_MS,
  });
  try {
    const errorOutput = text(holder.stderr);
    const [holderPid] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'close').then(() => [])]);
    if (!holderPid) return await errorOutput;
    const [program = '', ...args] = [...buildIsolationPrefix(programs, Number(holderPid)), '/bin/sh', '-c', ':'];
    const { code, stderr } = await executeProcess({ program, args, cwd: '/', env: {}, timeoutMs: PROBE_TIMEOUT_MS });
    return code === 0 ? null : stderr;
  } finally {
    holder.stdin.destroy();
  }
}

/** Returns why bubblewrap cannot confine processes on this machine, or null if it can. */
export async function probeBubblewrap(searchPath: string): Promise<{ reason: string; remedy: string } | null> {
  if (!buildSyscallFilter(process.arch))
    return { reason: `no sandbox is available for ${process.arch}`, remedy: 'Use an x64 or arm64 machine.' };
  const programs = findLinuxPrograms(searchPath, []);
  if (typeof programs === 'string') {
    const remedy = describeInstallation(PACKAGE_BY_PROGRAM[programs], readText('/etc/os-release') ?? '');
    return { reason: `${programs} cannot be found`, remedy };
  }
  const errorOutput = await runProbe(programs).catch(getErrorMessage);
  if (errorOutput === null) return null;
  const isRestrictedByAppArmor = readText('/proc/sys/kernel/apparmor_restrict_unprivileged_userns')?.trim() === '1';
  return {
    reason: `bubblewrap does not work here (${errorOutput.trim() || 'no error output'})`,
    remedy: describeNamespaceRemedy(programs.bwrap, isRestrictedByAppArmor),
  };
}

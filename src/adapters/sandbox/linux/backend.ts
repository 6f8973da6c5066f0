import { existsSync } from 'node:fs';
import type { BackendOptions, SandboxBackend } from '../backend.js';
import { resolveRealPath } from '../paths.js';
import { type MountPlan, planMounts } from './mounts.js';
import { buildIsolationPrefix } from './namespace-arguments.js';
import { leaseNamespace } from './namespace-pool.js';
import { findLinuxPrograms, findTrustedProgram } from './programs.js';
import { buildSyscallFilter } from './syscall-filter.js';
import { buildSystemFiles } from './system-files.js';

/**
 * Matches the variables that would affect the loader or the shell outside the sandbox, and names that a shell drops.
 * Bubblewrap sets them instead.
 */
const DEFERRED_VARIABLE_PATTERN =
  /^(LD_|BASH|GLIBC_|MALLOC_|\d)|^(GCONV_PATH|LOCPATH|NLSPATH|ENV|SHELLOPTS|IFS|PS4)$|\W/;

const quoteWord = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
const quoteWords = (words: string[]): string => words.map(quoteWord).join(' ');

/** Returns a script that prepends the mounts to its arguments, last first, and executes `prefix` with them. */
function buildLauncherScript(prefix: string[], plan: MountPlan, redirections: string): string {
  const reportSymlink = (path: string): string =>
    `echo ${quoteWord(`forman: the sandbox's mount point ${path} is a symlink.`)} >&2; exit 126`;
  return [
    ...plan.replaceablePaths.map((path) => `if [ -L ${quoteWord(path)} ]; then ${reportSymlink(path)}; fi`),
    'set -- -- "$@"',
    ...plan.mounts
      .toReversed()
      .map(({ args, requiredPath = '/' }) => `[ -e ${quoteWord(requiredPath)} ] && set -- ${quoteWords(args)} "$@"`),
    `exec ${quoteWords(prefix)} "$@" ${redirections}\n`,
  ].join('\n');
}

/** Confines each command with bubblewrap, in a network namespace that the sandbox's commands share. */
export async function startLinuxBackend({ directories, searchPath, rules }: BackendOptions): Promise<SandboxBackend> {
  const programs = findLinuxPrograms(searchPath, rules);
  if (typeof programs === 'string') throw new Error(`${programs} cannot be found outside the writable directories`);
  const filter = buildSyscallFilter(process.arch);
  if (!filter) throw new Error(`there is no seccomp filter for ${process.arch}`);
  const filterFile = directories.createFile('seccomp', filter);
  const emptyFile = directories.createFile('empty', '');
  const privateDirectories = new Map(
    Object.entries({ '/var/tmp': directories.createDirectory('var-tmp'), '/tmp': directories.temporaryDirectory })
      .filter(([path]) => existsSync(path))
      .map(([path, source]) => [resolveRealPath(path), source]),
  );
  const ipProgram = findTrustedProgram('ip', `/usr/sbin:/sbin:${searchPath}`, rules);
  const { namespace, release } = await leaseNamespace(programs, ipProgram);
  const prefix = [...buildIsolationPrefix(programs, namespace.holderPid), '--args', '8', '--seccomp', '9'];

  return {
    network: namespace,
    confine(argv, policy, { addressByHost, isOffline }) {
      const replacedFiles = new Map(
        Object.entries(buildSystemFiles(addressByHost)).map(([name, content]) => [
          resolveRealPath(`/etc/${name}`),
          directories.createFile(name, content),
        ]),
      );
      const plan = planMounts(policy, { privateDirectories, emptyFile, replacedFiles });
      // The short path leaves room for the names of Unix sockets, whose paths are limited to 107 bytes.
      const variables = Object.entries({ ...policy.env, TMPDIR: '/tmp' });
      const deferredArguments = variables
        .filter(([name]) => DEFERRED_VARIABLE_PATTERN.test(name))
        .map(([name, value]) => `--setenv\0${name}\0${value.replaceAll('\0', '')}\0`);
      const argumentsFile = directories.createFile('arguments', deferredArguments.join(''));
      const script = buildLauncherScript(
        isOffline ? [...prefix, '--unshare-net'] : prefix,
        plan,
        `8<${quoteWord(argumentsFile)} 9<${quoteWord(filterFile)}`,
      );
      return {
        argv: ['/bin/sh', directories.createFile('launch.sh', script), ...argv],
        env: Object.fromEntries(variables.filter(([name]) => !DEFERRED_VARIABLE_PATTERN.test(name))),
        rules: plan.rules,
      };
    },
    close: release,
  };
}

import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { findRule, hasPathPrefix, listAncestors, sortRules } from '../path-rules.js';
import { resolveRealPath } from '../paths.js';
import type { PathRule, SandboxPolicy } from '../sandbox.js';
import { buildRuntimeDirectoryRules, listHostSockets, listRuntimeSymlinks } from './host-sockets.js';

export interface Mount {
  /** Arguments of bubblewrap. */
  args: string[];
  /** The mount is skipped if this path no longer exists at launch, because bubblewrap would create it. */
  requiredPath?: string;
}

export interface MountPlan {
  mounts: Mount[];
  /** The host's paths as the process sees them. A private directory counts as hidden. */
  rules: PathRule[];
  /** Mount points that confined processes could replace with symlinks, which bubblewrap would follow. */
  replaceablePaths: string[];
}

export interface MountSources {
  /** Maps a directory such as /tmp to the host directory that replaces it. */
  privateDirectories: Map<string, string>;
  emptyFile: string;
  /** Maps a file such as /etc/hosts to the host file that replaces it. */
  replacedFiles: Map<string, string>;
}

const isDirectory = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
const hide = (path: string): PathRule => ({ path, access: 'hidden' });

/** Omits hidden rules inside hidden directories, whose mount points would reveal the names. */
const isEffective = (rules: PathRule[], { path, access }: PathRule): boolean =>
  existsSync(path) && (access !== 'hidden' || findRule(rules, dirname(path)).access !== 'hidden');

/** Returns the rules that mask the host's sockets, or expose them if `unixSockets` is set. */
function buildSocketRules(rules: PathRule[], unixSockets: boolean): PathRule[] {
  return listHostSockets()
    .filter((path) => findRule(rules, path).path !== path)
    .filter((path) => (findRule(rules, path).access === 'hidden') === unixSockets)
    .map((path) => ({ path, access: unixSockets ? 'read' : 'hidden' }));
}

/** Translates `policy` into mounts on top of a read-only root. */
export function planMounts(policy: SandboxPolicy, sources: MountSources): MountPlan {
  const runtimeRules = policy.unixSockets ? [] : buildRuntimeDirectoryRules();
  const sharedPaths = policy.rules.filter(({ access }) => access === 'write').map(({ path }) => path);
  const privateDirectories = new Map([...sources.privateDirectories].filter(([path]) => !sharedPaths.includes(path)));
  const allRules = sortRules([...runtimeRules, ...policy.rules, ...[...privateDirectories.keys()].map(hide)]);
  const pathRules = allRules.filter((rule) => isEffective(allRules, rule));
  const symlinks = [...policy.symlinks, ...(policy.unixSockets ? [] : listRuntimeSymlinks())];

  // A path inside a private directory is mounted in a read-only directory, so that its parents cannot be replaced.
  const topLevelPaths = [...allRules, ...symlinks]
    .flatMap(({ path }) => [path, ...listAncestors(path)])
    .filter((path) => privateDirectories.has(dirname(path)) && isDirectory(path));
  const baseRules = sortRules([...[...topLevelPaths, ...privateDirectories.keys()].map(hide), ...pathRules]);
  const rules = sortRules([...baseRules, ...buildSocketRules(baseRules, policy.unixSockets)]);
  const emptyDirectories = new Set(
    rules
      .filter(({ path, access }) => access === 'hidden' && !privateDirectories.has(path) && isDirectory(path))
      .map(({ path }) => path),
  );

  function buildMount({ path, access }: PathRule): Mount {
    const privateDirectory = privateDirectories.get(path);
    if (privateDirectory) return { args: ['--bind', privateDirectory, path] };
    if (access === 'read') return { args: ['--ro-bind-try', path, path] };
    if (access === 'write')
      return { args: [hasPathPrefix(path, '/dev') ? '--dev-bind-try' : '--bind-try', path, path] };
    const args = emptyDirectories.has(path) ? ['--tmpfs', path] : ['--ro-bind', sources.emptyFile, path];
    return { args, requiredPath: path };
  }

  // Programs expect HOME to exist, also inside a hidden directory and with nothing exposed in it.
  const homeMounts = (policy.env.HOME ? [resolveRealPath(policy.env.HOME)] : [])
    .filter((path) => emptyDirectories.has(findRule(rules, path).path))
    .map((path) => ({ args: ['--dir', path], requiredPath: path }));
  const targetBySymlink = new Map(symlinks.map(({ path, target }) => [path, target]));
  return {
    rules,
    mounts: [
      ...rules.filter(({ path }) => path !== '/').map(buildMount),
      ...homeMounts,
      ...[...targetBySymlink]
        .filter(([path]) => emptyDirectories.has(findRule(rules, path).path))
        .map(([path, target]) => ({ args: ['--symlink', target, path], requiredPath: findRule(rules, path).path })),
      ...[...sources.replacedFiles].map(([path, source]) => ({
        args: ['--ro-bind', source, path],
        requiredPath: path,
      })),
      ...[...emptyDirectories].map((path) => ({ args: ['--remount-ro', path], requiredPath: path })),
    ],
    replaceablePaths: rules.flatMap(({ path }) => {
      const privateDirectory = privateDirectories.get(dirname(path));
      return privateDirectory ? [privateDirectory + path.slice(dirname(path).length)] : [];
    }),
  };
}

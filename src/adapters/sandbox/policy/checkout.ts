import { basename, dirname, join } from 'node:path';
import { createGit, splitLines } from '../../git/git.js';
import { executeProcess } from '../../process/execute.js';
import { hasPathPrefix } from '../path-rules.js';
import type { PolicyContext } from './context.js';
import { createFileCache, type TrackPath } from './file-cache.js';
import { listEntries, readSmallFile, tryStat } from './file-system.js';
import { DEPENDENCY_DIRECTORIES, exposeWithImports, isSecretFileName } from './installations.js';
import { tryReadLink } from './path-resolver.js';

/** Each rule is a mount, and bubblewrap's start time grows quadratically with their number. */
const MAX_RULE_COUNT = 100;
const MAX_TRACKED_DIRECTORY_COUNT = 300;

const isDependencyDirectory = (path: string): boolean => DEPENDENCY_DIRECTORIES.includes(basename(path));

/** Lists the ignored paths, secret files and untracked repositories in `root` and its submodules. */
async function listPrivatePaths(root: string, env: PolicyContext['userEnv']): Promise<string[]> {
  const git = createGit(root, env, executeProcess);
  const listFiles = async (...flags: string[]): Promise<string[]> =>
    splitLines(await git(['ls-files', '-z', '--others', '--exclude-standard', ...flags]), '\0');
  const [ignored, others] = await Promise.all([listFiles('--ignored', '--directory'), listFiles('--cached')]);
  const submodules = [...readSmallFile(join(root, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.+)$/gm)]
    .map(([, path = '']) => join(root, path.trim()))
    .filter((path) => path.startsWith(`${root}/`) && tryStat(join(path, '.git')));
  const names = [...ignored, ...others.filter((name) => name.endsWith('/') || isSecretFileName(basename(name)))];
  return [
    ...names.map((name) => join(root, name.replace(/\/$/, ''))).filter((path) => !isDependencyDirectory(path)),
    ...(await Promise.all(submodules.map((path) => listPrivatePaths(path, env)))).flat(),
  ];
}

/** Tracks the directories of the checkout. Returns false if there are too many to check for every command. */
function trackDirectories(checkout: string, track: TrackPath): boolean {
  const directories = [checkout];
  for (const directory of directories) {
    if (directories.length > MAX_TRACKED_DIRECTORY_COUNT) return false;
    for (const entry of listEntries(track(directory))) {
      const path = join(directory, entry.name);
      if (entry.name === '.gitignore') track(path);
      if (entry.isDirectory() && !/^\.(git|forman)$/.test(entry.name) && !isDependencyDirectory(path))
        directories.push(path);
    }
  }
  return true;
}

const cachePrivatePaths = createFileCache<string[] | null>();

async function getPrivatePaths({ checkout, gitDir, userEnv: env }: PolicyContext): Promise<string[]> {
  const cached = await cachePrivatePaths(checkout, (track) => {
    for (const name of ['info/exclude', 'index', 'config']) track(join(gitDir, name));
    return trackDirectories(checkout, track) ? listPrivatePaths(checkout, env) : null;
  });
  return cached ?? listPrivatePaths(checkout, env);
}

/** Replaces `paths` by their parent directories, the fullest first, until at most `MAX_RULE_COUNT` remain. */
function collapsePaths(paths: string[], checkout: string): string[] {
  if (paths.length <= MAX_RULE_COUNT) return paths;
  // Hiding these would hide every package of a large project, for little gain.
  let collapsed = paths.filter((path) => !/\/(__pycache__|\.DS_Store)$/.test(path));
  while (collapsed.length > MAX_RULE_COUNT) {
    const counts = new Map<string, number>();
    for (const path of collapsed)
      for (let parent = dirname(path); parent.length > checkout.length; parent = dirname(parent))
        counts.set(parent, (counts.get(parent) ?? 0) + 1);
    const maxCount = [...counts.values()].reduce((a, b) => Math.max(a, b), 0);
    // The deepest directory that holds most of the paths hides the fewest other files.
    const [directory] = [...counts]
      .flatMap(([path, count]) => (count > 1 && count > maxCount / 2 ? [path] : []))
      .sort((a, b) => b.length - a.length);
    if (!directory) break;
    collapsed = [...collapsed.filter((path) => !hasPathPrefix(path, directory)), directory];
  }
  return collapsed;
}

/** Hides the checkout's ignored files if `includesIgnored`, and its secret files in any case. */
export async function hidePrivateFiles(context: PolicyContext, includesIgnored: boolean): Promise<void> {
  const { rules } = context;
  // A path that has its own rule was named by a setting or a trusted command.
  const isExposedByParent = (path: string): boolean => !rules.isHidden(path) && rules.findRule(path).path !== path;
  const paths = (await getPrivatePaths(context)).filter(
    (path) => (includesIgnored || isSecretFileName(basename(path))) && isExposedByParent(path),
  );
  // The target of a symlink has its own rule.
  for (const path of collapsePaths(paths, context.checkout))
    if (rules.resolve(path)?.path === path) rules.set(path, 'hidden');
}

/** Exposes the checkout for the programs `files` in it, without its ignored and secret files. */
export async function exposeCheckout(context: PolicyContext, files: string[]): Promise<void> {
  const { rules, checkout } = context;
  const privatePaths = new Set(await getPrivatePaths(context));
  const entries = listEntries(checkout).filter(({ name }) => !privatePaths.has(join(checkout, name)));
  // Exposing the entries one by one keeps a `.env` hidden that is created or replaced while the process runs.
  for (const entry of entries.length > MAX_RULE_COUNT ? [] : entries) {
    const path = join(checkout, entry.name);
    const target = entry.isSymbolicLink() ? tryReadLink(path) : null;
    if (target === null || isDependencyDirectory(path)) rules.expose(path);
    else rules.addSymlink({ path, target });
  }
  if (entries.length > MAX_RULE_COUNT) rules.set(checkout, 'read');
  await hidePrivateFiles(context, true);
  for (const file of files) if (rules.isHidden(file)) exposeWithImports(context, file);
}

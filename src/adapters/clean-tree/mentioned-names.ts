import { basename } from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod/mini';
import { readWorktreeFile } from '../git/worktree-files.js';

// A test for a file's existence leaves no access time. The name of such a file is in the code that makes the test.

/** Lockfiles name the files of other packages, such as `index.js`. */
const LOCKFILE_PATTERN = /(lock\.(json|ya?ml)|\.lockb?|shrinkwrap\.json|\.sum)$/;
const MAX_TEXT_LENGTH = 1024 * 1024;
const INSTALL_SCRIPTS = ['install', 'prepare', 'prepublish', 'dependencies', 'pnpm:devPreinstall'];

/** Comment lines and the shell's `test` command have common words, such as the name of a new `test` directory. */
const NAMELESS_TEXT_PATTERN = /^[ \t]*(#|\/\/) .*|(?<![^\s;&|(])test(?= +(! +)?-[a-zA-Z] )/gm;

const manifestSchema = z.object({
  scripts: z.optional(z.record(z.string(), z.unknown())),
  workspaces: z.optional(z.unknown()),
  bin: z.optional(z.unknown()),
});
type Manifest = z.infer<typeof manifestSchema>;

const splitNames = (text: string): string[] => text.match(/[\p{L}\p{N}_.@+-]*[\p{L}\p{N}_+]/gu) ?? [];

const listNames = (script: string): string[] => splitNames(script.replace(NAMELESS_TEXT_PATTERN, ''));

/** Returns the scripts that an installation or one of `callers` can run. The others, such as `test`, name sources. */
function listReachableScripts(manifests: Manifest[], callers: string[]): string[] {
  const scripts = manifests.flatMap((manifest) => Object.entries(manifest.scripts ?? {}));
  const texts = new Set([INSTALL_SCRIPTS.join(' '), ...callers]);
  for (const text of texts) {
    const words = new Set(text.replace(NAMELESS_TEXT_PATTERN, '').match(/[\w:.-]+/g));
    // `npm-run-all build:*` runs every script with that prefix.
    const prefixes = [...words].filter((word) => word.endsWith(':') && text.includes(`${word}*`));
    for (const [name, script] of scripts) {
      const isCalled = words.has(name) || words.has(name.replace(/^(pre|post)/, ''));
      if (isCalled || prefixes.some((prefix) => name.startsWith(prefix))) texts.add(String(script));
    }
  }
  return [...texts].slice(1);
}

/** Returns the possible file names in `command` and in the text files `paths` under `root`. */
export function findMentionedNames(root: string, command: string, paths: string[]): string[] {
  const texts = [command];
  const manifests: Manifest[] = [];
  for (const path of paths.filter((each) => !LOCKFILE_PATTERN.test(each))) {
    const text = readWorktreeFile(root, path) ?? '';
    if (text.length > MAX_TEXT_LENGTH || text.includes('\0')) continue;
    const manifest = basename(path) === 'package.json' ? z.safeParse(manifestSchema, parse(text)).data : undefined;
    if (manifest) manifests.push(manifest);
    else texts.push(text);
  }
  const manifestPaths = manifests.map(({ workspaces, bin }) => JSON.stringify([workspaces, bin]));
  return [...new Set([...listReachableScripts(manifests, texts), ...manifestPaths].flatMap(listNames))];
}

/** True if the last segment of `path` is among `names`. A name with a space is there in parts. */
export const isMentioned = (names: Set<string>, path: string): boolean =>
  splitNames(basename(path)).every((name) => names.has(name));

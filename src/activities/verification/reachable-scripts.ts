import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { MAKEFILE_NAMES } from '../../config/detection/commands/task-files.js';
import { listWorkspaces } from '../../config/detection/ecosystems/node-project.js';
import type { RepositoryFiles } from '../../config/detection/repository-files.js';
import { extractPaths } from '../../domain/verification/weakened-tests.js';

/** The files of a commit that define what its check commands do. */
export interface ReachableScripts {
  /** The scripts that the commands run, by the path of their package.json. */
  manifests: Map<string, Map<string, string>>;
  makefiles: string[];
  /** The files that the commands execute, as opposed to read. */
  programs: string[];
  /** The subset of `programs` that a shell interprets. */
  shellScripts: string[];
}

const SCRIPT_PATTERN = /(^|\/)[^./]+$|\.(sh|bash|[cm]?[jt]s|py|rb|pl)$/;
const INTERPRETER_PATTERN = /^(node|bun|deno|tsx|python[\d.]*|ruby|perl|(ba|z)?sh|source|\.)$/;
const SCRIPT_RUNNER_PATTERN = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all|concurrently)$/;
const WORKSPACE_WORD_PATTERN = /^(--workspaces?|-ws?|-r|--recursive|--filter|-F|workspaces?|turbo|lerna|nx)$/;
const DIRECTORY_FLAG_PATTERN = /^(--prefix|-C|--cwd|--dir|--directory)$/;

const manifestSchema = z.object({ scripts: z.record(z.string(), z.unknown()).default({}) });

export const isScriptRunner = (word: string): boolean => SCRIPT_RUNNER_PATTERN.test(word);

/** Returns null if `manifest` is not the text of a package.json. */
export function readPackageScripts(manifest: string): Map<string, string> | null {
  const { data } = manifestSchema.safeParse(parse(manifest));
  const entries = Object.entries(data?.scripts ?? {});
  return data ? new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string')) : null;
}

function findExecutedPath([program = '', ...args]: string[]): string | undefined {
  // After these flags, the next argument is a file to analyse or inline source, not a script to execute.
  if (args.some((arg) => /^(--check|-[cenmp])$/.test(arg))) return undefined;
  const path = INTERPRETER_PATTERN.test(program) ? args.find((arg) => !arg.startsWith('-')) : program;
  return path && SCRIPT_PATTERN.test(path) ? path : undefined;
}

/** Returns the path of the file that the make command `words` reads in `directory`, or `.` if there is none. */
function findMakefile(files: RepositoryFiles, directory: string, words: string[]): string {
  const flagIndex = words.findIndex((word) => /^(-f|--file|--makefile)$/.test(word));
  const names = flagIndex < 0 ? MAKEFILE_NAMES : words.slice(flagIndex + 1, flagIndex + 2);
  return names.map((name) => posix.join(directory, name)).find(files.hasFile) ?? '.';
}

/** Follows `commands` through package scripts, and through the shell scripts and Makefiles that `shouldFollow` accepts. */
export function findReachableScripts(
  files: RepositoryFiles,
  commands: string[],
  shouldFollow: (path: string) => boolean,
): ReachableScripts {
  const reachable: ReachableScripts = { manifests: new Map(), makefiles: [], programs: [], shellScripts: [] };

  function visitManifest(directory: string, words: string[]): void {
    const path = posix.join(directory, 'package.json');
    const visitedScripts = reachable.manifests.get(path) ?? new Map<string, string>();
    const isNamed = (name: string): boolean =>
      words.some((word) =>
        word.endsWith('*')
          ? name.startsWith(word.replace(/^npm:|\*+$/g, ''))
          : [word, `pre${word}`, `post${word}`].includes(name),
      );
    for (const [name, script] of readPackageScripts(files.readFile(path)) ?? []) {
      if (!isNamed(name) || visitedScripts.has(name)) continue;
      reachable.manifests.set(path, visitedScripts.set(name, script));
      visitScript(script, directory);
    }
  }

  function visitCommand(words: string[], directory: string): void {
    const flagIndex = words.findIndex((word) => DIRECTORY_FLAG_PATTERN.test(word));
    const targetDirectory = posix.join(directory, flagIndex < 0 ? '.' : (words[flagIndex + 1] ?? '.'), '.');
    if (words.some(isScriptRunner)) {
      const usesWorkspaces = words.some((word) => WORKSPACE_WORD_PATTERN.test(word));
      const workspaces = usesWorkspaces ? listWorkspaces(files, targetDirectory).map(({ directory }) => directory) : [];
      for (const packageDirectory of [targetDirectory, ...workspaces]) visitManifest(packageDirectory, words);
    }
    const isMake = /^(make|MAKE)$/.test(words.find((word) => word !== '$') ?? '');
    const path = isMake
      ? findMakefile(files, targetDirectory, words)
      : posix.join(directory, findExecutedPath(words) ?? '.');
    const paths = isMake ? reachable.makefiles : reachable.programs;
    if (!files.hasFile(path) || paths.includes(path)) return;
    paths.push(path);
    const text = files.readFile(path);
    const isShellScript = /\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text);
    if (isShellScript) reachable.shellScripts.push(path);
    if (!shouldFollow(path)) return;
    if (isShellScript) visitScript(text, directory);
    if (isMake) for (const [, recipe = ''] of text.matchAll(/^\t[@+-]*(.*)/gm)) visitScript(recipe, targetDirectory);
  }

  function visitScript(script: string, startDirectory: string): void {
    let directory = startDirectory;
    for (const part of script.split(/&&|\|\||[;|\n]/)) {
      const words = extractPaths(part.replace(/^[\s(]*(\w+=\S*\s+)+/, ''));
      const changedDirectory = posix.join(directory, words[1] ?? '.', '.');
      if (words[0] === 'cd' && files.hasDirectory(changedDirectory)) directory = changedDirectory;
      else if (!words[0]?.startsWith('#')) visitCommand(words, directory);
      // The end of a subshell restores the directory.
      if (/^[^(]*\)\s*$/.test(part)) directory = startDirectory;
    }
  }

  for (const command of commands) visitScript(command, '.');
  return reachable;
}

import { resolve } from 'node:path';
import { parse } from 'shell-quote';
import { type Environment, expandHome, getUserHome } from '../../../config/paths.js';
import { findOnSearchPath } from '../../../config/trust/checkout-paths.js';
import { isWithinDirectory } from '../paths.js';
import { readSmallFile, tryStat } from './file-system.js';
import { isProgram } from './installations.js';

const ASSIGNMENT_PREFIX = /^[\w-]+=/;

/** Returns the words of the shell command `command` with variables expanded, grouped by simple command. */
function splitCommands(command: string, env: Environment): string[][] {
  const commands: string[][] = [];
  for (const line of command.replaceAll('\\\n', ' ').split('\n')) {
    commands.push([]);
    let previousOperator = '';
    for (const token of tryParse(line, env)) {
      // An output file stays writable in the private temporary directory only if the host's file is not exposed.
      if (typeof token === 'string' && !previousOperator.startsWith('>')) commands.at(-1)?.push(token);
      previousOperator = typeof token !== 'string' && 'op' in token ? token.op : '';
      if (/^[;&|(]/.test(previousOperator)) commands.push([]);
    }
  }
  return commands;
}

function tryParse(line: string, env: Environment): ReturnType<typeof parse> {
  try {
    // An unset variable keeps its name, so that `$UNSET/x` is not taken for `/x`. PWD and TMPDIR differ in the sandbox.
    const variables: Environment = { ...env, HOME: getUserHome(env), PWD: undefined, TMPDIR: undefined };
    return parse(line, (name) => variables[name] ?? `$${name}`);
  } catch {
    return line.split(/\s+/);
  }
}

/**
 * Returns the existing absolute, `~/` and `$HOME/` paths in `command`, and its programs as resolved on PATH. Relative
 * PATH entries are resolved against `root`. `command` must come from trusted settings, because the paths become readable.
 */
export function findProgramPaths(
  command: string | string[],
  { env, root }: { env: Environment; root: string },
): string[] {
  const paths = (typeof command === 'string' ? splitCommands(command, env) : [command]).flatMap((words) => {
    const program = words.find((word) => !ASSIGNMENT_PREFIX.test(word));
    return [
      ...(program && !program.includes('/') ? findOnSearchPath(program, env.PATH ?? '', root) : []),
      ...words.flatMap((word, index) => {
        if (/^-\w*c$/.test(words[index - 1] ?? '') && /sh$/.test(words[index - 2] ?? ''))
          return findProgramPaths(word, { env, root });
        const path = expandHome(
          env,
          word
            .replace(ASSIGNMENT_PREFIX, '')
            .replace(/^\$(HOME|\{HOME\})\//, '~/')
            .replace(/^file:\/\//, ''),
        );
        return path.startsWith('/') && tryStat(path) ? [resolve(path)] : [];
      }),
    ];
  });
  return [...new Set(paths)];
}

const DATA_FILE_PATH = /^\/.*\.(jsonl?|ya?ml|toml|txt|md)$/;

/**
 * Returns the data files in the variables that the scripts among `programPaths` mention. Scripts in the checkout `root`
 * do not count, because their text can change without approval.
 */
export function findVariableDataFiles(
  programPaths: string[],
  { env, root }: { env: Record<string, string>; root: string },
): string[] {
  const variables = Object.entries(env).filter(([, value]) => DATA_FILE_PATH.test(value));
  if (variables.length === 0) return [];
  const scripts = programPaths.filter((path) => isProgram(path) && !isWithinDirectory(root, path));
  const words = new Set(scripts.flatMap((path) => readSmallFile(path).split(/\W+/)));
  return variables.flatMap(([name, path]) => (words.has(name) && tryStat(path)?.isFile() ? [resolve(path)] : []));
}

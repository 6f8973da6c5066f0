import { existsSync, statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import which from 'which';
import { findProgramPaths } from '../../sandbox/policy/program-paths.js';

/** `programPaths` are the program and the files that its arguments name, which the sandbox must leave readable. */
export type ResolvedCommand =
  { kind: 'found'; argv: [string, ...string[]]; programPaths: string[] } | { kind: 'missing'; reason: string };

const INTERPRETER = /^(node(js)?|bun|deno|tsx|ts-node|uv|python[\d.]*|ruby|perl|php|lua|pwsh|(ba|da|z|k|fi)?sh)$/;
/** Interpreter flags that are followed by source text or a module name instead of a file. */
const INLINE_FLAG = /^(-[a-z]?[cemp]|--eval|--print)$/;
const SCRIPT_NAME = /^[^\s]+\.([cm]?[jt]s|py|rb|pl|php|lua|ps1|sh)$/;
const REMEDY = 'Install it, or correct "command" in the agent\'s settings.';

/**
 * Returns `command` with absolute program and script paths. They are resolved against `root`, the user's checkout,
 * because an agent can edit the copies in a worktree.
 */
export function resolveCommand(command: string[], root: string, env: Record<string, string>): ResolvedCommand {
  const [name] = command;
  if (!name) return createMissingResult('The agent\'s "command" is empty. Name a program, such as ["./my-agent"].');

  const searchPath = (env.PATH ?? '/usr/bin:/bin')
    .split(delimiter)
    .map((directory) => resolve(root, directory))
    .join(delimiter);
  const programPath = name.includes('/') ? resolve(root, name) : name;
  const program = which.sync(programPath, { path: searchPath, nothrow: true });
  if (program === null) {
    if (!name.includes('/')) return createMissingResult(`The agent program "${name}" is not on PATH. ${REMEDY}`);
    if (!isFile(programPath)) return createMissingResult(`The agent program ${programPath} does not exist. ${REMEDY}`);
    return createMissingResult(`The agent program ${programPath} is not executable. Run chmod +x on it.`);
  }

  const args: string[] = [];
  let expectsScript = INTERPRETER.test(basename(name));
  for (const arg of command.slice(1)) {
    if (expectsScript && (arg.startsWith('-') || arg === 'run')) {
      expectsScript = !INLINE_FLAG.test(arg);
      args.push(arg);
      continue;
    }
    const script = resolve(root, arg);
    if (expectsScript && SCRIPT_NAME.test(arg) && !existsSync(script)) {
      return createMissingResult(`The agent script ${script} does not exist. ${REMEDY}`);
    }
    args.push(expectsScript && isFile(script) ? script : arg);
    expectsScript = INTERPRETER.test(basename(arg));
  }
  const programPaths = findProgramPaths([program, ...args], { env, root });
  return { kind: 'found', argv: [program, ...args], programPaths };
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function createMissingResult(reason: string): ResolvedCommand {
  return { kind: 'missing', reason };
}

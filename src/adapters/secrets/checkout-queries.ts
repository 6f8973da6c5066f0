import { spawnSync } from 'node:child_process';
import type { Environment } from '../../config/paths.js';
import { isGitLocationVariable, splitLines } from '../git/git.js';
import { type CopyRules, queryFilesToCopy } from './copy-rules.js';

// These queries are synchronous because redaction is. Their results are cached until a file changes.

const TIMEOUT_MS = 2000;
/** Where sample values usually are. They are searched first, because a search of a very large tree can time out. */
const SAMPLE_PATHSPECS = ['*.env*', '*.example*', '*.sample*', '*compose*.y*ml', 'README*', '.github'];

export interface Checkout {
  root: string;
  env: Environment;
}

function runGit({ root, env }: Checkout, args: string[], options: { input?: string; timeout?: number } = {}): string {
  const variables = Object.entries(env).filter(([name]) => !isGitLocationVariable(name));
  const { stdout } = spawnSync('git', ['-c', 'core.fsmonitor=false', ...args], {
    ...options,
    cwd: root,
    env: { ...Object.fromEntries(variables), GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' },
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  return stdout ?? '';
}

export function listFilesToCopy(checkout: Checkout, rules: CopyRules): string[] {
  const queries = queryFilesToCopy(rules);
  let step = queries.next();
  while (!step.done) step = queries.next(runGit(checkout, step.value.args, { input: step.value.input }));
  return step.value;
}

/** Returns the `values` that occur in no file of the checkout's HEAD commit. */
export function removeCommittedValues(checkout: Checkout, values: string[]): string[] {
  return [SAMPLE_PATHSPECS, []].reduce((remaining, pathspecs) => {
    const listLines = (value: string): string[] => splitLines(value).filter((line) => line.trim() !== '');
    const input = remaining.flatMap(listLines).join('\n');
    if (input === '') return remaining;
    const args = ['grep', '--no-color', '-FIho', '-f', '-', 'HEAD', '--', ...pathspecs];
    const matches = [...new Set(splitLines(runGit(checkout, args, { input, timeout: TIMEOUT_MS })))].join('\n');
    return remaining.filter((value) => !listLines(value).every((line) => matches.includes(line)));
  }, values);
}

/** Returns how git treats the existing file at `path`, which is relative to the root. `ignored` if git fails. */
export function getFileStatus(checkout: Checkout, path: string): 'tracked' | 'untracked' | 'ignored' {
  const args = ['--literal-pathspecs', 'ls-files', '-t', '--cached', '--others', '--exclude-standard', '--', path];
  const output = runGit(checkout, args);
  if (output === '') return 'ignored';
  return output.startsWith('?') ? 'untracked' : 'tracked';
}

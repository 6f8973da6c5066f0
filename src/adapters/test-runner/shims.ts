import { join } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { formatPreloadOption, SAVED_NODE_OPTIONS_VARIABLE, STEP_PROGRAM } from './protocol.js';

// The shell scripts that come first on the PATH of a check. Each has its own directory, which it takes off the PATH
// before it runs the real program, because a version manager may search the PATH again.

const PYTHON_PROGRAMS = ['pytest', 'python', 'python3', 'uv', 'poetry'];
const MAX_NODE_DEPTH = 8;

export function getShimDirectory(hookDirectory: string, program: string): string {
  return join(hookDirectory, 'bin', program);
}

/** Returns a statement that appends `value` to the list in `variable`, in case a script has replaced the list. */
function formatRestoreStatement(variable: string, separator: string, value: string): string {
  const append = `export ${variable}="\${${variable}:+$${variable}${separator}}"${quote([value])}`;
  return `case \${${variable}-} in *${quote([value])}*) ;; *) ${append} ;; esac`;
}

/** Returns the text of each shim by program. A program that is not on `searchPath` has none, and so stays missing. */
export function buildShims(hookDirectory: string, searchPath: string): Map<string, string> {
  // The project's NODE_OPTIONS are meant for its own version of Node.
  const runShim = `${SAVED_NODE_OPTIONS_VARIABLE}=\${NODE_OPTIONS-} NODE_OPTIONS= exec ${quote([process.execPath, join(hookDirectory, 'shim.cjs')])}`;
  const leavePath = (program: string): string => {
    const entry = quote([`${getShimDirectory(hookDirectory, program)}:`]);
    return `while :; do case $PATH in *${entry}*) PATH=\${PATH%%${entry}*}\${PATH#*${entry}} ;; *) break ;; esac; done`;
  };
  const shims = new Map<string, string[]>();
  for (const program of ['go', 'cargo']) {
    const runTests = `case " $* " in *" test "* | *" t "*) ${runShim} ${program} "$@" ;; esac`;
    shims.set(program, [leavePath(program), runTests, `exec ${program} "$@"`]);
  }
  const restorePythonPath = formatRestoreStatement('PYTHONPATH', ':', join(hookDirectory, 'python'));
  for (const program of PYTHON_PROGRAMS)
    shims.set(program, [leavePath(program), restorePythonPath, `exec ${program} "$@"`]);
  // A package manager runs on Node too, so this shim stays on the PATH for its scripts, up to a depth that ends a loop.
  shims.set('node', [
    'original_path=$PATH',
    leavePath('node'),
    'program=$(command -v node) || exec node',
    'export FORMAN_NODE_DEPTH=$((FORMAN_NODE_DEPTH + 1))',
    `[ "$FORMAN_NODE_DEPTH" -ge ${MAX_NODE_DEPTH} ] || PATH=$original_path`,
    formatRestoreStatement('NODE_OPTIONS', ' ', formatPreloadOption(hookDirectory)),
    'exec "$program" "$@"',
  ]);
  for (const program of shims.keys())
    if (!which.sync(program, { path: searchPath, nothrow: true })) shims.delete(program);
  shims.set(STEP_PROGRAM, [`${runShim} step "$@"`]);
  return new Map([...shims].map(([program, lines]) => [program, `#!/bin/sh\n${lines.join('\n')}\n`]));
}

/**
 * Returns `argv` preceded by a shell that leaves a sentinel in the process group until the group is otherwise empty.
 * The sentinel has the variables `variableNames` on its command line. On macOS, `ps -E` omits the environment of Apple's
 * programs, so `stopMarkedProcesses` finds them through the sentinel's group. BSD `pgrep` ignores its own ancestors.
 */
export function addProcessGroupSentinel(argv: string[], variableNames: string[]): string[] {
  const loop = 'delay=1; trap delay=0.02 TERM; while /usr/bin/pgrep -g 0; do /bin/sleep $delay; done';
  const entries = variableNames.map((name) => `"${name}=$${name}"`).join(' ');
  // The option -p makes the shell ignore startup files and functions from the environment.
  const script = `(/bin/sh -pc '${loop}' sentinel ${entries} </dev/null >/dev/null 2>&1 &); exec "$@"`;
  return ['/bin/sh', '-pc', script, 'sh', ...argv];
}

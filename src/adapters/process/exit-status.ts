import { constants } from 'node:os';

/**
 * Returns the name of the signal that terminated a child process, or null. Like a shell, bubblewrap reports that its
 * program received signal N with the exit code 128 + N.
 */
export function getTerminationSignal(child: { exitCode: number | null; signalCode: string | null }): string | null {
  const signal = Object.entries(constants.signals).find(([, number]) => child.exitCode === 128 + number);
  return child.signalCode ?? signal?.[0] ?? null;
}

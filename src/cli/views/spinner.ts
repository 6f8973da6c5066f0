import { formatDuration } from '../../domain/text.js';
import { color, isTerminal, printProgress } from '../output.js';
import { formatTaskIcon } from './run.js';
import { openScreen } from './screen.js';

/** Shows a spinner with `label`, the elapsed time and the latest activity until `operation` settles. */
export async function withSpinner<T>(
  label: string,
  operation: (onActivity: (text: string) => void) => Promise<T>,
): Promise<T> {
  const screen = await openScreen(null);
  const startTime = Date.now();
  let latestActivity = '';
  if (!isTerminal) printProgress(`${label}…`);
  const drawSpinner = (): void =>
    screen.draw(() => [
      `${formatTaskIcon('in_progress', true)} ${label}  ${color.dim(`${formatDuration(Date.now() - startTime)}  ${latestActivity}`)}`,
    ]);
  const timer = setInterval(drawSpinner, 100);
  try {
    return await operation((text) => {
      latestActivity = text;
    });
  } finally {
    clearInterval(timer);
    screen.draw(() => []);
    screen.close();
  }
}

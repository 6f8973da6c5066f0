import type { Redactor } from '../../../domain/secrets.js';
import { EXIT_MARKER, type OutputFiles } from './output-files.js';
import { tailFile } from './tail.js';

/** Returns a function that passes new output lines to `onActivity` and returns the total output size in bytes. */
export function createProgressReporter(
  output: OutputFiles,
  redact: Redactor,
  onActivity: (text?: string) => void,
): () => number {
  // Redaction can strip control characters, and the marker starts with one.
  const stdout = tailFile(output.stdout, (text) => text.split(EXIT_MARKER).map(redact).join(EXIT_MARKER));
  const stderr = tailFile(output.stderr, redact);
  /** The latest JSON line. It is the answer, and so is not reported, unless another line follows. */
  let pendingLine: string | null = null;
  let hasExited = false;

  return () => {
    const stdoutLines = stdout.readLines();
    const stderrLines = stderr.readLines();
    const lines = stderrLines ?? [];
    for (const line of stdoutLines ?? []) {
      hasExited ||= line.startsWith(EXIT_MARKER);
      if (hasExited) break;
      if (pendingLine !== null) lines.push(pendingLine);
      pendingLine = line.trimStart().startsWith('{') ? line : null;
      if (pendingLine === null) lines.push(line);
    }
    for (const line of lines) onActivity(line);
    if (lines.length === 0 && (stdoutLines || stderrLines)) onActivity();
    return stdout.getSize() + stderr.getSize();
  };
}

import { runDoctor } from '../../client/setup/doctor.js';
import type { Diagnosis } from '../../domain/diagnosis.js';
import { formatCount } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags } from '../invocation.js';
import { indentText, wrapText } from '../layout.js';
import { color, EXIT_CODES, exitInterrupted, getTerminalWidth, isTerminal, printJson, printLines } from '../output.js';
import { withSpinner } from '../views/spinner.js';

const LEVEL_ICONS = { ok: color.green('✓'), warn: color.yellow('!'), fail: color.red('✗') };

/** Defers the exit on SIGINT until `operation` has removed its worktree and stopped its setup command. */
async function withDeferredInterrupt<T>(operation: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  process.on('SIGINT', abort);
  try {
    return await operation(controller.signal);
  } finally {
    process.off('SIGINT', abort);
    if (controller.signal.aborted) exitInterrupted('Stopped. The trial worktree is gone.');
  }
}

function formatVerdict(checks: Diagnosis[]): string {
  const countByLevel = (expectedLevel: Diagnosis['level']): number =>
    checks.filter(({ level }) => level === expectedLevel).length;
  if (countByLevel('fail') > 0) return `${formatCount(countByLevel('fail'), 'problem')} to fix, marked ✗.`;
  const warningSuffix = countByLevel('warn') > 0 ? `, with ${formatCount(countByLevel('warn'), 'warning')}` : '';
  return `Ready${warningSuffix}. \`forman push "…"\` files a ticket, and \`forman pull\` works it.`;
}

export async function runDoctorCommand(flags: GlobalFlags): Promise<void> {
  const context = await createCommandContext(flags);
  const runChecks = (reportProgress: (text: string) => void): Promise<Diagnosis[]> =>
    runDoctor({ ...context, reportProgress }, withDeferredInterrupt);
  const checks = await (isTerminal ? withSpinner('Examining', runChecks) : runChecks(context.reportProgress));
  printDiagnoses(flags, checks, ['', formatVerdict(checks)]);
}

export function printDiagnoses(flags: GlobalFlags, checks: Diagnosis[], footerLines: string[] = []): void {
  const ok = checks.every(({ level }) => level !== 'fail');
  const width = Math.max(...checks.map(({ topic }) => topic.length));
  const margin = ' '.repeat(width + 4);
  const textWidth = Math.max(30, getTerminalWidth(process.stdout) - margin.length);
  const formatDiagnosis = ({ topic, level, detail, remedy }: Diagnosis, index: number): string => {
    const heading = topic === checks[index - 1]?.topic ? '' : topic.charAt(0).toUpperCase() + topic.slice(1);
    const text = remedy ? `${detail}\n→ ${remedy}` : detail;
    return `${LEVEL_ICONS[level]} ${color.bold(heading.padEnd(width))}  ${indentText(wrapText(text, textWidth), margin).trimStart()}`;
  };
  // Bypasses `printResult`, which would wrap the already wrapped lines.
  if (flags.json) printJson({ ok, checks });
  else
    printLines(
      ...checks.map(formatDiagnosis),
      ...footerLines.map((footerLine) => wrapText(footerLine, getTerminalWidth(process.stdout))),
    );
  if (!ok) process.exitCode = EXIT_CODES.couldNotStart;
}

import { type ClientContext, openContext } from '../client/context.js';
import { createBackupOnExit } from '../client/refresh-workspace.js';
import type { TrackerKind } from '../domain/ticket/ticket.js';
import { wrapText } from './layout.js';
import { getTerminalWidth, printJson, printLines, printProgress } from './output.js';

export interface GlobalFlags {
  repo?: string;
  tracker?: TrackerKind;
  linear?: 'stub' | 'graphql';
  json?: boolean;
}

export async function createCommandContext(flags: GlobalFlags & { dryRun?: boolean }): Promise<ClientContext> {
  const tracker = flags.tracker ?? (flags.linear && (flags.linear === 'stub' ? 'stub' : 'linear'));
  const context = await openContext(flags.repo ?? '.', { env: process.env, tracker, reportProgress: printProgress });
  if (!flags.dryRun) createBackupOnExit(context);
  return context;
}

/** Prints `value` as one JSON document with `--json`, otherwise as the lines that `formatLines` returns. */
export function printResult<T>(flags: GlobalFlags, value: T, formatLines: (value: T) => string[]): void {
  if (flags.json) printJson(value);
  else printLines(...formatLines(value).map((line) => wrapText(line, getTerminalWidth(process.stdout))));
}
